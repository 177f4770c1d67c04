"""How a table is laid out: what its top shows, and which of its fields play which role."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import contiguous, text_array, to_arrow, to_numpy
from cafabench.datasets.readers.columns import Column
from cafabench.datasets.readers.lines import is_missing, number

if TYPE_CHECKING:
    from cafabench.datasets.readers.formats import Format

Places = dict[Column, list[int]]
"""For each role, the positions of its fields in a row. None at all means that the table lacks it."""


class RowError(Exception):
    """A fault in one row of a block. The table reader adds the file and the line."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(row, cause)
        self.row = row
        self.cause = cause


@dataclass(frozen=True)
class Top:
    """A table's headings and some of its rows, as text. Every decision about its columns is made from these."""

    name: str  # for messages
    headings: list[str]  # empty if it has no header
    rows: list[list[str]]
    delimiter: str = "\t"
    start: int = 0  # lines before the data
    path: str | None = None  # as the user would type it; None for a table in memory

    @cached_property
    def width(self) -> int:
        return max(map(len, [self.headings, *self.rows]))

    def remedy(self, settings: str) -> str:
        """How the user can say which columns to read."""
        if self.path is None:
            return "keep only the columns to read, each under the name of its role"
        return f"name the columns, by heading or number, as in '{self.path}[{settings}]'"

    def heading(self, position: int) -> str:
        return self.headings[position] if position < len(self.headings) else ""

    def values(self, position: int) -> list[str]:
        """What a column holds, without the missing values."""
        return [row[position] for row in self.rows if position < len(row) and not is_missing(row[position])]

    def holds_numbers(self, position: int) -> bool:
        """A few other values among them are faults, to be reported by line."""
        values = self.values(position)
        return bool(values) and 3 * sum(number(value.rstrip("% ")) is not None for value in values) >= len(values)


@dataclass(frozen=True)
class Layout:
    """All that is needed to read a table's rows."""

    top: Top
    places: Places
    format: Format | None = None
    lists: bool = False  # a row lists any number of terms, so it may end early
    open_ended: Column | None = None  # takes all the fields from its position to the end of the row
    unexpected: str = ""  # a pattern that no field outside `places` may match, since it would be wrong to ignore it

    @cached_property
    def column_at(self) -> dict[int, Column]:
        return {position: column for column, positions in self.places.items() for position in positions}

    def assemble(self, fields: Mapping[int, pa.Array]) -> pa.Table:
        """A checked block with one column for each role, from the text or the 64-bit floats at each position."""
        block = {}
        for column, positions in self.places.items():
            if positions:
                arrays = [fields[position] for position in positions]
                block[column.name] = _numbers(column, arrays) if column.bounds else _text(column, arrays)
        return pa.Table.from_arrays(list(block.values()), list(block))

    def refuse_unexpected(self, position: int, values: pa.Array) -> None:
        """Check a column of text that plays no role."""
        if (matches := to_numpy(pc.match_substring_regex(values, self.unexpected))).any():
            row = int(matches.argmax())
            raise RowError(row, self.unexpected_fault(position, values[row].as_py()))

    def unexpected_fault(self, position: int, value: str) -> str:
        return (
            f"column {position + 1} holds {value[:40]!r}, unlike the rows above, and would be ignored. "
            f"Give all rows one layout, or {self.top.remedy('term=…')}."
        )


def _numbers(column: Column, arrays: list[pa.Array]) -> pa.Array:
    if column.several or arrays[0].null_count:
        batch = pa.RecordBatch.from_arrays(arrays, [""] * len(arrays))
        values = batch.to_tensor(null_to_nan=True).to_numpy().ravel() if len(batch) else np.empty(0)
    else:
        values = to_numpy(arrays[0])
    if (checked := column.within_bounds(values)) is None:
        wrong = column.first_out_of_bounds(values)
        raise RowError(wrong // len(arrays), column.out_of_bounds(values[wrong]))
    return pa.FixedSizeListArray.from_arrays(to_arrow(checked), len(arrays)) if column.several else to_arrow(checked)


def _text(column: Column, arrays: list[pa.Array]) -> pa.Array:
    values = arrays[0]
    if len(arrays) > 1:
        values = pc.binary_join_element_wise(*(array.cast(pa.string()) for array in arrays), text_array("\t")[0])
    values = contiguous(values).dictionary_encode() if column.repeats else values
    if not column.blank:
        is_coded = pa.types.is_dictionary(values.type)
        empty = to_numpy(pc.binary_length(values.dictionary if is_coded else values)) == 0
        if empty.any() and (rows := empty[to_numpy(values.indices)] if is_coded else empty).any():
            raise RowError(int(rows.argmax()), f"the {column.name} is missing. Correct or remove the row.")
    return values


@dataclass(frozen=True)
class Schema:
    """A kind of table, such as predictions or protein pairs."""

    name: str  # what messages call one that is in memory
    columns: Sequence[Column]  # in the documented order, which holds where there is no header
    extras: Sequence[Column] = ()  # are read only where a format, a heading or their values show them
    formats: Sequence[Format] = ()
    arrange: Callable[[Top, Schema, Places], Layout] | None = None  # for a plain table that has more than one shape
    settings: Sequence[str] = ()  # keys of `FILE[key=…]` that its reader handles itself

    @property
    def needed(self) -> list[Column]:
        return [column for column in self.columns if not column.optional]

    def __getitem__(self, name: str) -> Column:
        return {column.name: column for column in (*self.columns, *self.extras)}[name]
