"""The mean AUC in resamples, without ranking every term anew. After DeLong, DeLong and Clarke-Pearson (1988).

A positive's placement is the share of its term's negatives that it outranks, and a negative's is the share of positives
that outrank it. A term's AUC is the mean placement on either side. So, to first order, a resample's AUC is the mean
placement of the positives that it drew, plus the change in that of the negatives.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.metrics.areas import MIN_POSITIVES
from cafabench.metrics.curves import PLAIN, ratio
from cafabench.metrics.measures import Observed
from cafabench.metrics.propagation import propagate_rows
from cafabench.metrics.rows import Rows

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

_FEWEST_POSITIVES = 4  # with fewer, a term hardly ever has enough in a resample
_PROTEINS_AT_ONCE = 128  # are held with all their propagated terms


@dataclass(frozen=True)
class Placements:
    """The matrices are the benchmark's members by the terms that a resample may rate."""

    weights: Floats  # of the members
    true: csc_array  # 1 for a positive
    of_positives: csc_array
    as_negative: Floats  # for each member, how much the mean AUC grows if it is a negative once more

    @classmethod
    def of(cls, observed: Observed) -> Placements:
        benchmark, areas = observed.benchmark, observed.areas
        terms = np.flatnonzero((areas.positives >= _FEWEST_POSITIVES) & (areas.negatives > 0))
        weights = benchmark.protein_weights[benchmark.members, PLAIN]
        true, known = (
            _columns(rows, terms, len(areas.term_auc))[benchmark.members].tocsc()
            for rows in (benchmark.truth, benchmark.known)
        )
        of_positives, as_negative = true.copy(), np.zeros(len(weights))
        for column, level in enumerate(_score_levels(observed, terms)):
            entries = slice(true.indptr[column], true.indptr[column + 1])
            positive, negative = _dense_column(true, column) > 0, _dense_column(known, column) == 0
            negative &= ~positive
            of_positives.data[entries] = _share_below(level, weights, negative)[true.indices[entries]]
            if not np.isnan(auc := areas.term_auc[terms[column]]):
                placement = 1 - _share_below(level, weights, positive)[negative]
                as_negative[negative] += weights[negative] * (placement - auc) / weights[negative].sum()
        return cls(weights, true, of_positives, as_negative / np.count_nonzero(~np.isnan(areas.term_auc)))

    def mean_auc(self, times: Floats) -> Floats:
        """For resamples by members. Each resample rates the terms that have enough positives in it."""
        positives = (times * (self.weights > 0)) @ self.true
        term_auc = ratio((times * self.weights) @ self.of_positives, (times * self.weights) @ self.true)
        rated = positives >= np.minimum(MIN_POSITIVES, positives.max(axis=1, keepdims=True))  # or else the commonest
        return np.average(term_auc, axis=1, weights=rated) + (times - 1) @ self.as_negative


def _columns(rows: Rows, terms: Ints, width: int) -> csr_array:
    from scipy.sparse import csr_array

    return csr_array((rows.scores, rows.terms, rows.start), (rows.protein_count, width))[:, terms]


def _dense_column(matrix: csc_array, column: int) -> Floats:
    values, entries = np.zeros(matrix.shape[0]), slice(matrix.indptr[column], matrix.indptr[column + 1])
    values[matrix.indices[entries]] = matrix.data[entries]
    return values


def _score_levels(observed: Observed, terms: Ints) -> Iterator[Ints]:
    """For each of `terms`, the place of each member's propagated score among the distinct ones."""
    from scipy.sparse import vstack

    benchmark = observed.benchmark
    blocks = np.array_split(benchmark.members, len(benchmark.members) // _PROTEINS_AT_ONCE + 1)
    propagated = (propagate_rows(benchmark.graph, observed.predicted, block) for block in blocks)
    scores = vstack([_columns(rows, terms, len(benchmark.term_weights)) for rows in propagated]).tocsc()
    return (np.unique(_dense_column(scores, column), return_inverse=True)[1] for column in range(len(terms)))


def _share_below(level: Ints, weights: Floats, side: Mask) -> Floats:
    """For each protein, the share of those on one `side` whose score is lower. Ties count half."""
    counts = np.bincount(level, np.where(side, weights, 0))
    return ((np.cumsum(counts) - counts / 2) / counts.sum())[level]
