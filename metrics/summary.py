"""The scores that a leaderboard shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cafabench.datasets.arrays import Floats
from cafabench.metrics.areas import areas
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import Curve, best
from cafabench.metrics.protocols import Protocol
from cafabench.metrics.rows import Rows
from cafabench.metrics.sweep import Sweep

CURVE_METRICS = ("fmax", "fmax_micro", "wfmax", "wfmax_micro", "smin")


def is_weighted(metric: str) -> bool:
    return metric in ("wfmax", "wfmax_micro", "smin")


def optimum(metric: str, curves: Sequence[Curve], protocol: Protocol) -> Floats:
    """A metric's best value over the thresholds, from the plain curve and, if it needs that, the weighted one."""
    curve = curves[is_weighted(metric)]
    if metric != "smin":
        return np.asarray(curve.averaged("micro" if metric.endswith("micro") else protocol.average)[2].max(axis=-1))
    if not protocol.cafaeval and protocol.step != "exact":
        return np.asarray(curve.s.min(axis=-1))
    covered = curves[0].covered > 0  # a threshold that no scored term passes is dropped
    return np.asarray(np.where(covered | ~covered.any(axis=-1, keepdims=True), curve.s, np.inf).min(axis=-1))


def summary(
    benchmark: Benchmark, predicted: Rows, swept: Sweep, auc: bool = True, jobs: int | None = None
) -> dict[str, Any]:
    """Precision and recall are those at Fmax's threshold. What is undefined is None."""
    protocol = benchmark.protocol
    plain, weighted = Curve.of(benchmark, swept.sums), Curve.of(benchmark, swept.sums, weighted=True)
    precision, recall, f = plain.averaged(protocol.average)
    at = best(f)
    scores: dict[str, Any] = {
        "aspect": benchmark.aspect,
        "subset": benchmark.subset,
        "n": benchmark.size,
        "fmax": float(f.max()),
        "threshold": float(swept.thresholds[at]) if plain.covered[at] else None,
        "precision": float(precision[at]),
        "recall": float(recall[at]),
        "coverage": float(plain.covered[0] if protocol.cafaeval else swept.reached) / benchmark.size,
    }
    if auc:
        found = areas(benchmark, predicted, swept.true_scores, jobs=jobs)
        scores |= {"aupr": found.aupr, "auc": found.auc}
    for metric in CURVE_METRICS[1:]:
        defined = benchmark.weighted or not is_weighted(metric)
        scores[metric] = float(optimum(metric, (plain, weighted), protocol)) if defined else None
    if protocol.pooled:
        scores["best_product"] = float((precision * recall).max())
    return scores
