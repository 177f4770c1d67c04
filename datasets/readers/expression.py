"""Expression matrices, and the pairs of genes that are expressed most alike."""

from collections.abc import Sequence
from itertools import islice, zip_longest

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.errors import InputError
from cafabench.datasets.readers.columns import PROTEIN
from cafabench.datasets.readers.layout import best_delimiter, holds_no_data, number, split
from cafabench.datasets.readers.pairs import Pairs
from cafabench.datasets.readers.text import FilePath, Text, open_text

TOP_PAIRS = 30_000
MAX_GENES = 200_000
_MISSING = {"", "NA", "N/A", "#N/A", "NAN", "NULL"}


def read_expression(path: FilePath) -> tuple[list[str], Floats]:
    """Genes by conditions. Missing values become NaN, and columns of text other than the id are passed over."""
    genes: list[str] = []
    rows: list[Floats] = []
    with open_text(path) as text:
        delimiter, start, gene, conditions = _shape(text)
        for at, line in text.lines():
            if at <= start or holds_no_data(line):
                continue
            fields = split(line, delimiter)
            if len(fields) <= max(gene, conditions[-1]):
                raise text.error(at, f"this row has only {len(fields)} fields. Write NA for each missing value.")
            if len(rows) == MAX_GENES:
                raise text.error(at, f"more than {MAX_GENES:,} genes. Put genes in rows and conditions in columns.")
            values = [_value(fields[column]) for column in conditions]
            if None in values:
                odd = fields[conditions[values.index(None)]][:40]
                raise text.error(at, f"{odd!r} is not a number. Write NA if it is missing.")
            genes.append(fields[gene])
            rows.append(np.array(values))
    return genes, np.array(rows)


def _value(field: str) -> float | None:
    return np.nan if field.upper() in _MISSING else number(field)


def _shape(text: Text) -> tuple[str, int, int, list[int]]:
    """The delimiter, the number of lines before the data, the id's column and the conditions' columns."""
    lines = {at: line for at, line in enumerate(text.head) if not holds_no_data(line)}
    delimiter = best_delimiter(list(lines.values())[-20:])
    rows = {at: split(line, delimiter) for at, line in lines.items()}
    sample = list(zip_longest(*rows.values(), fillvalue=""))
    numeric = [at for at, fields in enumerate(sample) if _holds_numbers(fields)]
    header = next(
        (at for at, row in islice(rows.items(), 20) if len(row) == len(sample) and PROTEIN.headed(row) is not None),
        None,
    )
    named = None if header is None else PROTEIN.headed(rows[header])
    gene = (
        named
        if named is not None
        else next((at for at, fields in enumerate(sample) if at not in numeric and any(fields)), 0)
    )
    conditions = [at for at in numeric if at != gene]
    for at, row in rows.items():
        measured = any(number(row[column]) is not None for column in conditions if column < len(row))
        if (measured and any(row[gene : gene + 1])) if header is None else (conditions and at > header):
            return delimiter, at, gene, conditions
    raise InputError(f"{text.name} has no row of a gene and its values. Is it the right file?")


def _holds_numbers(fields: Sequence[str]) -> bool:
    """A column that is all NA holds numbers; one that is all empty comes from a trailing delimiter."""
    present = [field for field in fields if field.upper() not in _MISSING]
    return any(fields) and 3 * sum(number(field) is not None for field in present) >= len(present)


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
