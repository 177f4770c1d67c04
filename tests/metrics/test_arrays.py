"""Dense arrays and batches score as the same rows of a table do."""

import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import slow
from scipy.sparse import csr_array

from cafabench import Evaluator, InputError
from cafabench.metrics import METRICS, fmax, smin

RULES = [{}, {"protocol": "lafa"}, {"step": "exact"}, {"protocol": "smiss"}, {"protocol": "kaggle", "max_terms": 2}]


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    case = slow.Case.random(4, proteins=90)
    case.folder = case.write(tmp_path_factory.mktemp("case"))
    case.wide = case.frame.pivot_table("score", "protein", "term", aggfunc="max", fill_value=0)
    return case


def evaluator_for(case, **rules):
    files = {name: case.folder / f"{name}.tsv" for name in ("truth", "known", "ia")}
    return Evaluator(case.folder / "go.obo", **files, rows=case.wide.index, columns=case.wide.columns, **rules)


def assert_same_scores(found, expected):
    pd.testing.assert_frame_equal(found, expected, atol=1e-12, rtol=0)


@pytest.mark.parametrize("rules", RULES[:4])
def test_a_dense_array_scores_as_a_sparse_one(case, rules):
    evaluator, scores = evaluator_for(case, **rules), np.ascontiguousarray(case.wide)
    assert_same_scores(evaluator(scores), evaluator(csr_array(scores)))


def test_a_protein_with_two_rows_keeps_its_highest_scores(case):
    evaluator, scores = evaluator_for(case), np.ascontiguousarray(case.wide)
    halves = np.concatenate([scores * (scores > 0.5), scores * (scores <= 0.5)])
    assert_same_scores(evaluator(halves, rows=[*case.wide.index] * 2), evaluator(scores))


@pytest.mark.parametrize("auc", [False, True])
@pytest.mark.parametrize("rules", RULES)
def test_batches_score_as_the_whole(case, rules, auc):
    evaluator, scores = evaluator_for(case, **rules), np.ascontiguousarray(case.wide)
    expected = evaluator(scores, auc=auc)
    shuffled = np.array_split(np.random.default_rng(0).permutation(len(scores)), 4)
    epochs = [
        [(batch, None) for batch in np.array_split(scores, 4)],
        [(scores[rows], rows) for rows in shuffled],
        [(csr_array(scores[rows]), case.wide.index[rows]) for rows in shuffled],
    ]
    for epoch in epochs:
        for batch, rows in epoch:
            evaluator.update(batch, rows, auc=auc)
        assert_same_scores(evaluator.compute(), expected)


def test_batches_of_tensors(case):
    torch = pytest.importorskip("torch")
    evaluator = evaluator_for(case)
    scores = torch.tensor(case.wide.to_numpy(), dtype=torch.bfloat16, requires_grad=True)
    for rows in torch.arange(len(scores)).flip(0).split(32):
        evaluator.update(scores[rows], rows)
    assert_same_scores(evaluator.compute(), evaluator(scores.detach().float().numpy(), auc=False))


def test_batches_are_not_kept(case):
    evaluator, scores = evaluator_for(case), np.ascontiguousarray(case.wide)
    evaluator.update(scores[:2])
    wide = np.tile(scores, 200)
    tracemalloc.start()
    for row in range(2, 42, 10):
        evaluator.update(wide[row : row + 10] + 0, columns=[*case.wide.columns] * 200)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < wide[:10].nbytes / 2


def test_a_refused_batch_loses_nothing(case):
    evaluator, scores = evaluator_for(case), np.ascontiguousarray(case.wide)
    with pytest.raises(InputError, match="no batches"):
        evaluator.compute()
    evaluator.update(scores[:50])
    for batch, rows, message in [
        (scores[49:], np.arange(49, len(scores)), "was in an earlier batch"),
        (scores, None, "between epochs"),
        (scores[50:] - 2, None, "between 0 and 1|negative"),
    ]:
        with pytest.raises(InputError, match=message):
            evaluator.update(batch, rows)
    evaluator.update(scores[50:])
    assert_same_scores(evaluator.compute(), evaluator(scores, auc=False))


def test_numbers_that_could_be_ids_or_positions_are_refused(case):
    evaluator = Evaluator(case.folder / "go.obo", np.eye(2), rows=[1, 0], columns=case.wide.columns[1:3])
    with pytest.raises(InputError, match="ids or positions"):
        evaluator.update(np.eye(2), rows=[1, 0])
    evaluator.update(np.eye(2), rows=["1", "0"])
    assert evaluator.compute().fmax.tolist() == [1]


def test_only_all_batches_together_can_lie_below_the_first_threshold(case):
    evaluator, scores = evaluator_for(case), np.ascontiguousarray(case.wide)
    evaluator.update(scores[:10] / 1000)
    with pytest.raises(InputError, match=r"below the first threshold.*exact"):
        evaluator.compute()
    evaluator.update(scores[:10] / 1000)
    evaluator.update(scores[10:])
    assert evaluator.compute().fmax.min() > 0


@pytest.mark.parametrize("step", [0.01, "exact"])
def test_plain_functions_equal_the_set_based_version(case, step):
    sets = case.sets(0)
    terms = sorted(next(iter(sets.values()))[0])
    y_true = [[term in true for term in terms] for _, true, _ in sets.values()] + [[False] * len(terms)]
    y_score = [[scores[term] for term in terms] for _, _, scores in sets.values()] + [[0.5] * len(terms)]
    expected = slow.scores(sets, case.ia, exact=step == "exact")
    assert fmax(y_true, y_score, step=step) == pytest.approx(expected["fmax"], abs=1e-12)
    assert smin(y_true, y_score, [case.ia[term] for term in terms], step=step) == pytest.approx(expected["smin"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 0]], [[0.5]], [1, 1]), "proteins by terms"),
        (([[0.9, 0.1]], [[1, 0]], [1, 1]), "comes before y_score"),
        (([[1, 0]], [[0.5, 3]], [1, 1]), "row 0 and column 1"),
        (([[1, 0]], [[0.001, 0]], [1, 1]), "below the first threshold"),
        (([[1, 0]], [[0.5, 0]], [1]), "2 numbers"),
        (([[1, 0]], [[0.5, 0]], [1, np.nan]), "2 numbers"),
    ],
)
def test_plain_functions_refuse_bad_arrays(arguments, message):
    with pytest.raises(InputError, match=message):
        smin(*arguments)


def test_a_row_has_every_metric_within_its_bounds(case):
    for row in evaluator_for(case).scores(case.frame):
        for metric in METRICS.values():
            assert metric.bounds[0] <= metric.of(row) <= metric.bounds[1]


def test_compiled_code_goes_to_the_cache_when_nothing_else_can_be_written(tmp_path):
    # A file stands where each folder should be, which stops root too.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "loop.py").write_text(
        "from cafabench.runtime.compiled import *\n@compiled\ndef f(x): return x + 1\nf(1)"
    )
    settings = {name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    settings |= {"HOME": str(tmp_path / "home"), "BENCH_CACHE": str(tmp_path / "cache")}
    subprocess.run([sys.executable, tmp_path / "loop.py"], env=settings, check=True)
    assert list(Path(tmp_path, "cache").rglob("*.nbc"))
