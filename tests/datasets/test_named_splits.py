import json

import numpy as np
import pandas as pd
import pytest
import world

from cafabench import Evaluator, load_split, score
from cafabench.datasets.audit import audit
from cafabench.datasets.building.freezing import freeze
from cafabench.datasets.catalog import NAMED_SPLITS
from cafabench.datasets.recipes import human, lafa, named
from cafabench.datasets.recipes.bundled import bundled_table

TEMPORAL = ("human", "lafa", "cafa3", "yeast")


@pytest.fixture
def split(request):
    if request.param != "human":
        request.getfixturevalue("shared")
    return load_split(request.param)


def test_human_is_what_its_recipe_builds(shared, tmp_path):
    draft = human.prepare(shared / "open")
    reserved = named.scored_by_tests(draft.materials, bundled_table("test-targets").to_pandas())
    built, bundled = freeze(tmp_path / "human", draft, reserved=reserved), load_split("human")
    searched = ("hits", "families")
    assert {name: file["content"] for name, file in built.manifest["files"].items()} == {
        name: file["content"] for name, file in bundled.manifest["files"].items() if not name.startswith(searched)
    }


@pytest.mark.parametrize(
    ("split", "sizes", "sources"),
    [
        ("human", {"all": [708, 471, 351]}, 7),
        ("lafa", {"no": [135, 267, 186], "limited": [156, 523, 263], "partial": [1086, 4402, 1571]}, 19),
        ("cafa3", {"no": [454, 848, 639]}, 2),
        ("yeast", {"no": [70, 120, 279]}, 16),
    ],
    indirect=["split"],
)
def test_sizes(split, sizes, sources):
    audited = audit(split)
    counted = {subset.split("-")[0]: list(counts.values()) for subset, counts in audited["sizes"].items()}
    counted["all"] = np.sum(list(counted.values()), axis=0).tolist()
    assert {subset: counted[subset] for subset in sizes} == sizes and len(split.manifest["evidence"]) == sources
    assert audited["targets_annotated_in_a_scored_aspect"] == 0
    scored = [part.size for part in Evaluator(split=split).benchmarks if part.subset == "all"]
    assert split.protocol != "cafa" or counted["all"] == scored


@pytest.mark.parametrize("split", NAMED_SPLITS, indirect=True)
def test_it_is_the_pinned_and_published_one_and_needs_no_search(split, monkeypatch):
    expected = json.loads((world.ROOT / "leaderboard" / split.name / "expected.json").read_text())
    assert split.checksum == expected["split"] and split.checksum.startswith(NAMED_SPLITS[split.name].checksum)
    monkeypatch.setenv("PATH", "")
    for part in (split, split.validation()):
        task = part.task()
        assert part.families is not None
        assert len(set(task.hits(part.default_search or "psiblast").query)) > len(task.targets) / 2
        assert len(task.hits("diamond", task.practice_rows).query)
    assert not np.isin(split.validation().target_rows(), split.target_rows()).any()


def scored(split):
    """The aspects that a split scores, by its targets' sequences and by their ids."""
    truth = split.table("truth").to_pandas()
    aspects = split.ontology.aspect_names[truth.term]
    names = (split.proteins[column].take(truth.protein.to_numpy()).to_pylist() for column in ("sequence", "protein"))
    return {(name, aspect) for column in names for name, aspect in zip(column, aspects, strict=True) if name}


def test_no_validation_part_holds_a_test_answer_of_any_temporal_split(shared):
    tested = set.union(*(scored(load_split(name)) for name in TEMPORAL))
    for name in NAMED_SPLITS:
        assert not scored(load_split(f"{name}:validation")) & tested, name


def test_lafas_training_data_implies_no_gained_term(shared):
    split = load_split("lafa")
    task = split.task()
    gains = pd.concat(
        pd.read_csv(lafa.FILES.fetch(f"{lafa.TEST_WINDOW}/groundtruth_{code}.tsv"), sep="\t")
        for code in lafa.SUBSET_CODES
    )
    gains = gains[gains.term.isin(task.terms)]
    rows, columns = pd.Index(task.proteins).get_indexer(gains.EntryID), pd.Index(task.terms).get_indexer(gains.term)
    assert not task.propagated[rows, columns].any()
    assert (len(split.target_rows()), len(task.targets)) == (7401, 7401 - 455)


def test_lafas_naive_baseline_comes_out_as_published(shared):
    """It gives each aspect's 500 commonest terms, not propagated, their share of the proteins."""
    split = load_split("lafa")
    task = split.task()
    counts = pd.DataFrame({"term": task.terms, "aspect": task.ontology.aspect_names, "n": task.labels.sum(axis=0)})
    commonest = counts.sort_values("n", ascending=False, kind="stable").groupby("aspect").head(500)
    shares = commonest.assign(score=commonest.n / len(task.training_rows))[["term", "score"]]
    targets = pd.DataFrame({"protein": split.proteins["protein"].take(split.target_rows()).to_pylist()})
    scores = score(targets.merge(shares, how="cross"), split=split)
    for published in (row for row in split.published if row["method"] == "Naive"):
        ours = scores[scores.subset == published["subset"]].wfmax_micro.mean()
        assert (
            abs(ours - np.mean(list(published["scores"].values()))) <= split.manifest["reconstruction_shift"] <= 0.015
        )
