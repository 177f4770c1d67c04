import json

import numpy as np
import pandas as pd
import pytest
import world

import cafabench
from cafabench import InputError
from cafabench.blending.weights import fitted

ROOT, A, B, C = (world.term(0, number) for number in (1, 2, 4, 5))  # B and C are A's children


@pytest.fixture
def submissions(tmp_path):
    """Neither lists ancestors, and only one has the protein Q."""
    first = world.tsv(tmp_path / "a.tsv", [("P", B, 0.9), ("Q", A, 0.4), ("P", B, 0.2)])
    return first, world.tsv(tmp_path / "b.tsv", [("sp|P|NAME", C, 0.5)])


def as_dict(table):
    return {(protein, term): score for protein, term, score in table.to_numpy()}


def answers(split, path, wrong=False):
    """A file with a split's truth or, if `wrong`, with each true term given to another protein."""
    truth = split.table("truth").to_pandas()
    proteins = split.proteins["protein"].take(np.roll(truth["protein"], 40 if wrong else 0)).to_pylist()
    terms = split.ontology.table["term"].take(truth["term"].to_numpy()).to_pylist()
    return world.tsv(path, [(protein, term, 0.8) for protein, term in zip(proteins, terms, strict=True)])


def test_scores_are_averaged_after_propagation(submissions, files, tmp_path):
    output = tmp_path / "blend.tsv"
    blend = cafabench.blend(*submissions, weights=[3, 1], ontology=files / "go.obo", output=output)
    by_hand = {("P", ROOT): 0.8, ("P", A): 0.8, ("P", B): 0.675, ("P", C): 0.125, ("Q", ROOT): 0.3, ("Q", A): 0.3}
    assert as_dict(blend.predictions()) == as_dict(pd.read_csv(output, sep="\t", header=None)) == by_hand
    assert blend.weights == {"a": 0.75, "b": 0.25}


def test_a_submission_from_the_command_line(submissions, bench, files, tmp_path):
    bench("blend", *submissions, "--ontology", files / "go.obo", "--format", "kaggle", "-o", "submission.tsv")
    assert f"P\t{A}\t0.700\n" in (tmp_path / "submission.tsv").read_text()
    assert not (tmp_path / "leaderboard").exists()


def test_the_row_has_the_scores_of_the_file(bench, toy, tmp_path):
    arguments = "blast-knn", "prior", "--weights", "2,1", "--name", "mix", "--resamples", 20, "-o", "mix.parquet"
    rows = json.loads(bench("blend", *arguments, "--split", toy.folder, "--json").stdout)
    rescored = cafabench.score(tmp_path / "mix.parquet", split=toy)
    for metric in ("fmax", "smin", "auc"):
        assert pd.DataFrame(rows)[metric].tolist() == pytest.approx(rescored[metric].tolist(), nan_ok=True)
    assert rows[0]["weights"] == pytest.approx({"blast-knn": 2 / 3, "prior": 1 / 3})
    assert "mix" in (tmp_path / "leaderboard/toy/leaderboard.csv").read_text()


def test_weights_are_fitted_without_the_test(toy, tmp_path):
    """One member is right on the validation part, and the other on the test."""
    part = toy.validation()
    members = answers(toy, tmp_path / "a.tsv", wrong=True), answers(toy, tmp_path / "b.tsv")
    counterparts = answers(part, tmp_path / "a-part.tsv"), answers(part, tmp_path / "b-part.tsv", wrong=True)
    blend = cafabench.blend(*members, fit=True, validation=counterparts, split=toy, resamples=20)
    assert blend.weights["a"] > blend.weights["b"]
    assert blend.scores["fmax"].mean() < 0.9


@pytest.mark.parametrize("best", [(0.7, 0.0, 0.3), (0.0, 1.0, 0.0), (1 / 3, 1 / 3, 1 / 3), (0.1, 0.5, 0.4)])
def test_the_search_finds_a_known_optimum(best):
    assert fitted(3, lambda weights: np.square(np.subtract(weights, best)).sum()) == pytest.approx(best)


def test_rows_that_a_member_loses_are_counted(toy, files, tmp_path, caplog):
    caplog.set_level("INFO", "cafabench")
    first, second = answers(toy, tmp_path / "a.tsv"), answers(toy, tmp_path / "b.tsv")
    with second.open("a") as file:
        file.write(f"{toy.task().targets[0]}\tGO:9999999\t0.5\nstranger\t{A}\t0.5\n")
    cafabench.blend(first, second, ontology=files / "go.obo")
    assert "b.tsv: left out 1 of" in caplog.text
    assert set(cafabench.blend(first, second, split=toy, resamples=20).scores["rows_left_out"]) == {2}


def test_a_blend_inherits_its_members_outside_data(toy, tmp_path):
    late = f"{answers(toy, tmp_path / 'late.tsv')}[trained_on=UniProt,trained_until=2024]"
    early = f"{answers(toy, tmp_path / 'early.tsv')}[trained_on=Pfam,trained_until=2010]"
    assert cafabench.blend(early, late, split=toy, resamples=20).scores["newer_data"].all()
    assert not cafabench.blend(early, "prior", split=toy, resamples=20).scores["newer_data"].any()


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        (["a.tsv"], {}, "at least two"),
        (["a.tsv", "b.tsv"], {"weights": [1]}, "2 methods and 1 weights"),
        (["a.tsv", "b.tsv"], {"weights": [2, -1]}, "0 or more"),
        (["a.tsv", "b.tsv"], {"weights": [1, 1], "fit": True}, "not both"),
        (["a.tsv", "prior"], {"fit": True}, "--validation FILE"),
        (["a.tsv", "b.tsv"], {"output": "b.tsv"}, "inputs"),
        (["a.tsv", "b.tsv"], {"name": "prior"}, "already a method"),
        (["a.tsv", "b.tsv"], {"format": "kaggle"}, "--output"),
        (["a.tsv", "b.tsv"], {"ontology": "go.obo"}, "no split"),
    ],
)
def test_bad_input(submissions, toy, tmp_path, monkeypatch, methods, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        cafabench.blend(*methods, split=toy, **options)
