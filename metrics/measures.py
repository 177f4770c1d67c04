"""What metrics are computed from: the curves and rankings of one set of predictions on one benchmark."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cafabench.datasets.arrays import Floats
from cafabench.metrics.areas import Areas, areas
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import Curve, Ranking
from cafabench.metrics.protocols import Average
from cafabench.metrics.rows import Predicted
from cafabench.metrics.sweep import Sweep, sweep


class Measures(ABC):
    """Each is computed when a metric first asks for it. In resamples, every array gains a first axis."""

    benchmark: Benchmark

    @property
    @abstractmethod
    def plain(self) -> Curve:
        """Precision, recall and their kin at the protocol's thresholds, with every term counting 1."""

    @property
    @abstractmethod
    def weighted(self) -> Curve:
        """The same, with each term counting its weight."""

    @property
    @abstractmethod
    def coverage(self) -> Floats:
        """The share of proteins with a prediction."""

    @property
    @abstractmethod
    def ranking(self) -> Ranking:
        """All pairs of a protein and a term, in the order of their exact scores."""

    @property
    @abstractmethod
    def weighted_ranking(self) -> Ranking:
        """The same, with each pair counting its term's weight."""

    @property
    @abstractmethod
    def mean_term_auc(self) -> Floats:
        """The mean ROC area of the terms with enough positives, or NaN if there is none."""

    def fmax(self, curve: Curve, average: Average | None = None) -> Floats:
        """A curve's greatest F, averaged as the protocol says unless `average` does."""
        _, _, f = curve.averaged(average or self.benchmark.protocol.average)
        return np.asarray(f.max(axis=-1))

    def smin(self, curve: Curve) -> Floats:
        """A curve's least semantic distance."""
        protocol = self.benchmark.protocol
        if not protocol.cafaeval and protocol.step != "exact":
            return np.asarray(curve.s.min(axis=-1))
        # These protocols have no threshold above the highest score, unless nothing is predicted at all.
        passed = self.plain.covered > 0
        listed = passed | ~passed.any(axis=-1, keepdims=True)
        return np.asarray(np.where(listed, curve.s, np.inf).min(axis=-1))


@dataclass(eq=False)
class Observed(Measures):
    """The measures of the benchmark as it is."""

    benchmark: Benchmark
    predicted: Predicted
    swept: Sweep
    jobs: int | None = None

    @classmethod
    def of(cls, benchmark: Benchmark, predicted: Predicted, jobs: int | None = None) -> "Observed":
        return cls(benchmark, predicted, sweep(benchmark, predicted, jobs=jobs), jobs)

    @cached_property
    def plain(self) -> Curve:
        return Curve.of(self.benchmark, self.swept.sums)

    @cached_property
    def weighted(self) -> Curve:
        return Curve.of(self.benchmark, self.swept.sums, weighted=True)

    @property
    def coverage(self) -> Floats:
        covered = self.plain.covered[0] if self.benchmark.protocol.cafaeval else self.swept.reached
        return np.asarray(covered / self.plain.size)

    @cached_property
    def areas(self) -> Areas:
        return areas(self.benchmark, self.predicted, self.swept.true_scores, jobs=self.jobs)

    @property
    def ranking(self) -> Ranking:
        return self.areas.ranking

    @property
    def weighted_ranking(self) -> Ranking:
        return self.areas.weighted_ranking

    @property
    def mean_term_auc(self) -> Floats:
        return np.asarray(self.areas.auc)
