import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import world
from scipy.sparse import csr_array
from sklearn.metrics import average_precision_score

import cafabench
from cafabench.predictors.baselines import gotcha, prior
from cafabench.predictors.gmup.candidates import candidates
from cafabench.predictors.smiss.methods import mis_only, smiss
from cafabench.studies.gmup import study as gmup_study
from cafabench.studies.smiss import study as smiss_study
from cafabench.studies.smiss.evidence_codes import evidence_codes
from cafabench.studies.smiss.rules import cross_validated
from cafabench.studies.smiss.scoring import Judge, no_knowledge_task

RELEASED = world.ROOT / "tests/released/gmup.sqlite"


def by(column, records):
    return {record[column]: record for record in records}


def true_pairs(split, table):
    """{(protein, term)}, with every ancestor."""
    rows = table.to_pandas()
    return {
        (protein, ancestor)
        for protein, term in zip(rows.protein, rows.term, strict=True)
        for ancestor in split.ontology.ancestors[[term]].indices
    }


def test_rule_quality_by_hand():
    # Terms 0 and 1 always go together, and each protein has one term of its own: two of three terms can be inferred.
    table = np.hstack([np.ones((20, 2)), np.eye(20)]).astype(np.float32)
    (quality,) = cross_validated(csr_array(table), 50, [90], seed=0)
    assert quality == pytest.approx((2, 1, 2 / 3))


@pytest.fixture(scope="module")
def smiss_report(toy, tmp_path_factory):
    return smiss_study.study(toy, tmp_path_factory.mktemp("study"), None, "pyhmmer", seed=0)


@pytest.fixture(scope="module")
def smiss_tables(smiss_report):
    return {table.name: table.records for table in smiss_report.tables}


@pytest.mark.parametrize(
    ("table", "label", "method"),
    [
        ("fig2", "MIS from the maximum", lambda task: mis_only(task, scaling="max")),
        ("fig2", "SEQ unscaled", lambda task: smiss(task, mis=0, net=0, seq=1, scaling="none")),
        ("fig3", "SMISS", smiss),
        ("fig3", "GOtcha", gotcha),
        ("ties", "MIS, ties by strength", lambda task: mis_only(task, ties="strength")),
        ("contributions", "without rules", lambda task: smiss(task, longest=0)),
        ("contributions", "Hi-C only", lambda task: smiss(task, network="hic")),
    ],
)
def test_the_smiss_study_scores_as_the_methods_do(toy, smiss_tables, table, label, method):
    record, scores = by("method", smiss_tables[table])[label], method(toy.task())
    for column, average in (("Fmax", "micro"), ("macro Fmax", "macro")):
        expected = cafabench.Evaluator(split=toy, protocol="smiss", average=average)(scores).fmax[0]
        assert record[column] == pytest.approx(expected)


def test_the_trial_of_evidence_codes_equals_sets(toy, monkeypatch):
    table = toy.table("truth")
    table = table.filter(toy.ontology.aspect_names[table["term"].to_numpy()] != "CC")
    monkeypatch.setattr(cafabench.Split, "all_code_truth", table)  # so that the two truths differ
    task = toy.task()
    targets = task.target_rows[~task.annotated[task.target_rows].any(axis=1)]
    truth = {pair for pair in true_pairs(toy, table) if pair[0] in targets}

    def fmax(trained):
        scores = gotcha(trained, "pyhmmer").tocoo()
        pairs = list(zip(targets[scores.row], scores.col, scores.data, strict=True))
        passing = ({(p, t) for p, t, score in pairs if score >= step / 100} for step in range(1, 101))
        return max(2 * len(predicted & truth) / (len(predicted) + len(truth)) for predicted in passing)

    task = task.with_targets(targets)
    expected = [fmax(task), fmax(task.with_electronic()), fmax(task.with_electronic(of_targets=True))]
    records = [record for record in evidence_codes(toy, task, "pyhmmer").records if record["truth"] == "all codes"]
    assert [record["GOtcha"] for record in records] == pytest.approx(expected)
    assert expected[2] != pytest.approx(expected[1])  # the toy's own entries matter


def test_the_study_leaves_out_known_terms_as_a_run_does():
    human = cafabench.load_split("human")  # some of its no-knowledge targets are known to bind proteins
    task = no_knowledge_task(human, seed=0)
    expected = cafabench.Evaluator(split=human, protocol="smiss")(prior(human.task()), auc=False).fmax[0]
    assert Judge.of(human, human.table("truth"))(task, prior(task)).fmax == pytest.approx(expected)


def test_the_page_sets_our_experiments_apart(smiss_report):
    theirs, ours = (smiss_report.folder / "README.md").read_text().split("## Our own experiments")
    assert "Fig. 3" in theirs and "What each score adds" in ours
    assert {path.stem for path in smiss_report.folder.glob("*.png")} == {
        "table1",
        "fig2",
        "fig3",
        "ties",
        "contributions",
    }


def test_a_released_split_has_no_trial_of_codes(bench):
    tables = json.loads(bench("study", "smiss", "--split", RELEASED.with_name("toy"), "--json").stdout)
    assert tables["codes"] == [] and [row["method"] for row in tables["fig3"]] == ["SMISS", "GOtcha", "prior", "BLAST"]


@pytest.fixture(scope="module")
def gmup_tables(toy, tmp_path_factory):
    report = gmup_study.study(str(toy.folder), tmp_path_factory.mktemp("study"), False, "GO:2000002", seed=0)
    return {table.name: table.records for table in report.tables}


@pytest.fixture(scope="module")
def judged(toy):
    """Both modes' candidates for the targets, in the aspects where they have a truth."""
    truth, aspect_of = true_pairs(toy, toy.table("truth")), toy.ontology.aspect_names
    scored = {(protein, aspect_of[term]) for protein, term in truth}
    modes = "normal", "aggressive"
    rows = pd.concat(pd.DataFrame(candidates(toy.task(), mode)._asdict()).assign(mode=mode) for mode in modes)
    rows["aspect"] = aspect_of[rows.term]
    rows["right"] = [pair in truth for pair in zip(rows.protein, rows.term, strict=True)]
    return rows[[pair in scored for pair in zip(rows.protein, rows.aspect, strict=True)]]


def test_az_is_scikit_learns_average_precision(gmup_tables, judged):
    for (mode, aspect), rows in judged.groupby(["mode", "aspect"]):
        az = average_precision_score(rows.right, rows.output)
        assert float(by("mode", gmup_tables["modes"])[mode][aspect]) == pytest.approx(az, abs=5e-4)
        if mode == "normal":  # there is one source, so both denominators are its own
            assert [row[aspect] for row in gmup_tables["fig3"] + gmup_tables["fig3-own"]] == pytest.approx([az] * 4)


def test_az_by_category(toy, gmup_tables, judged):
    assert len(gmup_tables["fig2"]) > 10
    for record in gmup_tables["fig2"]:
        inside = judged[judged.term.isin(toy.ontology.descendants(toy.ontology.index[record["term"]]))]
        for mode, rows in inside.groupby("mode"):
            assert record[mode] == pytest.approx(
                average_precision_score(rows.right, rows.output) if any(rows.right) else 0
            )


def test_observed_precision(gmup_tables, judged):
    assert any(record["predictions near it"] for record in gmup_tables["precision"])
    for record in gmup_tables["precision"]:
        rows = judged[(judged["mode"] == record["mode"]) & (judged.aspect == record["aspect"])]
        near = rows[abs(rows.precision - record["level"]) <= 0.05]
        above = rows[rows.cumulative_precision >= record["level"]]
        for column, chosen in (("precision near it", near), ("cumulative at least it", above)):
            assert record[column] == (pytest.approx(chosen.right.mean()) if len(chosen) else None)


def test_predictions_for_unannotated_proteins(toy, gmup_tables, judged):
    # In the toy, the unannotated proteins are exactly the targets.
    for record in gmup_tables["fig4"]:
        sure = judged.query("mode == @record['mode'] and aspect == @record['aspect'] and cumulative_precision >= 0.6")
        assert record["at 0.6"] == f"{len(sure)} for {sure.protein.nunique()}"
    for record in gmup_tables["later"]:
        sure = judged.query("mode == @record['mode'] and cumulative_precision >= @record['at least']")
        assert (record["predictions"], record["0"]) == (len(sure), pytest.approx(sure.right.sum() / max(len(sure), 1)))
    inside = judged[judged.term.isin(toy.ontology.descendants(toy.ontology.index["GO:2000002"]))]
    surest = inside.groupby("protein").cumulative_precision.max().nlargest(10)
    assert [record["cumulative precision"] for record in gmup_tables["fig5"]] == pytest.approx(list(surest))


def test_the_database_answers_the_papers_query(bench, toy, tmp_path, judged):
    bench("study", "database", "gmup.sqlite", "--split", toy.folder)
    query = (
        "SELECT protein, term, precision, cumulative_precision FROM predictions JOIN ancestors USING (term) "
        "WHERE ancestor = 'GO:2000002' AND unannotated AND mode = 'aggressive'"
    )
    task = toy.task()
    rows = judged[
        (judged["mode"] == "aggressive")
        & judged.term.isin(task.ontology.descendants(task.ontology.index["GO:2000002"]))
    ]
    expected = {
        (task.proteins[row.protein], task.terms[row.term], row.precision, row.cumulative_precision)
        for row in rows.itertuples()
    }
    with closing(cafabench.open_gmup_database(tmp_path / "gmup.sqlite")) as database:
        assert set(database.execute(query)) == expected != set()
        (pairs,) = database.execute("SELECT count(*) FROM evidence_pairs").fetchone()
    assert pairs == (task.networks[0].matrix @ task.labels).sum()
    assert "exists already" in bench("study", "database", "gmup.sqlite", "--split", toy.folder, code=2).stderr


def test_a_released_database_opens_whole():
    before = RELEASED.read_bytes()
    with closing(sqlite3.connect(RELEASED)) as stored, closing(cafabench.open_gmup_database(RELEASED)) as opened:
        for table in ("proteins", "terms", "ancestors", "annotations", "pairs", "evidence_pairs"):
            query = f"SELECT * FROM {table}"
            assert opened.execute(query).fetchall() == stored.execute(query).fetchall() != []
        columns = "protein, term, mode, output, unannotated"
        expected = stored.execute(f"SELECT {columns}, precision, NULL FROM predictions").fetchall()
        assert (
            opened.execute(f"SELECT {columns}, cumulative_precision, precision FROM predictions").fetchall() == expected
        )
    assert expected and RELEASED.read_bytes() == before


def test_other_files_are_refused(tmp_path):
    newer = shutil.copyfile(RELEASED, tmp_path / "a newer #1?.sqlite")
    with closing(sqlite3.connect(newer)) as database:
        database.execute("PRAGMA user_version = 3")
    (tmp_path / "text").write_text("protein\tterm\n" * 20)
    for path, message in ((newer, "Upgrade"), (tmp_path / "text", "not a database"), (tmp_path / "none", "unable")):
        with pytest.raises(cafabench.InputError, match=message):
            cafabench.open_gmup_database(path)
    assert not (tmp_path / "none").exists()
