import pytest

from cafabench.datasets.recipes.bundled import newest_ontology
from cafabench.datasets.taxon_constraints import taxon_constraints

HUMAN, YEAST, ARABIDOPSIS, E_COLI, PYROCOCCUS, EUKARYOTA = 9606, 559292, 3702, 83333, 70601, 2759


@pytest.fixture(scope="module")
def forbidden(shared):
    ontology, constraints = newest_ontology(), taxon_constraints()
    return lambda term, taxon: bool(constraints.forbidden(ontology, taxon)[ontology.index[term]])


@pytest.mark.parametrize(
    ("term", "allowed", "denied"),
    [
        ("GO:0005634", [HUMAN, EUKARYOTA], [E_COLI, PYROCOCCUS]),  # nucleus
        ("GO:0005730", [YEAST], [E_COLI]),  # nucleolus, which is part of it
        ("GO:0009507", [ARABIDOPSIS, EUKARYOTA], [HUMAN, YEAST, E_COLI]),  # chloroplast
        ("GO:0001772", [HUMAN, EUKARYOTA], [YEAST, ARABIDOPSIS]),  # immunological synapse, only in vertebrates
        ("GO:0043231", [YEAST], [E_COLI, PYROCOCCUS]),  # intracellular membrane-bounded organelle, by our own rule
        ("GO:0005840", [HUMAN, E_COLI, PYROCOCCUS], []),  # ribosome
        ("GO:0005576", [YEAST], []),  # extracellular region replaces a term that yeast cannot have
        ("GO:0005634", [0, 2_000_000_000], []),  # taxa that we don't know
    ],
)
def test_textbook_cases(forbidden, term, allowed, denied):
    assert [taxon for taxon in allowed + denied if forbidden(term, taxon)] == denied


def test_unions_are_read_in_both_spellings(shared):
    clades = {frozenset(rule.clades) for rule in taxon_constraints().constraints}
    prokaryotes, plants_or_cyanobacteria = frozenset({2, 2157}), frozenset({33090, 1117})
    assert {prokaryotes, plants_or_cyanobacteria} <= clades and frozenset() not in clades
