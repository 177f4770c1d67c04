"""Tables that need no parsing: Parquet files, DataFrames and Arrow tables."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import text_array
from cafabench.datasets.readers.columns import Column
from cafabench.datasets.readers.detection import SAMPLE_ROWS
from cafabench.datasets.readers.layout import Layout, RowError, Top
from cafabench.runtime.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_BATCH_CELLS = 3 << 19
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0")


@dataclass(frozen=True)
class Frame:
    """A table with typed columns."""

    top: Top
    batches: Callable[[Sequence[int]], Iterable[pa.RecordBatch]]  # of the columns at some positions


def parquet_frame(path: Path) -> Frame:
    from pyarrow.parquet import ParquetFile

    with explained(str(path)):
        file = ParquetFile(path)
        # pandas stores an index last, and it belongs first.
        names = sorted(file.schema_arrow.names, key=lambda name: not _UNNAMED_INDEX.fullmatch(name))
        sample = next(file.iter_batches(_sample_rows(len(names))), file.schema_arrow.empty_table()).select(names)

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        wanted = [names[position] for position in positions]
        return (batch.select(wanted) for batch in file.iter_batches(_batch_rows(len(wanted)), columns=wanted))

    return Frame(_top(str(path), names, sample.columns), batches)


def memory_frame(source: pd.DataFrame | pd.Series | pa.Table, name: str) -> Frame:
    """Of a DataFrame, a Series, or whatever Arrow makes a table of. An index that holds ids counts as columns."""
    with explained(name):
        if hasattr(source, "iloc"):
            names, columns = _pandas_columns(source)
        else:
            table = pa.table(source)
            names, columns = table.column_names, table.columns
        step = max(1, len(columns[0]) // _sample_rows(len(names))) if columns else 1
        top = _top(name, names, [_as_arrow(column[::step]) for column in columns])

    def batches(positions: Sequence[int]) -> list[pa.RecordBatch]:
        table = pa.table([_as_arrow(columns[position]) for position in positions], names=list(map(str, positions)))
        return table.to_batches(_batch_rows(len(positions)))

    return Frame(top, batches)


def converted_frame(blocks: Iterator[pa.Table], name: str) -> Frame:
    """Of the blocks that were made from a file that is no table."""
    first = next(blocks, None)
    if first is None:
        raise InputError(f"{name} has no terms. Check the step that wrote it.")

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        return (batch for block in chain([first], blocks) for batch in block.select(positions).to_batches())

    return Frame(Top(name, first.column_names, []), batches)


def positions_to_read(layout: Layout) -> list[int]:
    """Those of the roles, then those of the text that must hold nothing unexpected."""
    top = layout.top
    others = (position for position in range(top.width) if layout.unexpected and position not in layout.column_at)
    return [*layout.column_at, *(position for position in others if not top.holds_numbers(position))]


def checked_block(batch: pa.RecordBatch, positions: Sequence[int], layout: Layout) -> pa.Table:
    """A block like those that are parsed from text."""
    fields = {}
    for position, values in zip(positions, batch.columns, strict=True):
        if column := layout.column_at.get(position):
            fields[position] = _as_numbers(values, column) if column.bounds else _as_text(values, column)
        else:
            layout.refuse_unexpected(position, _as_text(values, Column("unread")).cast(pa.string()))
    return layout.assemble(fields)


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, TypeError, ValueError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {name} as a table: {error}") from None


def _sample_rows(width: int) -> int:
    return max(5, min(SAMPLE_ROWS, 20_000 // max(1, width)))


def _batch_rows(width: int) -> int:
    return max(1024, _BATCH_CELLS // width)


def _top(name: str, names: Sequence[object], sample: Sequence[pa.Array]) -> Top:
    headings = ["" if _UNNAMED_INDEX.fullmatch(str(heading)) else str(heading) for heading in names]
    rows = zip(*(column.to_pylist() for column in sample), strict=True)
    return Top(name, headings, [["" if cell is None else str(cell) for cell in row] for row in rows])


def _pandas_columns(source: pd.DataFrame | pd.Series) -> tuple[list[object], list[pd.Series]]:
    frame = source.to_frame("value" if source.name is None else source.name) if source.ndim == 1 else source
    names = list(frame.columns.get_level_values(-1))
    columns = [column for _, column in frame.items()]
    for level in reversed(range(frame.index.nlevels)):
        index = frame.index.get_level_values(level)
        if index.name not in names and (index.name is not None or index.dtype.kind not in "iu"):
            names.insert(0, index.name or "")
            columns.insert(0, index.to_series())
    return names, columns


def _as_arrow(column: pd.Series | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if isinstance(column, pa.ChunkedArray):
        return column
    try:
        return pa.array(column)
    except pa.ArrowException:  # objects of several types
        return pa.array(column.map(str, na_action="ignore"))


def _as_numbers(values: pa.Array, column: Column) -> pa.Array:
    try:
        return values.cast(pa.float64(), safe=False)
    except pa.ArrowException:
        written = ["" if cell is None else str(cell) for cell in values.to_pylist()]
    numbers = list(map(column.value, written))
    if None in numbers:
        row = numbers.index(None)
        raise RowError(row, f"the {column.name} {written[row][:40]!r} is not a number. Correct or remove the row.")
    return pa.array(numbers, pa.float64())


def _as_text(values: pa.Array, column: Column) -> pa.Array:
    """Text without padding. A missing value is empty, and a list has its items joined."""
    if pa.types.is_dictionary(values.type) and not values.null_count:
        texts = _as_text(values.dictionary, Column(column.name))
        return pa.DictionaryArray.from_arrays(values.indices.cast(pa.int32()), texts, safe=False)
    if pa.types.is_nested(values.type):
        return text_array("" if cell is None else str(cell) for cell in values.to_pylist())
    texts = values.cast(pa.string())
    texts = texts.fill_null("") if texts.null_count else texts
    if column.repeats:
        return _as_text(texts.dictionary_encode(), column)
    return texts if column.name == "term" else pc.utf8_trim_whitespace(texts)  # terms are picked out of their cells
