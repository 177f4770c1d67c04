"""Joining the three scores, and scaling the result by rank.

Scores pass through here one target at a time, because SEQ gives most of the ontology some score.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.predictors.smiss import probability
from cafabench.predictors.transfer import from_rows

Scaling = Literal["one", "max", "none"]
Row = tuple[Ints, Floats]
"""One target's terms, and their values."""


class Part(NamedTuple):
    """One of the three scores: its weight in equation 6, and each target's strengths."""

    weight: float
    rows: Iterable[Row]


def rows_of(matrix: csr_array) -> Iterator[Row]:
    return ((matrix.indices[start:stop], matrix.data[start:stop]) for start, stop in pairwise(matrix.indptr))


def combine(
    parts: Sequence[Part], size: int, scaling: Scaling, top: int | None, tie_breakers: csr_array | None = None
) -> csr_array:
    """Equation 6 and the scaling, as a matrix of targets by `size` terms.

    Each target keeps its `top` terms, with ties. Terms of equal score are ranked by `tie_breakers`, if given.
    """

    def final_rows() -> Iterator[Row]:
        for target, strengths in enumerate(zip(*(part.rows for part in parts), strict=True)):
            terms, scores = _weighted_noisy_or([part.weight for part in parts], strengths, size)
            if top and top < len(scores):
                kept = scores >= np.partition(scores, -top)[-top]
                terms, scores = terms[kept], scores[kept]
            breakers = None if tie_breakers is None else tie_breakers[[target]].toarray()[0, terms]
            yield terms.astype(np.int32), scaled(scores, scaling, breakers)

    return from_rows(final_rows(), size)


def _weighted_noisy_or(weights: Sequence[float], strengths: Sequence[Row], size: int) -> Row:
    """1 - product(1 - weight x score), for one target."""
    missed = np.ones(size)
    for weight, (terms, strength) in zip(weights, strengths, strict=True):
        missed[terms] *= 1 - weight * probability(strength)
    scored = np.flatnonzero(missed < 1 - 1e-12)
    return scored, (1 - missed[scored]).round(12)  # so that equal scores tie, whatever the order of their sums


def scaled(scores: Floats, scaling: Scaling, tie_breakers: Floats | None = None) -> Floats:
    """One target's scores as S + 0.01 - 0.01 rank, at least 0.01. Ties share a rank, and ranks have no gaps."""
    if scaling == "none" or not len(scores):
        return scores
    rank = _dense_rank(scores)
    if tie_breakers is not None:
        rank = _dense_rank(-(rank * len(scores) + _dense_rank(tie_breakers.round(9))))
    start = 1 if scaling == "one" else scores.max()
    return np.asarray(np.maximum(start + 0.01 - 0.01 * rank, 0.01).round(12))


def _dense_rank(values: Floats) -> Ints:
    """1 for the highest value, 2 for the next highest, and so on."""
    return 1 + np.unique(-values, return_inverse=True)[1]
