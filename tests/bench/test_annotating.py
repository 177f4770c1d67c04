import json
import os

import pandas as pd
import pytest

import cafabench
from cafabench.annotation import calibration
from cafabench.annotation.annotator import Annotator
from cafabench.datasets.readers.fasta import read_fasta
from cafabench.runner.direct import one_predictor
from cafabench.runtime.steps import results_folder


@pytest.fixture
def new(toy, tmp_path):
    """A new member of family 3, and that family's commonest molecular function."""
    task = toy.task()
    (tmp_path / "new.fasta").write_text(f">new\nMA{task.sequences([task.proteins.index('P0300')])[0][5:]}\n")
    return task.annotations.query("protein.str.startswith('P03') and term.str.startswith('GO:1')").term.mode()[0]


def test_formats_with_no_search_program(new, bench, toy, tmp_path):
    command, bare = ["predict", "new.fasta", "--with", "blast-knn", "--split", toy.folder], os.environ | {"PATH": ""}
    done = bench(*command, env=bare)
    assert f"name of {new}" in done.stdout and "search pyhmmer" in done.stderr
    assert done.stderr.startswith("DIAMOND is not installed") and "apt install" in done.stderr
    rows = json.loads(bench(*command, "--json", env=bare).stdout)
    assert ("new", "MF", new) in [(row["protein"], row["aspect"], row["term"]) for row in rows if row["score"] > 0.5]
    truth = pd.DataFrame({"protein": ["new"], "term": [new]})
    fmax = []
    for form in ("tsv", "cafa", "kaggle"):
        cafabench.annotate(tmp_path / "new.fasta", tmp_path / form, "blast-knn[search=pyhmmer]", format=form, split=toy)
        fmax.append(cafabench.score(tmp_path / form, toy.ontology, truth).fmax[0])
    assert fmax == [1, 1, 1] and (tmp_path / "cafa").read_text().startswith("AUTHOR")
    assert "one of this command's inputs" in bench(*command, "-o", "new.fasta", code=2).stderr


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


def test_a_model_is_trained_once_for_all_files(new, toy, tmp_path):
    first = cafabench.predict(tmp_path / "new.fasta", "stack[search=pyhmmer]", split=toy)
    assert first.set_index("term").score[new] > 0.5
    stored = set(results_folder("steps").iterdir())
    (tmp_path / "more.fasta").write_text(">first\nMKVLA\n" + (tmp_path / "new.fasta").read_text())
    second = cafabench.predict(tmp_path / "more.fasta", "stack[search=pyhmmer]", split=toy)
    pd.testing.assert_frame_equal(second.query("protein == 'new'").reset_index(drop=True), first)
    assert set(results_folder("steps").iterdir()) == stored


@pytest.mark.parametrize("method", ["smiss", "stack"])
def test_batches_change_no_score(toy, tmp_path, monkeypatch, method):
    task = toy.task()
    known = "".join(
        f">{name}\n{sequence}\n" for name, sequence in zip(task.targets[:2], task.sequences(), strict=False)
    )
    (tmp_path / "a.fasta").write_text(known + "".join(f">n{n}\nM{one}\n" for n, one in enumerate(task.sequences()[:3])))
    together = cafabench.predict(tmp_path / "a.fasta", f"{method}[search=pyhmmer]", split=toy)
    monkeypatch.setattr("cafabench.annotation.annotator.SCORED_AT_ONCE", 3)
    monkeypatch.setattr("cafabench.annotation.annotator.BATCH", 2)
    pd.testing.assert_frame_equal(
        cafabench.predict(tmp_path / "a.fasta", f"{method}[search=pyhmmer]", split=toy), together
    )
    assert together.protein.nunique() == 5


def test_explain_shows_the_hits_behind_the_predicted_score(new, bench, toy, tmp_path):
    arguments = ["--with", "blast[search=pyhmmer]", "--split", toy.folder]
    report = json.loads(bench("explain", "new", new.lower(), "--fasta", "new.fasta", *arguments, "--json").stdout)
    predicted = (
        cafabench.predict(tmp_path / "new.fasta", "blast[search=pyhmmer]", split=toy).set_index("term").score[new]
    )
    assert report["score"] == predicted == max(row["value"] for row in report["evidence"])
    assert {row["source"][:3] for row in report["evidence"]} == {"P03"}
    assert "--fasta" in bench("explain", "new", new, *arguments, code=2).stderr


def test_each_row_names_the_best_hit_with_its_term(new, toy, tmp_path):
    (tmp_path / "two.fasta").write_text((tmp_path / "new.fasta").read_text() + ">orphan\nMWWHHCCPPGGNNQQYYFF\n")
    table = cafabench.predict(tmp_path / "two.fasta", "prior", split=toy, ancestors=True)
    assert set(table.evidence[table.protein == "orphan"]) == {"no homologue"}

    task = toy.task().for_sequences(read_fasta(tmp_path / "new.fasta"))
    hits = task.hits(Annotator.of(one_predictor("prior", True), toy, None, 0).search)
    for row in table[table.protein == "new"].itertuples():
        has_term = task.propagated[:, [task.ontology.index[row.term]]].toarray().ravel()
        carriers = [number for number, protein in enumerate(hits.protein) if has_term[protein]]
        if carriers:
            best = carriers[0]
            assert (row.hit, row.identity) == (task.proteins[hits.protein[best]], hits.identity[best])
        assert row.evidence == ("homologue" if carriers else "no homologue has it")
    assert table.evidence.nunique() == 3


def test_a_sure_and_rare_term_comes_before_a_surer_one_near_the_root(new, toy, tmp_path):
    task, near_root, guess = toy.task(), f"GO:1{int(new[4:]) // 8:06}", f"GO:1{int(new[4:]) ^ 8:06}"
    assert task.frequency[task.ontology.index[near_root]] > 0.3

    @cafabench.predictor("three-terms")
    def three_terms(task):
        return pd.DataFrame({"protein": "new", "term": [near_root, guess, new], "score": [0.95, 0.1, 0.8]})

    assert cafabench.predict(tmp_path / "new.fasta", three_terms, split=toy).term.tolist()[:2] == [new, near_root]


def test_submissions_score_the_same_averaged_row_by_row_as_blended(toy, tmp_path):
    task = toy.task()
    records = zip(task.targets, task.sequences(), strict=True)
    (tmp_path / "targets.fasta").write_text("".join(f">{name}\n{sequence}\n" for name, sequence in records))
    written, propagated = [], []
    for method in ("blast[search=pyhmmer]", "prior"):
        cafabench.annotate(tmp_path / "targets.fasta", tmp_path / "file", method, format="kaggle", split=toy)
        assert cafabench.validate(tmp_path / "file", "kaggle", ontology=toy.ontology).findings == ()
        written.append(pd.read_csv(tmp_path / "file", sep="\t", names=["protein", "term", "score"]))
        propagated.append(cafabench.predict(tmp_path / "targets.fasta", method, split=toy, ancestors=True))
    by_hand, exact = (
        pd.concat(tables).groupby(["protein", "term"]).score.sum() / 2 for tables in (written, propagated)
    )
    assert by_hand[exact.index].to_numpy() == pytest.approx(exact.to_numpy(), abs=0.00051)


@pytest.mark.parametrize("precision", [0.6, 0.8])
def test_a_precision_is_reached_on_the_validation_part_by_the_lowest_cutoff(toy, tmp_path, monkeypatch, precision):
    monkeypatch.setattr(calibration, "FEWEST_TERMS", 5)
    validation, method = toy.validation(), "blast-knn[search=pyhmmer]"
    task, truth = validation.task(), validation.table("truth").to_pandas()[["protein", "term"]]
    records = zip(task.target_rows, task.sequences(), strict=True)
    (tmp_path / "targets.fasta").write_text("".join(f">{row}\n{sequence}\n" for row, sequence in records))
    true = {(row, int(term)) for row, leaf in truth.to_numpy() for term in toy.ontology.ancestors[[leaf]].indices}
    rows = cafabench.predict(tmp_path / "targets.fasta", method, split=validation, ancestors=True, min_score=0)
    rows = rows[(rows.aspect == "BP") & ~task.annotated[rows.protein.astype(int), 1]]
    rows = rows[rows.protein.astype(int).isin(truth.protein[toy.ontology.aspect_names[truth.term] == "BP"])]
    right = pd.Series(
        [(int(row.protein), toy.ontology.index[row.term]) in true for row in rows.itertuples()], rows.index
    )
    expected = min(step / 1000 for step in range(1, 1001) if right[rows.score >= step / 1000].mean() >= precision)

    everything = cafabench.predict(tmp_path / "targets.fasta", "blast-knn[search=pyhmmer]", split=toy, min_score=0)
    kept = cafabench.predict(tmp_path / "targets.fasta", method, split=toy, min_score=0, precision=precision)
    assert (
        calibration.calibrated_cutoffs(Annotator.of(one_predictor(method, True), toy, None, 0), precision)["BP"]
        == expected
    )
    assert (
        kept.query("aspect == 'BP'").score.tolist()
        == everything.query("aspect == 'BP' and score >= @expected").score.tolist()
    )
    monkeypatch.delattr(calibration, "counts_on")
    pd.testing.assert_frame_equal(
        cafabench.predict(tmp_path / "targets.fasta", method, split=toy, min_score=0, precision=precision), kept
    )


def test_the_defaults_on_two_real_proteins(shared):
    table = cafabench.predict(shared / "open/sequences/examples.fasta", "blast-knn")
    first = table[table.aspect == "MF"].groupby("protein").term.first()
    assert first.to_dict() == {"O57978": "GO:0004639", "P62593": "GO:0008800"}
    assert not table.name.str.contains("organelle|nucleus|mitochondri").any()
