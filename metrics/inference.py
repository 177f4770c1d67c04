"""Intervals and paired tests, from a score and its bootstrap samples."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cafabench.datasets.arrays import Floats
from cafabench.metrics.curves import TIE, ratio

LEVEL = 0.95


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score, or a difference of scores, with its values in the resamples.

    Intervals and p-values come from the samples' mean and spread, not from counting their tails. So a p-value can be
    as small as the evidence makes it, however few the resamples. `value` may be an array of several estimates.

    >>> noise = np.random.RandomState(0).normal(0, 0.01, (2, 1000))
    >>> gain = Estimate(0.55, 0.55 + noise[0]) - Estimate(0.50, 0.50 + noise[1])
    >>> print(np.round(gain.interval(), 2), gain.p_value() < 0.001)
    [0.02 0.08] True
    """

    value: float | Floats
    samples: Floats  # resamples are the last axis
    seed_variance: float | Floats = 0.0  # if `value` is a mean over a method's seeds, that mean's variance
    seed_freedom: float | Floats = 1.0  # and that variance's degrees of freedom
    families: float | Floats = 1e9  # the effective number that were resampled; few widen the interval

    @classmethod
    def mean(cls, parts: Iterable[Estimate], shares: Iterable[float] | None = None) -> Estimate:
        """The mean over folds or cells, whose samples come from the same draws. Without `shares`, they are equal.

        Take it before `over_seeds` if you can. Afterwards it must assume that a lucky seed is lucky in every part.
        """
        stacked, weights = cls.stack(parts), None if shares is None else list(shares)
        return cls(
            np.average(stacked.value, 0, weights),
            np.average(stacked.samples, 0, weights),
            np.average(np.sqrt(stacked.seed_variance), 0, weights) ** 2,
            np.min(stacked.seed_freedom, 0),
            np.max(stacked.families, 0),
        )

    @classmethod
    def over_seeds(cls, runs: Sequence[Estimate]) -> Estimate:
        """The mean over one method's seeds. Their spread widens every interval and test."""
        if len(runs) == 1:
            return runs[0]
        mean = cls.mean(runs)
        variance = np.var(cls.stack(runs).value, axis=0, ddof=1) / len(runs)
        return replace(mean, seed_variance=variance, seed_freedom=len(runs) - 1)

    @classmethod
    def stack(cls, parts: Iterable[Estimate]) -> Estimate:
        """Several estimates along a new first axis, on the resamples that all have."""
        parts = list(parts)
        shared = min(part.samples.shape[-1] for part in parts)
        return cls(
            np.array([part.value for part in parts]),
            np.array([part.samples[..., :shared] for part in parts]),
            np.array([np.broadcast_to(part.seed_variance, np.shape(part.value)) for part in parts]),
            np.array([np.broadcast_to(part.seed_freedom, np.shape(part.value)) for part in parts]),
            np.array([np.broadcast_to(part.families, np.shape(part.value)) for part in parts]),
        )

    def __sub__(self, other: Estimate) -> Estimate:
        """The paired difference, on the resamples that both have. The two methods' seeds are independent."""
        shared = min(self.samples.shape[-1], other.samples.shape[-1])
        return Estimate(
            self.value - other.value,
            self.samples[..., :shared] - other.samples[..., :shared],
            *_added((self.seed_variance, self.seed_freedom), (other.seed_variance, other.seed_freedom)),
            np.minimum(self.families, other.families),
        )

    def interval(self, bounds: tuple[float, float] = (-np.inf, np.inf)) -> tuple[Floats, Floats]:
        """The 95% interval, within a metric's `bounds`."""
        from scipy.special import stdtrit

        error, freedom = self._standard_error()
        reach = error * stdtrit(freedom, (1 + LEVEL) / 2)
        lower, upper = self._centres()
        return np.clip(lower - reach, *bounds), np.clip(upper + reach, *bounds)

    def p_value(self) -> Floats:
        """The two-sided p-value of the hypothesis that the true value is 0. It agrees with the interval."""
        from scipy.special import stdtr

        error, freedom = self._standard_error()
        lower, upper = self._centres()
        distance = np.maximum(lower, -upper)  # from 0 to the nearer centre; negative if it lies between them
        return 2 * stdtr(freedom, -np.where(distance > TIE, distance, 0) / np.maximum(error, TIE**2))

    def _centres(self) -> tuple[Floats, Floats]:
        """The value, and the value less its bias, in order.

        Choosing the best threshold flatters a score about as much as it flatters the resamples. That bias is itself
        uncertain, so an interval reaches out from both.
        """
        corrected = 2 * self.value - self.samples.mean(axis=-1)
        return np.minimum(self.value, corrected), np.maximum(self.value, corrected)

    def _standard_error(self) -> tuple[Floats, Floats]:
        """Of the proteins and the seeds together, with its degrees of freedom."""
        # Resamples of n families vary by (n - 1) / n too little. Those of one family say nothing, so assume the worst.
        spare = np.asarray(self.families) - 1
        measured = ratio(self.samples.var(axis=-1, ddof=1) * self.families, spare)
        unknown = np.maximum(np.square(self.value), 1)
        of_proteins = np.where(spare > TIE, measured, unknown), spare.clip(1, self.samples.shape[-1] - 1)
        variance, freedom = _added(of_proteins, (self.seed_variance, self.seed_freedom))
        return np.sqrt(variance), freedom


def _added(*variances: tuple[float | Floats, float | Floats]) -> tuple[Floats, Floats]:
    """The sum of variances that each have their degrees of freedom, with its own by Welch and Satterthwaite."""
    total = np.asarray(sum(variance for variance, _ in variances))
    freedom = ratio(total**2, sum(variance**2 / freedom for variance, freedom in variances))
    return total, np.maximum(freedom, 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which bounds the chance of any false finding among several comparisons."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return list(map(float, corrected))
