import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from inputs import real_inputs, scoring_inputs
from measure import BENCH, measure
from scipy.sparse import csr_array

from cafabench import Evaluator, load_split
from cafabench.metrics import fmax
from cafabench.metrics.bootstrap import Resampling, estimates
from cafabench.predictors.baselines import blast_knn

CAFAEVAL = ["cafaeval", "go.obo", "pred", "truth.tsv", "-ia", "ia.tsv"]
SCORE = ["--ontology", "go.obo", "--truth", "truth.tsv", "--ia", "ia.tsv"]


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    """5,000 proteins with 500 predictions each, in several forms."""
    folder = scoring_inputs(tmp_path_factory.mktemp("usual"), seed=1)
    rows = pd.read_csv(folder / "pred/a.tsv", sep="\t", names=["protein", "term", "score"])
    rows.to_parquet(folder / "a.parquet")
    rows.sample(frac=1, random_state=0).to_csv(folder / "shuffled.tsv", sep="\t", index=False)
    (folder / "a.tsv.gz").write_bytes(gzip.compress((folder / "pred/a.tsv").read_bytes(), 6))
    measure(BENCH, "score", "pred", *SCORE, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def kaggle_sized(tmp_path_factory):
    return scoring_inputs(tmp_path_factory.mktemp("large"), proteins=140_000, seed=2)


def test_cafaeval(command, usual):
    command(*CAFAEVAL, cwd=usual, rounds=7)


@pytest.mark.parametrize("file", ["pred", "shuffled.tsv", "a.tsv.gz", "a.parquet"])
def test_score(command, usual, file):
    command("score", file, *SCORE, cwd=usual, rounds=7)


@pytest.mark.parametrize("arguments", [CAFAEVAL, ["score", "pred", *SCORE]], ids=["cafaeval", "score"])
def test_140000_proteins(command, usual, kaggle_sized, arguments):
    command(*arguments, cwd=kaggle_sized)


def test_140000_proteins_of_which_5000_count(command, usual, kaggle_sized):
    command("score", kaggle_sized / "pred", *SCORE, cwd=usual)


@pytest.mark.parametrize("auc", [False, True], ids=["curves", "with-areas"])
@pytest.mark.parametrize("form", ["sparse", "frame"])
def test_in_memory(benchmark, usual, form, auc):
    rows, evaluator = (
        pd.read_parquet(usual / "a.parquet"),
        Evaluator(usual / "go.obo", usual / "truth.tsv", ia=usual / "ia.tsv"),
    )
    (_, proteins), (term, terms) = rows.protein.factorize(), rows.term.factorize()
    matrix = csr_array((rows.score, term, np.arange(0, len(rows) + 1, 500)))
    benchmark.pedantic(
        evaluator, (matrix if form == "sparse" else rows, list(proteins), list(terms), auc), rounds=7, warmup_rounds=1
    )


@pytest.fixture(scope="module")
def dense():
    """A model's output for 10,000 proteins and the 4,000 commonest terms, with its labels and an evaluator."""
    split, random = load_split("human"), np.random.default_rng(0)
    task = split.task()
    labels = split.ontology.propagate(task.labels[random.choice(task.training_rows, 10_000, replace=False)])
    columns = np.argsort(-labels.sum(axis=0))[:4000]
    labels = labels[:, columns].toarray() > 0
    scores = (1 / (1 + np.exp(3 - 3 * labels - random.standard_normal(labels.shape, np.float32)))).astype(np.float32)
    ids = [f"P{row}" for row in range(len(labels))]
    return labels, scores, Evaluator(split.ontology, labels, rows=ids, columns=[task.terms[term] for term in columns])


def numpy_loop(labels, scores):
    """Fmax as a training script usually has it, without propagation or aspects."""
    true, best = labels.sum(axis=1), 0
    for threshold in np.arange(1, 101, dtype=np.float32) / 100:
        predicted = scores >= threshold
        right, called = (predicted & labels).sum(axis=1), predicted.sum(axis=1)
        if right.any():
            precision, recall = (right[called > 0] / called[called > 0]).mean(), (right / true.clip(1)).mean()
            best = max(best, 2 * precision * recall / (precision + recall))
    return best


def test_dense_numpy_loop(benchmark, dense):
    benchmark.pedantic(numpy_loop, dense[:2])


def test_dense_evaluator(benchmark, dense, request):
    _, scores, evaluator = dense
    benchmark.pedantic(evaluator, [scores], {"auc": False}, rounds=5, warmup_rounds=1)
    tracemalloc.start()
    evaluator(scores, auc=False)
    request.node.user_properties.append(("megabytes", tracemalloc.get_traced_memory()[1] >> 20))
    tracemalloc.stop()


@pytest.mark.parametrize("proteins", [1000, 10_000])
def test_dense_plain_fmax(benchmark, dense, proteins):
    labels, scores, _ = dense
    benchmark.pedantic(fmax, [labels[:proteins], scores[:proteins]], rounds=5, warmup_rounds=1)


def test_dense_batches_of_256(benchmark, dense):
    _, scores, evaluator = dense

    def epoch():
        for start in range(0, len(scores), 256):
            evaluator.update(scores[start : start + 256])
        return evaluator.compute()

    benchmark.pedantic(epoch, rounds=3, warmup_rounds=1)


@pytest.mark.parametrize("method", ["blast-knn", "prior"])
def test_real_predictions(command, tmp_path, method):
    command("score", real_inputs(tmp_path, "human", method) / "pred", "--split", "human", rounds=3)


@pytest.mark.parametrize("metric", ["fmax", "aupr", "auc"])
def test_1000_resamples(benchmark, metric):
    split = load_split("human")
    measures = list(Evaluator(split=split).measures(blast_knn(split.task())))
    resampling = Resampling.of_split(split, 1000).for_proteins(split.target_rows(0))
    benchmark.pedantic(lambda: [estimates(observed, [metric], resampling) for observed in measures], rounds=3)
