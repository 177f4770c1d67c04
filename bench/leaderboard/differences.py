"""Paired differences between methods, and what they allow one to say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cafabench.metrics.inference import LEVEL, Estimate, holm
from cafabench.metrics.table import Metric

Verdict = Literal["better", "worse", "no clear gap"]


@dataclass(frozen=True)
class Difference:
    """One method's score minus another's, on the same resamples."""

    difference: float
    low: float  # the ends of its 95% interval
    high: float
    p: float
    p_corrected: float  # by Holm's method, for all the differences that were tested with it
    verdict: Verdict  # about the first method, after that correction


def tested(gaps: Estimate, metric: Metric) -> list[Difference]:
    """Test a stack of paired differences as one family."""
    values, p_values = np.atleast_1d(gaps.value).tolist(), np.atleast_1d(gaps.p_value()).tolist()
    lows, highs = (np.atleast_1d(end).tolist() for end in gaps.interval())
    return [
        Difference(value, low, high, p, corrected, _verdict(value, corrected, metric))
        for value, low, high, p, corrected in zip(values, lows, highs, p_values, holm(p_values), strict=True)
    ]


def against_each(
    estimates: Mapping[str, Estimate], references: Sequence[str], metric: Metric
) -> dict[str, dict[str, Difference]]:
    """For each reference, the family of all the other estimates minus it."""
    if not references:
        return {}
    labels, stacked = list(estimates), Estimate.stack(estimates.values())
    families = {}
    for reference in references:
        position = labels.index(reference)
        others = Estimate(*(np.delete(part, position, axis=0) for part in vars(stacked).values()))
        differences = tested(others - estimates[reference], metric)
        families[reference] = dict(zip(labels[:position] + labels[position + 1 :], differences, strict=True))
    return families


def _verdict(difference: float, p_corrected: float, metric: Metric) -> Verdict:
    if p_corrected >= 1 - LEVEL:
        return "no clear gap"
    return "better" if (difference > 0) == metric.higher_is_better else "worse"
