import gzip

import numpy as np
import pandas as pd
import pytest
from inputs import scoring_inputs
from measure import BENCH, measure
from scipy.sparse import csr_array

from cafabench import Evaluator, load_split
from cafabench.metrics.bootstrap import resampled
from cafabench.predictors.baselines import blast_knn, prior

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


@pytest.mark.parametrize("method", [blast_knn, prior])
def test_real_predictions(command, tmp_path, method):
    task = load_split("human").task()
    found = method(task).tocoo()
    columns = {
        "protein": np.array(task.targets)[found.row],
        "term": np.array(task.terms)[found.col],
        "score": found.data.round(6),
    }
    pd.DataFrame(columns).to_csv(tmp_path / "real.tsv", sep="\t", index=False)
    command("score", "real.tsv", "--split", "human", rounds=3)


def test_10000_resamples_of_ten_methods(benchmark):
    evaluator = Evaluator(split="human")
    read = evaluator.read(blast_knn(load_split("human").task()))
    wholes = [one for one in evaluator.benchmarks if one.subset == "all"]
    benchmark.pedantic(lambda: [resampled(one, read[one.part], ["fmax"], 10_000) for _ in range(10) for one in wholes])
