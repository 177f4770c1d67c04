import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import cafabench
from cafabench.predictors.gmup.methods import candidates
from cafabench.studies.smiss import rule_quality


def test_rule_quality_by_hand():
    # Terms 0 and 1 always go together, and each protein has one term of its own: two of three terms can be inferred.
    table = np.hstack([np.ones((20, 2)), np.eye(20)]).astype(np.float32)
    (row,) = rule_quality(csr_array(table), 50, [90], seed=0)
    assert [row[name] for name in ("rules", "precision", "recall", "product")] == pytest.approx([2, 1, 2 / 3, 2 / 3])


def test_the_smiss_study(bench, toy, tmp_path):
    tables = json.loads(bench("study", "smiss", "--split", toy.folder, "--json").stdout)
    fig3 = {row["method"]: row["Fmax"] for row in tables["fig3"]}
    assert fig3["GOtcha"] == pytest.approx(cafabench.run("gotcha", split=toy, protocol="smiss").fmax[0], abs=1e-6)
    assert {path.stem for path in (tmp_path / "leaderboard/toy/study-smiss").glob("*.png")} == tables.keys()


def test_the_gmup_study(bench, toy):
    tables = json.loads(bench("study", "gmup", "--split", toy.folder, "--process", "GO:2000002", "--json").stdout)
    assert list(tables) == ["modes", "fig2", "fig3", "settings", "precision", "fig4", "fig5", "later"]
    alone, together = tables["fig3"]
    assert (
        alone["MF"] == together["MF"] == pytest.approx(float(tables["modes"][0]["MF"]), abs=5e-4)
    )  # there is one source


def test_the_database_answers_the_papers_query(bench, toy, tmp_path):
    bench("study", "database", "gmup.sqlite", "--split", toy.folder)
    query = (
        "SELECT DISTINCT protein FROM predictions JOIN ancestors USING (term) "
        "WHERE ancestor = ? AND unannotated AND precision >= 0.5 AND mode = 'aggressive'"
    )
    task = toy.task()
    rows = pd.DataFrame(candidates(task, "aggressive")).query("precision >= 0.5")
    rows = rows[~task.annotated[rows.protein, task.ontology.aspect_of[rows.term]]]
    parent = task.ontology.parents[[rows.term.iloc[0]]].indices[0]
    with closing(sqlite3.connect(tmp_path / "gmup.sqlite")) as database:
        found = {protein for (protein,) in database.execute(query, [task.terms[parent]])}
        assert database.execute("SELECT count(*) FROM evidence_pairs").fetchone() == (
            (task.networks[0].matrix @ task.labels).sum(),
        )
    below = task.ontology.ancestors[:, [parent]].nonzero()[0]
    assert found == {task.proteins[row] for row in rows.protein[rows.term.isin(below)]}
    assert "exists already" in bench("study", "database", "gmup.sqlite", "--split", toy.folder, code=2).stderr
