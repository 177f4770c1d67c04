import numpy as np
import pandas as pd
import pytest
import world

from cafabench import InputError, load_split
from cafabench.datasets.building.user_split import Recipe


def pairs(split, table):
    rows = split.table(table).to_pandas()
    return set(zip(rows.protein, rows.term, strict=True))


def assert_made_from_training_alone(split):
    """Returns the validation part."""
    validation = split.validation()
    task, inner = split.task(), validation.task()
    assert (inner.labels > task.labels).nnz == 0
    assert all(task.propagated[pair] for pair in pairs(validation, "truth"))
    assert len(inner.targets) and not set(inner.targets) & set(task.targets)
    truth = validation.table("truth").to_pandas().query("subset < 2")
    assert not inner.annotated[truth.protein, split.ontology.aspect_of[truth.term]].any()
    assert validation.weights() == pytest.approx(inner.weights)
    return validation


@pytest.fixture
def recipe(files):
    return lambda annotations=files / "before.tsv", **choices: Recipe(
        files / "go.obo", [files / "proteins.fasta"], [annotations], search="pyhmmer", **choices
    )


@pytest.mark.parametrize("released", [False, True])
def test_without_dates_it_is_held_out_like_the_tests_subsets(toy, released):
    split = load_split(world.ROOT / "tests/released/toy") if released else toy
    validation = assert_made_from_training_alone(split)
    subsets = validation.table("truth").to_pandas().drop_duplicates("protein").subset
    assert subsets.value_counts().to_dict() == {0: 20, 1: 10}  # of the test's 45 targets, 30 and 15
    assert validation.manifest["searches"] == split.manifest["searches"]
    assert not np.isin(validation.task().hits().protein, validation.target_rows()[subsets.to_numpy() == 0]).any()


def test_with_dates_it_is_the_newest_annotations(recipe, files, tmp_path):
    rows = pd.read_csv(files / "before.tsv", sep="\t", header=None).to_numpy()
    dated = [(protein, term, "IDA", 20190601 if protein.endswith("07") else 20150101) for protein, term in rows]
    dated += [("P0007", world.term(0, 2), "IBA", 20190701), ("P0107", world.term(0, 2), "IBA", 20140101)]
    gaf = world.gaf(tmp_path / "a.gaf", dated)
    split = recipe(gaf, later=[files / "after.tsv"], t0="2020").build(tmp_path / "s")
    validation = assert_made_from_training_alone(split)
    task = validation.task()
    assert task.targets == [f"P{family:02}07" for family in range(15)] and validation.manifest["t0"] == "2015-01-01"
    assert [task.proteins[row] for row in task.electronic.nonzero()[0]] == ["P0107"]


def test_with_folds_it_shares_no_target_with_any(recipe, tmp_path):
    split = recipe(folds=3).build(tmp_path / "s")
    validation = assert_made_from_training_alone(split)
    assert len(validation.target_rows()) == 15 and not np.isin(validation.target_rows(), split.target_rows()).any()


def test_clusters_stay_whole_there_too(recipe, tmp_path):
    task = assert_made_from_training_alone(recipe(identity=0.4, share=0.2).build(tmp_path / "s")).task()
    families = {protein[:3] for protein in task.targets}
    assert len(families) == 3 and not families & {protein[:3] for protein in task.annotations.protein}


def test_it_goes_by_name_and_has_none_of_its_own(toy):
    validation = load_split(f"{toy.folder}:validation")
    assert (validation.name, validation.checksum) == ("toy:validation", toy.validation().checksum)
    with pytest.raises(InputError, match="validation part already"):
        validation.validation()
