"""From sums over proteins to precision, recall, F and S at every threshold."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cafabench.datasets.arrays import Floats
from cafabench.metrics.protocols import Average, Norm

if TYPE_CHECKING:
    from cafabench.metrics.benchmark import Benchmark

PLAIN, WEIGHTED = range(2)
"""The two ways to count a term: as 1, or as its weight."""

COVERED, TP, FP, PRECISION, RECALL = range(5)
"""What is summed over proteins at each threshold."""

TIE = 1e-12
"""Scores closer than this differ by rounding alone."""


def ratio(top: Floats | float, bottom: Floats | float) -> Floats:
    """A quotient, with 0 for nothing over nothing."""
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    return np.divide(top, bottom, out=np.zeros(shape), where=np.asarray(bottom) > 0)


def harmonic(precision: Floats, recall: Floats) -> Floats:
    return ratio(2 * precision * recall, precision + recall)


def best(values: Floats) -> int:
    """The lowest threshold at which `values` is greatest."""
    return int(np.argmax(values >= values.max() - TIE))


@dataclass(frozen=True, eq=False)
class Curve:
    """Plain or weighted measures. Thresholds are the last axis; any before it are carried through."""

    sums: Floats  # ..., threshold, COVERED to RECALL
    size: Floats | float  # the number of benchmark proteins
    truth_size: Floats | float  # the size of all their truths
    norm: Norm = "cafa"

    @classmethod
    def of(cls, benchmark: "Benchmark", sums: Floats, weighted: bool = False) -> "Curve":
        """The curve of a sweep's `sums`."""
        kind = WEIGHTED if weighted else PLAIN
        weights = benchmark.protein_weights[:, kind]
        truth_size = (weights * benchmark.truth_sizes[:, kind]).sum()
        return cls(sums[..., kind, :], weights.sum(), truth_size, benchmark.protocol.norm)

    @property
    def covered(self) -> Floats:
        """The number of proteins with a prediction."""
        return self.sums[..., COVERED]

    def _mean(self, total: Floats) -> Floats:
        return ratio(total, self.covered if self.norm == "pred" else self.size)

    @cached_property
    def precision(self) -> Floats:
        return ratio(self.sums[..., PRECISION], self.size if self.norm == "gt" else self.covered).clip(0, 1)

    @cached_property
    def recall(self) -> Floats:
        return self._mean(self.sums[..., RECALL]).clip(0, 1)

    @cached_property
    def f(self) -> Floats:
        return harmonic(self.precision, self.recall)

    @cached_property
    def tp(self) -> Floats:
        return self._mean(self.sums[..., TP])

    @cached_property
    def misinformation(self) -> Floats:
        """The mean size of what is predicted and not true."""
        return self._mean(self.sums[..., FP])

    @cached_property
    def uncertainty(self) -> Floats:
        """The mean size of what is true and not predicted."""
        missed = self.truth_size - self.sums[..., TP]
        return self._mean(np.where(missed > TIE * self.truth_size, missed, 0))

    @cached_property
    def s(self) -> Floats:
        return np.sqrt(self.uncertainty**2 + self.misinformation**2)

    @cached_property
    def micro_precision(self) -> Floats:
        return ratio(self.tp, self.tp + self.misinformation)

    @cached_property
    def micro_recall(self) -> Floats:
        return ratio(self.tp, self.tp + self.uncertainty)

    @cached_property
    def micro_f(self) -> Floats:
        return harmonic(self.micro_precision, self.micro_recall)

    def averaged(self, average: Average) -> tuple[Floats, Floats, Floats]:
        """Precision, recall and F: the means of proteins' values (macro), or from summed counts (micro)."""
        if average == "micro":
            return self.micro_precision, self.micro_recall, self.micro_f
        return self.precision, self.recall, self.f


@dataclass(frozen=True, eq=False)
class Ranking:
    """How many true and false pairs of a protein and a term reach each of an ascending list of scores.

    The scores are the last axis, and every true pair reaches the first.
    """

    true: Floats
    false: Floats

    @property
    def average_precision(self) -> Floats:
        """The mean, over the true pairs, of the precision among all pairs that score as high."""
        true_here = -np.diff(self.true, append=0)
        precision = ratio(self.true, self.true + self.false)
        return ratio((true_here * precision).sum(axis=-1), true_here.sum(axis=-1))
