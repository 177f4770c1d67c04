"""From the measures of one benchmark to its row of scores."""

from typing import cast

import numpy as np

from cafabench.datasets.readers.account import Account
from cafabench.metrics.curves import best
from cafabench.metrics.measures import Observed
from cafabench.metrics.table import METRICS, Metric, ScoreRow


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
    row |= {
        "rows_left_out": account.rows_left_out,
        "left_out": account.reasons,
        "protocol": protocol.name,
        "split": split,
    }
    return cast(ScoreRow, row)


def value_of(metric: Metric, measures: Observed) -> float | None:
    """A metric's value, or None where it is undefined."""
    if metric.weighted and not measures.benchmark.weighted:
        return None
    value = float(metric.compute(measures))
    return None if np.isnan(value) else value
