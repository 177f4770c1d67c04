"""A row of numbers for each id: genes' expression, or proteins' embeddings."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, to_numpy
from cafabench.datasets.readers.columns import PROTEIN
from cafabench.datasets.readers.detection import best_delimiter, first_lines
from cafabench.datasets.readers.layout import MISSING, Column, Layout, number, split
from cafabench.datasets.readers.tables import stream_text
from cafabench.datasets.readers.text import FilePath, Text, open_text
from cafabench.runtime.errors import InputError

MAX_ROWS = 2_000_000
_SAMPLE = 200


def read_vectors(path: FilePath, most: int = MAX_ROWS) -> tuple[list[str], Floats]:
    """Missing values become NaN, and columns of text other than the id are passed over."""

    def arrays(block: pa.Table) -> tuple[list[str], Floats]:
        return block.column(0).to_pylist(), np.column_stack(list(map(to_numpy, block.columns[1:])))

    ids, parts = [], []
    with open_text(path) as text:
        for names, values in stream_text(text, _layout(text), arrays):
            ids += names
            parts.append(values)
            if len(ids) > most:
                raise InputError(f"{text.name} has more than {most:,} rows. It needs one for each gene or protein.")
    return ids, np.concatenate(parts)


def _layout(text: Text) -> Layout:
    lines = dict(first_lines(text, _SAMPLE))
    delimiter = best_delimiter(list(lines.values())[-20:])
    rows = {at: split(line, delimiter) for at, line in lines.items()}
    sample = list(zip_longest(*rows.values(), fillvalue=""))
    numeric = [at for at, fields in enumerate(sample) if _holds_numbers(fields)]
    named = ((at, PROTEIN.headed(row)) for at, row in list(rows.items())[:20] if len(row) == len(sample))
    header, name = next(((at, place) for at, place in named if place is not None), (None, None))
    if name is None:
        name = min((at for at, fields in enumerate(sample) if any(fields)), key=set(numeric).__contains__, default=0)
    values = [at for at in numeric if at != name]
    for at, row in rows.items():
        measured = any(number(row[column]) is not None for column in values if column < len(row))
        if (measured and any(row[name : name + 1])) if header is None else (values and at > header):
            columns = [Column("id"), *[Column("value", bounds=(-1e300, 1e300), optional=True)] * len(values)]
            headings = [""] * len(sample) if header is None else rows[header]
            return Layout(columns, [name, *values], delimiter, at, headings)
    raise InputError(f"{text.name} has no row of an id and its values. Is it the right file?")


def _holds_numbers(fields: Sequence[str]) -> bool:
    """A column that is all NA holds numbers; one that is all empty comes from a trailing delimiter."""
    present = [field for field in fields if field.upper() not in MISSING]
    return any(fields) and 3 * sum(number(field) is not None for field in present) >= len(present)
