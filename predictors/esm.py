"""Nearest neighbours in a protein language model's embedding."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.embeddings import are_cached, embeddings, needed_rows
from cafabench.datasets.language_model import ESM2
from cafabench.datasets.task import Task
from cafabench.predictors.parameters import require
from cafabench.predictors.reasons import Reason
from cafabench.predictors.registry import Need, predictor
from cafabench.predictors.transfer import from_rows, heaviest, vote

TRAINED_ON = "UniRef50 sequences, through ESM-2"
TRAINED_UNTIL = "2021"
NEEDS = Need("embeddings, which `bench embed` computes", are_cached)
SHARPNESS = 10  # a neighbour's weight is its cosine similarity to this power


def neighbours(task: Task, source: str, count: int) -> csr_array:
    """Targets by proteins: the weights of each target's nearest training proteins, itself aside."""
    rows = needed_rows(task)
    vectors = embeddings(task, rows, source)
    training = np.searchsorted(rows, task.training_rows)
    vectors = (vectors - vectors[training].mean(axis=0, dtype=float)) / (
        vectors[training].std(axis=0, dtype=float) + 1e-9
    )
    vectors = (vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)).astype(np.float32)
    database = vectors[training].T

    def closest() -> Iterator[tuple[Ints, Floats]]:
        for targets in np.array_split(task.target_rows, 1 + len(task.target_rows) // 256):
            for target, similarity in zip(targets, vectors[np.searchsorted(rows, targets)] @ database, strict=True):
                proteins, cosines = heaviest(task.training_rows, similarity, count + 1)
                yield proteins[proteins != target][:count], cosines[proteins != target][:count].astype(float)

    return from_rows(closest(), len(task.taxa)).power(SHARPNESS)


def _explain(task: Task, term: int, k: int, embeddings: str) -> list[Reason]:
    near = neighbours(task, embeddings, k)
    return [
        Reason("neighbour", task.proteins[row], f"cosine {weight ** (1 / SHARPNESS):.2f}", weight)
        for row, weight in zip(near.indices, near.data.tolist(), strict=True)
        if task.propagated[row, term]
    ]


@predictor("esm-knn", explain=_explain, trained_on=TRAINED_ON, trained_until=TRAINED_UNTIL, needs=NEEDS)
def esm_knn(task: Task, k: int = 30, embeddings: str = ESM2) -> csr_array:
    """The nearest training proteins in ESM-2's embedding, or in your own, vote for their terms.

    Args:
        task: The training data and the targets.
        k: The number of neighbours.
        embeddings: A model's name or folder, or a file of vectors.

    Returns:
        Targets by terms: each term's share of the votes.
    """
    require(k > 0, "k must be positive")
    return vote(task, neighbours(task, embeddings, k))
