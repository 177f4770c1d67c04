import pytest
import world

from cafabench import read_ontology


@pytest.fixture(scope="session")
def ontology(tmp_path_factory):
    """R is the root; A, C, D and E are its children; B is A's. X is the root of another aspect, and Y its child."""
    parents = {"R": [], "A": ["R"], "B": ["A"], "C": ["R"], "D": ["R"], "E": ["R"], "X": [], "Y": ["X"]}
    path = tmp_path_factory.mktemp("small") / "small.obo"
    path.write_text(world.obo(parents, lambda term: world.NAMESPACES[term in "XY"]))
    return read_ontology(path)
