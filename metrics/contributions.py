"""What each protein adds to the measures, so that those of a resample are one matrix product."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import COVERED, FP, PLAIN, TP, WEIGHTED, Curve, Ranking, ratio
from cafabench.metrics.measures import Measures, Observed
from cafabench.metrics.placements import Placements
from cafabench.metrics.protocols import Thresholds
from cafabench.metrics.sweep import Sweep, sweep

MOST_THRESHOLDS = 128
"""A curve is kept for each protein, so finer ones are resampled at this many thresholds."""


@dataclass(eq=False)
class Contributions:
    """Each array has a row for each member of the benchmark."""

    observed: Observed

    @cached_property
    def weights(self) -> Floats:
        return self.observed.benchmark.protein_weights[self.observed.benchmark.members]

    @cached_property
    def truth_sizes(self) -> Floats:
        return self.weights * self.observed.benchmark.truth_sizes[self.observed.benchmark.members]

    @cached_property
    def swept(self) -> Sweep:
        """At the protocol's thresholds or, if they are many, at its first and last and some of those between."""
        swept = self.observed.swept
        thresholds = Thresholds(swept.thresholds, swept.cutoffs)
        if len(swept.cutoffs) > MOST_THRESHOLDS:
            just_passed = np.searchsorted(swept.cutoffs, self._telling_scores, side="right").clip(1) - 1
            thresholds = thresholds.take(np.union1d(just_passed, [0, len(swept.cutoffs) - 1]))
        return self._sweep(thresholds)

    @cached_property
    def curve_sums(self) -> list[Floats]:
        """For each way to count a term: members by thresholds by COVERED to RECALL."""
        return [np.ascontiguousarray(self.swept.sums[:, :, kind]) for kind in (PLAIN, WEIGHTED)]

    @cached_property
    def ranking_sums(self) -> list[Floats]:
        """For each way to count a term: members by scores by true and false pairs. The first score is 0."""
        benchmark = self.observed.benchmark
        totals = np.stack([self.truth_sizes, self.weights * benchmark.false_sizes[benchmark.members]], axis=-1)
        reaching = self._sweep(Thresholds(self._telling_scores, self._telling_scores)).sums[..., [TP, FP]]
        return [np.concatenate([totals[:, None, kind], reaching[:, :, kind]], axis=1) for kind in (PLAIN, WEIGHTED)]

    @cached_property
    def placements(self) -> Placements:
        return Placements.of(self.observed)

    @cached_property
    def _telling_scores(self) -> Floats:
        """The scores of the true pairs, or evenly many of them. A best threshold always lies at one."""
        true_scores = self.observed.swept.true_scores
        scores = np.sort(true_scores[true_scores > 0])
        if len(distinct := np.unique(scores)) <= MOST_THRESHOLDS:
            return distinct
        evenly: Ints = np.linspace(0, len(scores) - 1, MOST_THRESHOLDS).astype(int)
        return np.unique(scores[evenly])

    def _sweep(self, thresholds: Thresholds) -> Sweep:
        observed = self.observed
        return sweep(observed.benchmark, observed.predicted, thresholds, per_protein=True, jobs=observed.jobs)


@dataclass(eq=False)
class Resampled(Measures):
    """The measures of many resamples."""

    contributions: Contributions
    times: Floats  # resamples by members: how often each was drawn
    benchmark: Benchmark = field(init=False)
    _curves: dict[int, Curve] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.benchmark = self.contributions.observed.benchmark

    @property
    def plain(self) -> Curve:
        return self._curve(PLAIN)

    @property
    def weighted(self) -> Curve:
        return self._curve(WEIGHTED)

    @property
    def coverage(self) -> Floats:
        swept = self.contributions.swept
        covered = swept.sums[:, 0, PLAIN, COVERED] if self.benchmark.protocol.cafaeval else swept.reached
        return ratio(self.times @ covered, self.times @ self.contributions.weights[:, PLAIN])

    @property
    def ranking(self) -> Ranking:
        return self._ranking(PLAIN)

    @property
    def weighted_ranking(self) -> Ranking:
        return self._ranking(WEIGHTED)

    @property
    def mean_term_auc(self) -> Floats:
        return self.contributions.placements.mean_auc(self.times)

    def _curve(self, kind: int) -> Curve:
        if kind not in self._curves:
            self._curves[kind] = Curve(
                np.tensordot(self.times, self.contributions.curve_sums[kind], 1),
                self.times @ self.contributions.weights[:, [kind]],
                self.times @ self.contributions.truth_sizes[:, [kind]],
                self.benchmark.protocol.norm,
            )
        return self._curves[kind]

    def _ranking(self, kind: int) -> Ranking:
        sums = np.tensordot(self.times, self.contributions.ranking_sums[kind], 1)
        return Ranking(sums[..., 0], sums[..., 1])
