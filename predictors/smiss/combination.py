"""Joining the three scores, and scaling the result by rank."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.predictors.smiss import probability
from cafabench.predictors.transfer import from_rows

Scaling = Literal["one", "max", "none"]


def scaled(scores: Floats, scaling: Scaling) -> Floats:
    """One target's scores as S + 0.01 - 0.01 rank, at least 0.01. Ties share a rank, and ranks have no gaps."""
    if scaling == "none" or not len(scores):
        return scores
    rank = 1 + np.unique(-scores, return_inverse=True)[1]
    start = 1 if scaling == "one" else scores.max()
    return np.asarray(np.maximum(start + 0.01 - 0.01 * rank, 0.01).round(12))


def combine(parts: Sequence[tuple[float, csr_array]], scaling: Scaling, top: int | None) -> csr_array:
    """Equation 6, 1 - product(1 - weight x score), from strengths. Keeps each target's `top` terms, with ties."""
    targets, size = parts[0][1].shape

    def row(target: int) -> tuple[Ints, Floats]:
        missed = np.ones(size)
        for weight, part in parts:
            span = slice(*part.indptr[target : target + 2])
            missed[part.indices[span]] *= 1 - weight * probability(part.data[span])
        term = np.flatnonzero(missed < 1 - 1e-12)
        score = (1 - missed[term]).round(12)  # so that equal scores tie, whatever the order of their sums
        keep = score >= (np.partition(score, -top)[-top] if top and top < len(score) else 0)
        return term[keep], scaled(score[keep], scaling)

    return from_rows(map(row, range(targets)), size)
