"""The bootstrap: every metric again, on benchmarks drawn from the families of proteins.

One draw serves every method, aspect, subset and fold, so samples can be subtracted and averaged. Each resample chooses
its threshold anew. `inference.py` turns samples into intervals and tests.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import ThreadpoolController

from cafabench.datasets.arrays import Floats, Ints
from cafabench.metrics.contributions import Contributions, Resampled
from cafabench.metrics.curves import PLAIN
from cafabench.metrics.inference import Estimate
from cafabench.metrics.measures import Observed
from cafabench.metrics.summary import value_of
from cafabench.metrics.table import metric_named
from cafabench.runtime.cache import digest
from cafabench.runtime.errors import InputError
from cafabench.runtime.threads import in_order

if TYPE_CHECKING:
    from cafabench.datasets.split import Split

MIN_RESAMPLES = 100  # fewer cannot measure the spread
MAX_RESAMPLES = 1_000_000
_BATCH = 250  # part of how the draws are made: another size gives other resamples


@dataclass(frozen=True, eq=False)
class Resampling:
    """Which families each resample draws. That depends on the seed and the families alone, on any machine."""

    family_of: Ints  # for each protein, from 0 up; -1 for one that is never scored
    families: int
    count: int  # of resamples; a larger count begins with the same ones
    seed: int
    key: str  # samples can be paired if their keys are equal

    @classmethod
    def of(cls, families: Ints, count: int, seed: int = 0, scored: Ints | None = None) -> Resampling:
        """Draw from the `families` of the proteins at `scored`, or of all. A count below `MIN_RESAMPLES` is raised."""
        if not 1 <= count <= MAX_RESAMPLES:
            raise InputError(f"The number of resamples must lie between 1 and {MAX_RESAMPLES:,}.")
        scored = np.arange(len(families)) if scored is None else scored
        family_of = np.full(len(families), -1, "<i8")
        distinct, family_of[scored] = np.unique(families[scored], return_inverse=True)
        key = digest(seed, _BATCH, hashlib.sha256(family_of.tobytes()).hexdigest())
        return cls(family_of, len(distinct), max(count, MIN_RESAMPLES), seed, key)

    @classmethod
    def of_split(cls, split: Split, count: int, seed: int = 0) -> Resampling:
        """Draw from the families of all folds' targets. Without families, each protein is its own."""
        families = np.arange(len(split.proteins)) if split.families is None else split.families
        return cls.of(families, count, seed, split.target_rows())

    def for_proteins(self, rows: Ints) -> Resampling:
        """The same draws, for an evaluator whose proteins are those at `rows`."""
        return replace(self, family_of=self.family_of[rows])

    def effective_families(self, members: Ints, weights: Floats) -> float:
        """How many families of equal size would tell as much as those of `members`, by Kish's formula."""
        sizes = np.bincount(self.family_of[members], weights)
        return float(sizes.sum() ** 2 / np.square(sizes).sum())

    def times_drawn(self, members: Ints, first: int) -> Floats:
        """Resamples by `members`, for the batch that begins at resample `first`."""
        times = _draw_batch(self.seed, self.families, first)[: self.count - first, self.family_of[members]]
        times[~times.any(axis=1)] = 1  # a draw can miss the whole of a tiny benchmark, which then stays as it is
        return times.astype(float)


@lru_cache(maxsize=40)
def _draw_batch(seed: int, families: int, first: int) -> Ints:
    """How often each family is drawn. NumPy promises that the stream of a `RandomState` will never change."""
    random = np.random.RandomState([seed, first])
    draws = (random.randint(families, size=families, dtype=np.int32) for _ in range(_BATCH))
    return np.array([np.bincount(drawn, minlength=families).astype(np.uint8) for drawn in draws])


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def estimates(observed: Observed, metrics: Iterable[str], resampling: Resampling) -> dict[str, Estimate]:
    """The value and the samples of each of `metrics` that is defined."""
    values = {metric: value_of(metric, observed) for metric in map(metric_named, metrics)}
    defined = {metric: value for metric, value in values.items() if value is not None}
    contributions, members = Contributions(observed), observed.benchmark.members
    families = resampling.effective_families(members, contributions.weights[:, PLAIN])

    def computed(times: Floats) -> list[Floats]:
        measures = Resampled(contributions, times)
        return [metric.compute(measures) for metric in defined]

    with _thread_pools().limit(limits=1, user_api="blas"):  # the batches have threads of their own
        # Resamples may use fewer thresholds than the score. This shows what that costs, so it can be given back.
        undrawn = computed(np.ones((1, len(members))))
        firsts = range(0, resampling.count, _BATCH)
        batches = list(in_order(lambda first: computed(resampling.times_drawn(members, first)), firsts, observed.jobs))
    return {
        metric.name: Estimate(value, np.concatenate(samples) + (value - coarse), families=families)
        for (metric, value), coarse, *samples in zip(defined.items(), undrawn, *batches, strict=True)
    }
