"""A method's two curves, as the figures and the page draw them."""

from dataclasses import dataclass

import numpy as np

from cafabench.datasets.arrays import Floats
from cafabench.leaderboard.records import CURVE, Cell, Result


@dataclass(frozen=True)
class Line:
    x: Floats
    y: Floats
    mark: tuple[float, float]  # the best point


def precision_against_recall(result: Result, cell: Cell) -> Line | None:
    """Marked at Fmax. A row without stored curves has that mark alone."""
    values = result.assessment.values.get(cell, {})
    recall, precision = values.get("recall"), values.get("precision")
    if recall is None or precision is None:
        return None
    curve = _curve(result, cell)
    return Line(curve["recall"], curve["precision"], (recall, precision))


def misinformation_against_uncertainty(result: Result, cell: Cell) -> Line | None:
    """Marked at the point nearest to the origin, whose distance is Smin."""
    curve = _curve(result, cell)
    if not len(curve["ru"]):
        return None
    nearest = np.hypot(curve["ru"], curve["mi"]).argmin()
    return Line(curve["ru"], curve["mi"], (float(curve["ru"][nearest]), float(curve["mi"][nearest])))


def _curve(result: Result, cell: Cell) -> dict[str, Floats]:
    """Each measure at the thresholds that some prediction passes."""
    curve = result.assessment.curves.get(cell, np.empty((len(CURVE), 0)))
    return dict(zip(CURVE, curve[:, ~np.isnan(curve[0])], strict=True))
