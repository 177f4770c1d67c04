"""A row of numbers for each id: genes' expression, or proteins' embeddings."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, contiguous, to_numpy
from cafabench.datasets.readers.columns import PROTEIN, Column
from cafabench.datasets.readers.layout import Layout, Places, Schema, Top
from cafabench.datasets.readers.memory import most_in_memory
from cafabench.datasets.readers.roles import by_heading, free
from cafabench.datasets.readers.source import TableSource, name_of
from cafabench.datasets.readers.tables import stream_table
from cafabench.runtime.errors import InputError

MAX_ROWS = 2_000_000
BYTES_PER_VALUE = 30

_ID = replace(PROTEIN, vague_headings=f"{PROTEIN.vague_headings} orf yorf", repeats=False)
_VALUES = Column("value", bounds=(-1e300, 1e300), optional=True, blank=True, several=True)


def read_vectors(source: TableSource, most: int = MAX_ROWS) -> tuple[list[str], Floats]:
    """The ids, and a row for each. Missing values become NaN, and columns of text other than the id are passed over."""

    def arrays(block: pa.Table, _: Layout) -> tuple[list[str], Floats]:
        values = contiguous(block["value"])
        return block["protein"].to_pylist(), to_numpy(values.flatten()).reshape(len(block), values.type.list_size)

    schema = Schema("the vectors", [_ID, _VALUES], arrange=_arrange)
    name = name_of(source, schema.name)
    ids: list[str] = []
    parts = []
    for names, values in stream_table(source, schema, arrays):
        ids += names
        parts.append(values)
        if len(ids) > most:
            raise InputError(f"{name} has more than {most:,} rows. It needs one for each gene or protein.")
        if len(ids) * values.shape[1] > (fitting := most_in_memory(BYTES_PER_VALUE)):
            raise InputError(
                f"{name} has more than {fitting:,} values, the limit for this much memory. Drop some rows."
            )
    return ids, np.concatenate(parts)


def _arrange(top: Top, schema: Schema, chosen: Places) -> Layout:
    """The id is the column so headed, or else the first that holds text. Every other column of numbers is a value."""
    filled = [position for position in free(top, chosen) if any(row[position] for row in top.rows if row[position:])]
    numeric = [position for position in filled if top.holds_numbers(position) or not top.values(position)]
    first_text = sorted(filled, key=set(numeric).__contains__)[:1]
    ids = chosen.get(_ID) or by_heading(top, schema, _ID, chosen) or first_text
    values = chosen.get(_VALUES) or [position for position in numeric if position not in ids]
    if not (ids and values):
        raise InputError(f"{top.name} has no row of an id and its values. Is it the right file?")
    return Layout(top, {_ID: ids, _VALUES: values})
