"""Ridge regression to the common terms, with exact leave-one-out predictions for the proteins that it learned from."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.task import Task

COMMON = 0.004  # the least frequency of a term that is modelled


def modelled_terms(task: Task) -> list[Ints]:
    """For each aspect."""
    common = np.flatnonzero((task.frequency >= COMMON) & ~task.ontology.is_root)
    return [common[task.ontology.aspect_of[common] == at] for at in range(len(task.ontology.aspects))]


def solve(
    gram: Floats, moment: Floats, penalty: float, inputs: Floats, labels: Floats, seen: Mask
) -> tuple[Floats, Floats]:
    """The weights, from X'X and X'Y; and the predictions for `inputs`, as if each row that was `seen` had not been."""
    factor = cho_factor(gram + penalty * np.eye(len(gram)), lower=True)
    weights, leverage = cho_solve(factor, moment), np.zeros((len(inputs), 1))
    leverage[seen, 0] = (solve_triangular(factor[0], inputs[seen].T, lower=True) ** 2).sum(axis=0)
    return weights, (inputs @ weights - leverage * labels) / (1 - leverage)


def as_matrix(task: Task, predicted: Floats) -> csr_array:
    """Predictions for the modelled terms, with a column for every term."""
    columns = np.concatenate(modelled_terms(task)).astype(np.int32)
    start = np.arange(len(predicted) + 1) * len(columns)
    return csr_array((predicted.ravel(), np.tile(columns, len(predicted)), start), (len(predicted), len(task.terms)))


def joined(parts: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """The aspects' weights side by side, and their predictions."""
    return np.hstack([weights for weights, _ in parts]), np.hstack([predicted for _, predicted in parts])
