"""An assessment's resamples and curves as a few plain arrays, to be stored."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cafabench.leaderboard.records import Assessment, Cell
from cafabench.metrics.inference import Estimate

Arrays = dict[str, NDArray[np.generic]]


def packed(assessment: Assessment, integer: type[np.signedinteger]) -> Arrays:
    """Each resample is kept as its distance from the score, in as many equal steps as an `integer` has.

    Tests use only the mean and variance of a difference, so even one byte changes a standard error by under 1%,
    unless two methods agree on nearly every protein. It then errs towards a wider interval.
    """
    names = [(*cell, metric) for cell, metrics in assessment.estimates.items() for metric in metrics]
    estimates = [estimate for metrics in assessment.estimates.values() for estimate in metrics.values()]
    numbers, steps = [], []
    for estimate in estimates:
        distances = estimate.samples - estimate.value
        # Rounding the step makes packing an unpacked estimate give the very same bytes.
        step = float(np.float32(np.abs(distances).max() / np.iinfo(integer).max))
        numbers.append((estimate.value, step, estimate.seed_variance, estimate.seed_freedom, estimate.families))
        steps.append(np.rint(distances / (step or 1)))
    return {
        "estimates": np.array(names, str),
        "numbers": np.array(numbers, float),
        "steps": np.array(steps, integer),
        "curve_cells": np.array(list(assessment.curves), str),
        "curves": np.array(list(assessment.curves.values()), np.float16),
    }


def unpacked(assessment: Assessment, arrays: Arrays) -> Assessment:
    """`assessment` with the resamples and curves that `packed` gave."""
    estimates: dict[Cell, dict[str, Estimate]] = {}
    stored = zip(arrays["estimates"].tolist(), arrays["numbers"].tolist(), arrays["steps"], strict=True)
    for (*cell, metric), (value, step, *rest), steps in stored:
        estimates.setdefault(Cell(*cell), {})[metric] = Estimate(value, value + step * steps, *rest)
    cells = (Cell(*cell) for cell in arrays["curve_cells"].tolist())
    return replace(
        assessment, estimates=estimates, curves=dict(zip(cells, arrays["curves"].astype(float), strict=True))
    )
