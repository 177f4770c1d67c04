"""The table of metrics. Score rows, tables, the page, checks and statistics all derive from it.

To add a metric, add a record to `METRICS` and its column to `ScoreRow`. The record's `compute` serves both the score
and its resamples: it gets the `Measures` of one benchmark, or those of many resamples stacked along a first axis.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NotRequired, TypedDict, cast

from cafabench.runtime.errors import InputError

if TYPE_CHECKING:
    from cafabench.datasets.arrays import Floats
    from cafabench.metrics.measures import Measures


@dataclass(frozen=True)
class Metric:
    """All that is known about one metric."""

    name: str  # its column in a score row
    label: str  # its heading in a table
    description: str  # one sentence, for a reader who has only the results
    compute: Callable[[Measures], Floats]
    higher_is_better: bool = True
    bounds: tuple[float, float] = (0.0, 1.0)
    weighted: bool = False  # it needs term weights, and is None without them
    area: bool = False  # it needs a second pass over the predictions, which `auc=False` skips
    main: bool = True  # tables show it even when it is not the protocol's headline

    def of(self, row: Mapping[str, object]) -> float | None:
        """This metric's value in a score row, or None if the row lacks it."""
        return cast("float | None", row.get(self.name))

    def rank_key(self, value: float | None) -> float:
        """Sorting by this puts the best value first, and a missing one last."""
        if value is None:
            return math.inf
        return -value if self.higher_is_better else value


METRICS = {
    metric.name: metric
    for metric in (
        Metric(
            "fmax",
            "Fmax",
            "The best harmonic mean of precision and recall over all thresholds.",
            lambda measures: measures.fmax(measures.plain),
        ),
        Metric(
            "wfmax",
            "wFmax",
            "Fmax with each term weighted by its information accretion, so that specific terms count for more.",
            lambda measures: measures.fmax(measures.weighted),
            weighted=True,
        ),
        Metric(
            "smin",
            "Smin",
            "The least distance from the truth over all thresholds, in bits missed and bits wrongly predicted.",
            lambda measures: measures.smin(measures.weighted),
            higher_is_better=False,
            bounds=(0.0, math.inf),
            weighted=True,
        ),
        Metric(
            "aupr",
            "AUPR",
            "The area under the precision-recall curve of all pairs of a protein and a term.",
            lambda measures: measures.ranking.average_precision,
            area=True,
        ),
        Metric(
            "auc",
            "AUC",
            "The area under the ROC curve, averaged over terms that are true of ten or more proteins; 0.5 is chance.",
            lambda measures: measures.mean_term_auc,
            area=True,
        ),
        Metric(
            "coverage",
            "Coverage",
            "The share of proteins for which the method predicts anything.",
            lambda measures: measures.coverage,
        ),
        Metric(
            "fmax_micro",
            "micro Fmax",
            "Fmax from counts summed over proteins, so that proteins with many terms count for more.",
            lambda measures: measures.fmax(measures.plain, "micro"),
            main=False,
        ),
        Metric(
            "wfmax_micro",
            "micro wFmax",
            "Fmax from information accretion summed over proteins, so that specific terms count for more.",
            lambda measures: measures.fmax(measures.weighted, "micro"),
            weighted=True,
            main=False,
        ),
        Metric(
            "waupr",
            "wAUPR",
            "AUPR with each pair weighted by its term's information accretion, so that specific terms count for more.",
            lambda measures: measures.weighted_ranking.average_precision,
            weighted=True,
            area=True,
            main=False,
        ),
    )
}


class ScoreRow(TypedDict):
    """One method's scores on one aspect and subset. What is undefined is None."""

    aspect: str
    subset: str
    n: int  # the number of benchmark proteins
    fmax: float
    threshold: float | None  # the lowest that reaches Fmax
    precision: float  # at that threshold
    recall: float
    wfmax: float | None
    smin: float | None
    aupr: NotRequired[float]  # areas are absent with `auc=False`
    auc: NotRequired[float | None]
    coverage: float
    fmax_micro: float
    wfmax_micro: float | None
    waupr: NotRequired[float | None]
    best_product: NotRequired[float]  # of precision and recall, which the SMISS paper reports
    rows_left_out: int  # of all the method's predictions, not of this aspect alone
    left_out: str  # why, in words; empty if there is nothing to say
    protocol: str
    split: str | None


def metric_named(name: str) -> Metric:
    """The metric whose column is `name`."""
    if name not in METRICS:
        raise InputError(f"There is no metric called {name!r}. Choose one of {', '.join(METRICS)}.")
    return METRICS[name]
