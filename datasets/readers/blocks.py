"""Parsing one block of a text table.

Arrow does it if the block is regular. Otherwise it is read line by line, which either makes sense of it or names the
line at fault.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from cafabench.datasets.arrays import to_numpy
from cafabench.datasets.readers.layout import MISSING, Layout, holds_no_data, keyword, listed, schema_of
from cafabench.datasets.readers.text import decode

_COMMENT = re.compile(rb'[\n\r][ \t"]*[#!]')


@dataclass
class Block:
    lines: int
    table: pa.Table = None
    rows: int = 0
    keywords: list[str | None] = field(default_factory=list)
    fault: tuple[int, str] | None = None


def parse_block(block: bytes, layout: Layout) -> Block:
    newline = ord("\n" if b"\n" in block else "\r")
    parsed = Block(int(np.count_nonzero(np.frombuffer(block, np.uint8) == newline)))
    try:
        _parse_with_arrow(block, layout, parsed)
    except (pa.ArrowInvalid, pa.ArrowKeyError, _Irregular):
        parsed.keywords.clear()
        _parse_by_line(block, layout, parsed)
    parsed.rows = len(parsed.table) if parsed.table else 0
    return parsed


class _Irregular(Exception):
    """The block needs a closer look."""


def _parse_with_arrow(block: bytes, layout: Layout, parsed: Block) -> None:
    def misfit(row: csv.InvalidRow) -> str:
        parsed.keywords.append(keyword(row.text))
        return "skip" if holds_no_data(row.text) else "error"

    head = decode(block[: block.find(b"\n", 4096) + 1 or 1 << 17])
    fields = layout.fields(next((line for line in head if not holds_no_data(line)), ""))
    if _fault(fields, layout) or not (layout.strict or block.isascii()):
        raise _Irregular
    names = [str(position) for position in layout.positions]
    schema = schema_of(layout.columns)
    comma = any("," in fields[at] for column, at in zip(layout.columns, layout.positions, strict=True) if column.bounds)
    if (layout.delimiter == " " and b"\t" in block) or (comma and any(column.large for column in layout.columns)):
        raise _Irregular
    if layout.delimiter == "," and not layout.headings and len(fields) > len(names):
        raise _Irregular  # an unquoted decimal comma would pass for two fields
    table = csv.read_csv(
        pa.BufferReader(block),
        csv.ReadOptions(column_names=list(map(str, range(len(fields)))), use_threads=False, block_size=len(block) + 1),
        csv.ParseOptions(delimiter=layout.delimiter, quote_char=not layout.strict and '"', invalid_row_handler=misfit),
        csv.ConvertOptions(
            column_types=dict(zip(names, schema.types, strict=True)),
            include_columns=names,
            null_values=MISSING if any(column.optional for column in layout.columns) else [],
            decimal_point="," if comma else ".",
        ),
    )
    if b'"' in block and not layout.strict and len(table) + len(parsed.keywords) < len(block.splitlines()):
        raise _Irregular  # a stray quote swallows the lines after it
    if (b"#" in block or b"!" in block) and _COMMENT.search(b"\n" + block):
        raise _Irregular  # a comment may have as many fields as a row
    padded = not layout.strict and any(pad in block for pad in (b" ", b"\t") if pad != layout.delimiter.encode())
    columns = [values.fill_null(np.nan) if values.null_count else values for values in table.columns]
    for column, values in zip(layout.columns, columns, strict=True):
        if column.bounds:
            odd = column.excludes(to_numpy(values))
        else:
            odd = not column.optional and pc.min(pc.binary_length(values)).as_py() == 0
            odd |= padded and bool(pc.any(pc.match_substring_regex(values.unique(), r"^\s|\s$")).as_py())
        if odd:
            raise _Irregular
    parsed.table = pa.table(columns, schema=schema)


def _fault(fields: list[str], layout: Layout) -> str | None:
    """What is wrong with a row, if anything."""
    for column, at in zip(layout.columns, layout.positions, strict=True):
        value = fields[at] if at < len(fields) else ""
        if not value and not (column.optional and at < len(fields)):
            found = " ".join(fields)[:60]
            needs = f"{max(layout.positions) + 1} fields" if column.optional else listed(layout.columns)
            return (
                f"no {column.name} in {found!r}. Each row needs {needs}; "
                "check that this is the right file and that it is complete."
            )
        if column.bounds:
            if (read := column.value(value)) is None:
                remedy = "Write NA if it is missing" if column.optional else "Correct or remove the row"
                return f"the {column.name} {value[:40]!r} is not a number. {remedy}."
            if read < column.bounds[0] or read > column.bounds[1]:
                return column.out_of_bounds(value)
            if column.large and re.fullmatch(r"[1-9]\d{0,2},\d{3}", value):
                return f"the comma in {value} marks either thousands or decimals. Leave it out, or use a point."
            spilled = len(fields) > max(len(layout.headings), len(layout.columns)) > at
            if layout.delimiter == "," and spilled and value.isdigit() and fields[at + 1].isdigit():
                return f"'{value},{fields[at + 1]}' is either two fields or a decimal comma. Use a point, or a header."
    return None


def _parse_by_line(block: bytes, layout: Layout, parsed: Block) -> None:
    values: list[list[Any]] = [[] for _ in layout.columns]
    for at, line in layout.records(decode(block)):
        if holds_no_data(line):
            parsed.keywords.append(keyword(line))
        elif (fields := layout.fields(line)) != layout.headings:  # files joined with `cat` repeat their header
            if cause := _fault(fields, layout):
                parsed.fault = at, cause
                return
            for kept, column, position in zip(values, layout.columns, layout.positions, strict=True):
                kept.append(column.value(fields[position]) if column.bounds else fields[position])
    parsed.table = pa.table(values, schema=schema_of(layout.columns))
