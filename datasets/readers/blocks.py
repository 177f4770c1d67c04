"""Parsing one block of a text table.

Arrow does it if the block is regular. Otherwise it is read line by line, which either makes sense of it or names the
line at fault.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from cafabench.datasets.arrays import contiguous, text_array, to_arrow
from cafabench.datasets.readers.columns import Column
from cafabench.datasets.readers.detection import by_hand
from cafabench.datasets.readers.layout import Layout, RowError
from cafabench.datasets.readers.lines import MISSING, holds_no_data, keyword, records, split
from cafabench.datasets.readers.text import decode

_COMMENT = re.compile(rb'[\n\r][ \t"]*[#!]')
_CODED = pa.dictionary(pa.int32(), pa.string())

Keywords = list[tuple[str, str]]
"""The AUTHOR, MODEL and END lines of a CAFA submission, each as its keyword and the rest."""


class _Irregular(Exception):
    """The block needs a closer look."""


@dataclass(frozen=True)
class Parser:
    """Reads the blocks of one table. A RowError from it counts rows as `line_of` does."""

    layout: Layout

    def parse(self, block: bytes) -> tuple[pa.Table, Keywords]:
        try:
            return self._with_arrow(block)
        except (pa.ArrowInvalid, pa.ArrowKeyError, RowError, _Irregular):
            return self._by_line(block)

    def line_of(self, block: bytes, row: int) -> int:
        """The number, within a block, of the line that holds one of its rows."""
        return next(islice(self._rows(block, []), row, None), (1, []))[0]

    def _with_arrow(self, block: bytes) -> tuple[pa.Table, Keywords]:
        layout = self.layout
        delimiter = layout.top.delimiter
        head = decode(block[: block.find(b"\n", 4096) + 1 or 1 << 17])
        first = split(next((line for line in head if not holds_no_data(line)), ""), delimiter)
        if layout.open_ended or len(first) < self._width or self._fault(first):
            raise _Irregular
        numbers = [position for position, column in layout.column_at.items() if column.bounds]
        comma = any("," in first[position] for position in numbers)
        if (delimiter == " " and b"\t" in block) or (comma and any(column.large for column in layout.places)):
            raise _Irregular
        if delimiter == "," and numbers and len(first) > max(self._width, len(layout.top.headings)):
            raise _Irregular  # an unquoted decimal comma would pass for two fields
        if (b"#" in block or b"!" in block) and _COMMENT.search(b"\n" + block):
            raise _Irregular  # a comment may have as many fields as a row

        skipped = []
        has_quotes, is_ascii = b'"' in block, block.isascii()  # Arrow is quicker if it need not look for either

        def misfit(row: csv.InvalidRow) -> str:
            skipped.append(row.text)
            return "skip" if holds_no_data(row.text) else "error"

        unread = [place for place in range(len(first)) if layout.unexpected and place not in layout.column_at]
        types = {position: _type_of(column) for position, column in layout.column_at.items()}
        types |= dict.fromkeys(unread, pa.string())
        table = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(
                column_names=list(map(str, range(len(first)))), use_threads=False, block_size=len(block) + 1
            ),
            csv.ParseOptions(delimiter=delimiter, quote_char=has_quotes and '"', invalid_row_handler=misfit),
            csv.ConvertOptions(
                column_types={str(position): kind for position, kind in types.items()},
                include_columns=list(map(str, types)),
                null_values=MISSING if any(column.blank and column.bounds for column in layout.places) else [],
                decimal_point="," if comma else ".",
                check_utf8=not is_ascii,
            ),
        )
        if has_quotes and len(table) + len(skipped) < len(block.splitlines()):
            raise _Irregular  # a stray quote swallows the lines after it
        if not len(table):
            raise _Irregular

        fields = dict(zip(types, map(contiguous, table.columns), strict=True))
        for position in unread:
            layout.refuse_unexpected(position, fields[position])
        padded = not is_ascii or any(pad in block for pad in (b" ", b"\t") if pad != delimiter.encode())
        for position, column in layout.column_at.items():
            if column.integer:
                fields[position] = fields[position].cast(pa.float64())
            elif not column.bounds:
                fields[position] = self._trimmed(column, fields[position]) if padded else fields[position]
                if column.name == "term" and self._hides_another_row(block, position, fields[position]):
                    raise _Irregular
        return layout.assemble(fields), list(filter(None, map(keyword, skipped)))

    def _trimmed(self, column: Column, values: pa.Array) -> pa.Array:
        """Text without its padding. A padded id may be quoted too, which is for the reading by line."""
        texts = values.dictionary if column.repeats else values
        trimmed = pc.utf8_trim_whitespace(texts)
        if column.optional and not column.repeats:
            return trimmed
        if not trimmed.equals(texts) or pc.any(pc.starts_with(texts, "\ufeff")).as_py():
            raise _Irregular
        return values

    def _hides_another_row(self, block: bytes, position: int, terms: pa.Array) -> bool:
        """Whether a column of terms shows a header that comes again, or a row that was aligned by hand."""
        heading = self.layout.top.heading(position)
        if heading and heading.encode() in block:
            return bool(pc.any(pc.is_in(terms, text_array([heading]))).as_py())
        may_be_empty = self.layout.column_at[position].blank
        return may_be_empty and position < self._aligned and pc.min(pc.binary_length(terms)).as_py() == 0

    def _by_line(self, block: bytes) -> tuple[pa.Table, Keywords]:
        layout = self.layout
        keywords: Keywords = []
        rows: list[list[str]] = []
        for _, fields in self._rows(block, keywords):
            if cause := self._fault(fields):
                raise RowError(len(rows), cause)
            rows.append(fields)
        arrays = {}
        for position, column in layout.column_at.items():
            if column.bounds:
                arrays[position] = to_arrow(np.array([column.value(fields[position]) for fields in rows], float))
            else:
                arrays[position] = text_array(fields[position] for fields in rows)
        return layout.assemble(arrays), keywords

    def _rows(self, block: bytes, keywords: Keywords) -> Iterator[tuple[int, list[str]]]:
        """Each row's line and fields. The keywords between them are collected."""
        headings = self.layout.top.headings
        for number, line in records(decode(block), self.layout.top.delimiter):
            line = line.removeprefix("\ufeff")
            if holds_no_data(line):
                keywords += filter(None, [keyword(line)])
            elif (fields := self._fields(line)) not in (headings, headings[1:]):  # `cat` repeats a header
                yield number, fields

    def _fields(self, line: str) -> list[str]:
        layout = self.layout
        fields = split(line, layout.top.delimiter)
        if layout.format and '"' in line:  # in which a quote may be just a character
            unquoted = split(line, layout.top.delimiter, quoted=False)
            if len(fields) < self._usual_width <= len(unquoted):
                fields = unquoted
        fields = by_hand(line, fields, self._aligned)
        if layout.open_ended:
            fields[self._width - 1 :] = ["\t".join(fields[self._width - 1 :])]
        return fields + [""] * (self._width - len(fields)) if layout.lists else fields

    @cached_property
    def _width(self) -> int:
        """The fields that a row needs."""
        return max(self.layout.column_at) + 1

    @cached_property
    def _usual_width(self) -> int:
        top = self.layout.top
        return len(top.headings or top.rows[0])

    @cached_property
    def _aligned(self) -> int:
        """How many of a row's first fields may have been aligned by hand."""
        layout = self.layout
        if layout.format or layout.top.headings or layout.top.delimiter != "\t":
            return 0
        columns = map(layout.column_at.get, range(self._width))
        return len(list(takewhile(lambda column: column and (column.name == "term" or not column.blank), columns)))

    def _fault(self, fields: list[str]) -> str | None:
        """What is wrong with a row, if anything."""
        layout = self.layout
        for position, column in layout.column_at.items():
            if position >= len(fields) or not (fields[position] or column.blank):
                names = ", ".join(column.name for column, positions in layout.places.items() if positions)
                needs = f"{self._width} fields" if layout.format or column.several else names
                return (
                    f"no {column.name} in {' '.join(fields)[:60]!r}. Each row needs {needs}; "
                    "check that this is the right file and that it is complete."
                )
            if column.bounds and (cause := self._number_fault(column, fields, position)):
                return cause
        if layout.unexpected and len(fields) > len(layout.column_at):
            for position, value in enumerate(fields):
                if position not in layout.column_at and re.search(layout.unexpected, value):
                    return layout.unexpected_fault(position, value)
        return None

    def _number_fault(self, column: Column, fields: list[str], position: int) -> str | None:
        top = self.layout.top
        written = fields[position]
        if (value := column.value(written)) is None:
            remedy = "Write NA if it is missing" if column.blank else "Correct or remove the row"
            if column.optional and not column.blank:
                remedy += f", or {top.remedy(f'{column.name}=…')}, or {column.name}=none"
            return f"the {column.name} {written[:40]!r} is not a number. {remedy}."
        if value == value and not column.fits(written):
            return column.out_of_bounds(written)
        if column.large and re.fullmatch(r"[1-9]\d{0,2},\d{3}", written):
            return f"the comma in {written} marks either thousands or decimals. Leave it out, or use a point."
        if column.integer and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", written):
            return f"the point in {written} marks either thousands or decimals. Write a whole number without it."
        spilled = top.delimiter == "," and len(fields) > max(len(top.headings), self._width)
        if spilled and written.isdigit() and fields[position + 1].isdigit():
            return (
                f"'{written},{fields[position + 1]}' is either two fields or a decimal comma. Use a point, or a header."
            )
        return None


def _type_of(column: Column) -> pa.DataType:
    if column.bounds:
        return pa.int64() if column.integer else pa.float64()
    return _CODED if column.repeats else pa.string()


def count_lines(block: bytes) -> int:
    newline = ord("\n" if b"\n" in block else "\r")
    pieces = np.array_split(np.frombuffer(block, np.uint8), 1 + len(block) // (1 << 19))  # which stay in the cache
    return sum(int(np.count_nonzero(piece == newline)) for piece in pieces)
