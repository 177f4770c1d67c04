"""Expression matrices, and the pairs of genes that are expressed most alike."""

from collections.abc import Sequence

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.errors import InputError
from cafabench.datasets.readers.layout import best_delimiter, holds_no_data, number, split
from cafabench.datasets.readers.pairs import Pairs
from cafabench.datasets.readers.text import FilePath, open_text

TOP_PAIRS = 30_000
MAX_GENES = 200_000
_MISSING = {"", "NA", "N/A", "#N/A", "NAN", "NULL"}


def read_expression(path: FilePath) -> tuple[list[str], Floats]:
    """Genes by conditions, with the gene's id first in each row. Missing values become NaN."""
    genes: list[str] = []
    rows: list[Floats] = []
    with open_text(path) as text:
        delimiter = best_delimiter([line for line in text.head if not holds_no_data(line)][-20:])
        for at, line in text.lines():
            if holds_no_data(line):
                continue
            gene, *fields = split(line, delimiter)
            values = [np.nan if field.upper() in _MISSING else number(field) for field in fields]
            if not rows and (None in values or not gene or np.isnan(np.array(values, float)).all()):
                continue  # a title or the header
            if None in values:
                raise text.error(at, f"{fields[values.index(None)][:40]!r} is not a number. Write NA if it is missing.")
            if rows and len(values) != len(rows[0]):
                raise text.error(at, f"{len(values)} values where other rows have {len(rows[0])}. Complete the row.")
            if len(rows) == MAX_GENES:
                raise text.error(at, f"more than {MAX_GENES:,} genes. Put genes in rows and conditions in columns.")
            genes.append(gene)
            rows.append(np.array(values, float))
    if not rows:
        raise InputError(f"{text.name} has no row of a gene and its values. Keep one id column, then only numbers.")
    return genes, np.array(rows)


def coexpressed(genes: Sequence[str], values: Floats, top: int = TOP_PAIRS) -> Pairs:
    first, second = most_correlated(values, top)
    return Pairs([[genes[at] for at in first]], [[genes[at] for at in second]])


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
