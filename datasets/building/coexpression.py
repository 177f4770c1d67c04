"""The pairs of genes that are expressed most alike."""

from collections.abc import Sequence

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.readers.pairs import Pairs

TOP_PAIRS = 30_000
MAX_GENES = 200_000


def coexpressed(genes: Sequence[str], values: Floats, top: int = TOP_PAIRS) -> Pairs:
    first, second = most_correlated(values, top)
    return Pairs([[genes[row] for row in first]], [[genes[row] for row in second]])


def most_correlated(values: Floats, top: int) -> tuple[Ints, Ints]:
    """The `top` pairs of rows by Pearson correlation, over the conditions measured in both.

    A pair must share half of the conditions, and three at least: any two points lie on a line.
    """
    present = np.isfinite(values).astype(float)
    centred = np.where(present, values, 0.0)
    centred = (centred - centred.sum(1, keepdims=True) / np.maximum(present.sum(1, keepdims=True), 1)) * present
    squares = centred**2
    size, least = len(values), max(3, values.shape[1] / 2)
    best, where = np.empty(0), np.empty(0, np.int64)
    step = max(1, 2_000_000 // size)
    for start in range(0, size, step):
        rows, rest = slice(start, start + step), slice(start, None)
        products = centred[rows] @ centred[rest].T
        with np.errstate(divide="ignore", invalid="ignore"):
            if present.all():
                shared, spread_a, spread_b = values.shape[1], squares[rows].sum(1)[:, None], squares[rest].sum(1)
            else:
                shared = present[rows] @ present[rest].T
                sum_a, sum_b = centred[rows] @ present[rest].T, present[rows] @ centred[rest].T
                products -= sum_a * sum_b / shared
                spread_a = squares[rows] @ present[rest].T - sum_a**2 / shared
                spread_b = present[rows] @ squares[rest].T - sum_b**2 / shared
            # Rounding makes ties, and so the choice of pairs, the same on every processor.
            correlation = np.round(products / np.sqrt(spread_a * spread_b), 9)
        usable = (shared >= least) & (spread_a > 1e-12) & (spread_b > 1e-12)
        a, b = np.nonzero(np.triu(usable & (correlation >= (best[-1] if len(best) == top else -1)), 1))
        best, where = np.append(best, correlation[a, b]), np.append(where, (a + start) * size + b + start)
        order = np.lexsort((where, -best))[:top]
        best, where = best[order], where[order]
    return where // size, where % size
