import json
import os

import pandas as pd
import pytest

import cafabench
from cafabench.predictors.stack import model

O57978 = (  # UniProt, CC BY 4.0: the SAICAR synthetase of the SMISS paper's case study
    "MVKLMEVYEGKAKKMIPIDDDKLIMEFKDDATAFDGTKKARFKGKGWLNAQLSVIFFKLLEEHGIKTHFIGVAGGNRLIV"
    "EKLDMYPLEVVVRNVVAGSLKKRLPLPEGYELPEPIVELYYKNDELHDPMINYYHAKVLGISLDEIKKIEEIALKVNEIL"
    "KDYLAKKGIILVDFKLEFGKDKNGDIVLADEISPDTCRFWDAKTKRSLDKDVFRFDKGDLIEAYKEIYERITGEKPEF"
)


@pytest.fixture
def new(toy, tmp_path):
    """A new member of family 3, and that family's commonest molecular function."""
    task = toy.task()
    (tmp_path / "new.fasta").write_text(f">new\nMA{task.sequences([task.proteins.index('P0300')])[0][5:]}\n")
    return task.annotations.query("protein.str.startswith('P03') and term.str.startswith('GO:1')").term.mode()[0]


def test_formats_with_no_search_program(new, bench, toy, tmp_path):
    command, bare = ["predict", "new.fasta", "--with", "blast-knn", "--split", toy.folder], os.environ | {"PATH": ""}
    table = bench(*command, env=bare).stdout
    assert f"name of {new}" in table and "search pyhmmer" in table
    truth, found = pd.DataFrame({"protein": ["new"], "term": [new]}), []
    for form in ("tsv", "cafa", "kaggle"):
        bench(*command, "--format", form, "-o", form, env=bare)
        found.append(cafabench.score(tmp_path / form, toy.ontology, truth).fmax[0])
    assert found == [1, 1, 1] and (tmp_path / "cafa").read_text().startswith("AUTHOR")
    assert "other than the input" in bench(*command, "-o", "new.fasta", code=2).stderr


def test_implied_ancestors_are_listed_on_request(new, toy, tmp_path):
    brief, full = (
        cafabench.predict(tmp_path / "new.fasta", "blast-knn[search=pyhmmer]", split=toy, ancestors=flag)
        .set_index("term")
        .score
        for flag in (False, True)
    )
    children = {term: [f"{term[:4]}{2 * int(term[4:]) + side:06}" for side in (0, 1)] for term in full.index}
    assert (
        brief.to_dict()
        == {term: score for term, score in full.items() if all(full.get(child, 0) < score for child in children[term])}
        != full.to_dict()
    )


def test_a_model_is_trained_once_for_all_files(new, toy, tmp_path, monkeypatch):
    first = cafabench.predict(tmp_path / "new.fasta", "stack[search=pyhmmer]", split=toy)
    assert first.set_index("term").score[new] > 0.5
    monkeypatch.delattr(model.trees, "fit")
    (tmp_path / "more.fasta").write_text(">first\nMKVLA\n" + (tmp_path / "new.fasta").read_text())
    second = cafabench.predict(tmp_path / "more.fasta", "stack[search=pyhmmer]", split=toy)
    pd.testing.assert_frame_equal(second.query("protein == 'new'").reset_index(drop=True), first)


@pytest.mark.parametrize("method", ["smiss", "stack"])
def test_batches_change_no_score(toy, tmp_path, monkeypatch, method):
    task = toy.task()
    known = "".join(
        f">{name}\n{sequence}\n" for name, sequence in zip(task.targets[:2], task.sequences(), strict=False)
    )
    (tmp_path / "a.fasta").write_text(known + "".join(f">n{n}\nM{one}\n" for n, one in enumerate(task.sequences()[:3])))
    whole = cafabench.predict(tmp_path / "a.fasta", f"{method}[search=pyhmmer]", split=toy)
    monkeypatch.setattr("cafabench.annotation.predict.BATCH", 2)
    pd.testing.assert_frame_equal(
        cafabench.predict(tmp_path / "a.fasta", f"{method}[search=pyhmmer]", split=toy), whole
    )
    assert whole.protein.nunique() == 5


def test_explain_shows_the_hits_behind_the_predicted_score(new, bench, toy, tmp_path):
    arguments = ["--with", "blast[search=pyhmmer]", "--split", toy.folder]
    found = json.loads(bench("explain", "new", new.lower(), "--fasta", "new.fasta", *arguments, "--json").stdout)
    predicted = (
        cafabench.predict(tmp_path / "new.fasta", "blast[search=pyhmmer]", split=toy).set_index("term").score[new]
    )
    assert found["score"] == predicted == max(row["value"] for row in found["evidence"])
    assert {row["source"][:3] for row in found["evidence"]} == {"P03"}
    assert "--fasta" in bench("explain", "new", new, *arguments, code=2).stderr


def test_stacks_score_is_the_sum_of_its_two_models(new, toy, tmp_path):
    table = cafabench.explain("new", new, "stack[search=pyhmmer]", split=toy, fasta=tmp_path / "new.fasta")
    models = table[table.evidence == "model"].set_index("source").value
    assert set(models.index) == {"trees", "profile"} and models.sum() == pytest.approx(table.attrs["score"], abs=1e-6)


def test_the_smiss_case_study(tmp_path):
    (tmp_path / "case.fasta").write_text(f">sp|O57978|PUR7_PYRHO\n{O57978}\n")
    predicted = cafabench.predict(tmp_path / "case.fasta", "smiss[search=pyhmmer]").query("aspect == 'MF'")
    assert "GO:0004639" in predicted.term[:10].tolist()
