"""The scores that a leaderboard shows."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from cafabench.datasets.arrays import Floats
from cafabench.datasets.readers.account import Account
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import Curve, best
from cafabench.metrics.measures import Observed
from cafabench.metrics.protocols import Protocol
from cafabench.metrics.rows import Rows
from cafabench.metrics.sweep import Sweep
from cafabench.metrics.table import METRICS, Metric, ScoreRow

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
    benchmark: Benchmark,
    predicted: Rows,
    swept: Sweep,
    auc: bool = True,
    jobs: int | None = None,
    split: str | None = None,
) -> ScoreRow:
    return score_row(Observed(benchmark, predicted, swept, jobs), auc, split)


def score_row(
    measures: Observed, auc: bool = True, split: str | None = None, account: Account | None = None
) -> ScoreRow:
    """Every metric of the table, and the point of the curve at which Fmax is reached."""
    benchmark, protocol = measures.benchmark, measures.benchmark.protocol
    precision, recall, f = measures.plain.averaged(protocol.average)
    peak = best(f)
    row: dict[str, object] = {
        "aspect": benchmark.aspect,
        "subset": benchmark.subset,
        "n": benchmark.size,
        "fmax": float(f.max()),
        "threshold": float(measures.swept.thresholds[peak]) if measures.plain.covered[peak] else None,
        "precision": float(precision[peak]),
        "recall": float(recall[peak]),
    }
    row |= {metric.name: value_of(metric, measures) for metric in METRICS.values() if auc or not metric.area}
    if protocol.pooled:
        row["best_product"] = float((precision * recall).max())
    account = account or Account()
    row |= {"rows_left_out": account.rows_left_out, "left_out": account.reasons, "protocol": protocol.name, "split": split}
    return cast(ScoreRow, row)


def value_of(metric: Metric, measures: Observed) -> float | None:
    """A metric's value, or None where it is undefined."""
    if metric.weighted and not measures.benchmark.weighted:
        return None
    value = float(metric.compute(measures))
    return None if np.isnan(value) else value
