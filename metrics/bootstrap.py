"""Intervals and paired tests by resampling proteins.

Every method meets the same resamples, and its threshold is chosen anew in each.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import TIE, Curve
from cafabench.metrics.rows import Rows
from cafabench.metrics.summary import is_weighted, optimum
from cafabench.metrics.sweep import sweep
from cafabench.runtime.errors import InputError
from cafabench.runtime.threads import in_order

LEVEL = 0.95
MAX_RESAMPLES = 1_000_000
FINEST_STEP = 0.001  # a curve is kept for each protein, so finer thresholds are resampled at this step
_BATCH = 250


def resampled(
    benchmark: Benchmark,
    predicted: Rows,
    metrics: Sequence[str],
    resamples: int,
    seed: int = 0,
    places: tuple[Ints, int] | None = None,
    jobs: int | None = None,
) -> dict[str, Floats]:
    """Each metric in each resample.

    `places` gives the members' positions in a larger population to draw from, and its size. Folds that share one
    draw a protein equally often, so their mean is resampled as a whole.
    """
    if not 1 <= resamples <= MAX_RESAMPLES:
        raise InputError(f"The number of resamples must lie between 1 and {MAX_RESAMPLES:,}.")
    protocol, members = benchmark.protocol, benchmark.members
    columns, proteins = places or (np.arange(len(members)), len(members))
    step = FINEST_STEP if protocol.step == "exact" else max(protocol.step, FINEST_STEP)
    sums = sweep(
        benchmark, predicted, replace(protocol, step=step).thresholds(np.empty(0)), per_protein=True, jobs=jobs
    ).sums
    kinds = [np.ascontiguousarray(sums[:, :, kind]) for kind in range(1 + any(map(is_weighted, metrics)))]
    counts = benchmark.counts[members]
    worth = benchmark.true_worth[members] * counts

    def batch(start: int) -> list[Floats]:
        size = min(_BATCH, resamples - start)
        draws = np.random.RandomState([seed, start]).randint(proteins, size=(size, proteins))
        draws += proteins * np.arange(size)[:, None]
        times = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)[:, columns].astype(float)
        curves = [
            Curve(np.tensordot(times, sums, 1), times @ counts[:, [kind]], times @ worth[:, [kind]], protocol.norm)
            for kind, sums in enumerate(kinds)
        ]
        return [optimum(metric, curves, protocol) for metric in metrics]

    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        batches = list(in_order(batch, range(0, resamples, _BATCH), jobs))
    return {metric: np.concatenate([part[at] for part in batches]) for at, metric in enumerate(metrics)}


def centred(samples: Floats, estimate: float, metric: str) -> Floats:
    """Choosing the best threshold anew flatters every resample. This takes that bias out again."""
    return np.asarray(np.clip(samples - samples.mean() + estimate, 0, np.inf if metric == "smin" else 1))


def interval(samples: Floats) -> tuple[float, float]:
    low, high = np.quantile(samples, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(low), float(high)


def p_value(differences: Floats) -> float:
    """Two-sided: twice the share of resamples on the rarer side of zero, and never less than they can show."""
    rarer = min(np.count_nonzero(differences <= TIE), np.count_nonzero(differences >= -TIE))
    return float(min(1, 2 * (rarer + 1) / (len(differences) + 1)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which bounds the chance of any false finding among several comparisons."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return list(map(float, corrected))
