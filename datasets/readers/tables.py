"""The one table reader, for text, Parquet and tables in memory.

Text is parsed in blocks, on all cores, by Arrow. A block that Arrow finds irregular is read again line by line,
which either makes sense of it or names the line at fault.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from cafabench.datasets.arrays import Floats, to_numpy
from cafabench.datasets.errors import InputError
from cafabench.datasets.parallel import in_order
from cafabench.datasets.readers.layout import Column, Layout, detect, holds_no_data, keyword, number
from cafabench.datasets.readers.text import Text, decode, open_text

T = TypeVar("T")
_BATCH = 1 << 19
_COMMENT = re.compile(rb'[\n\r][ \t"]*[#!]')


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def read_table(source: Any, columns: Sequence[Column], name: str = "the table") -> pa.Table:
    """The wanted columns of a file, a DataFrame or an Arrow table. `name` stands for one in memory in messages."""
    blocks = list(stream_table(source, columns, lambda block: block, name))
    return pa.concat_tables(blocks) if blocks else _schema(columns).empty_table()


def stream_table(
    source: Any, columns: Sequence[Column], reduce: Callable[[pa.Table], T], name: str, jobs: int | None = None
) -> Iterator[T]:
    """Read a table block by block and in order, keeping only what `reduce` makes of each block."""
    if is_path(source) and Path(source).suffix.lower() != ".parquet":
        with open_text(source) as text:
            yield from stream_text(text, detect(text, columns), reduce, jobs)
    else:
        name = str(source) if is_path(source) else name
        yield from in_order(lambda at: reduce(_checked(*at, columns, name)), _batches(source, columns, name), jobs)


def stream_text(text: Text, layout: Layout, reduce: Callable[[pa.Table], T], jobs: int | None = None) -> Iterator[T]:
    def work(block: bytes) -> tuple[_Block, T | None]:
        parsed = _parse(block, layout)
        table, parsed.table = parsed.table, None
        return parsed, None if parsed.fault else reduce(table)

    line, rows, keywords = layout.start, 0, Counter(map(keyword, text.head[: layout.start]))
    for parsed, result in in_order(work, _data_blocks(text, layout.start), jobs):
        if parsed.fault:
            raise text.error(line + parsed.fault[0], parsed.fault[1])
        line, rows = line + parsed.lines, rows + parsed.rows
        keywords.update(parsed.keywords)
        yield result  # type: ignore[misc]
    if keywords["MODEL"] > 1:
        raise InputError(f"{text.name} holds {keywords['MODEL']} models. Put each MODEL in a file of its own.")
    if keywords["AUTHOR"] and not keywords["END"]:
        raise text.error(line, "the submission stops without END, so it may be truncated. Add END if it is whole.")
    if not rows:
        raise InputError(f"{text.name} has no rows of {_expected(layout.columns)}. Check the step that wrote it.")


def _data_blocks(text: Text, start: int) -> Iterator[bytes]:
    blocks = text.blocks()
    first = next(blocks)
    yield first[sum(map(len, first[: 1 << 19].splitlines(keepends=True)[:start])) :] if start else first
    yield from blocks


@dataclass
class _Block:
    lines: int
    table: pa.Table = None
    rows: int = 0
    keywords: list[str | None] = field(default_factory=list)
    fault: tuple[int, str] | None = None


def _schema(columns: Sequence[Column]) -> pa.Schema:
    return pa.schema([(column.name, pa.float64() if column.bounds else pa.string()) for column in columns])


def _expected(columns: Sequence[Column]) -> str:
    return ", ".join(column.name for column in columns)


def _outside(values: Floats, bounds: tuple[float, float]) -> bool:
    return bool(len(values)) and not (bounds[0] <= values.min() and values.max() <= bounds[1])  # NaN is outside


def _parse(block: bytes, layout: Layout) -> _Block:
    newline = ord("\n" if b"\n" in block else "\r")
    parsed = _Block(int(np.count_nonzero(np.frombuffer(block, np.uint8) == newline)))
    try:
        _parse_with_arrow(block, layout, parsed)
    except (pa.ArrowInvalid, pa.ArrowKeyError, _Irregular):
        parsed.keywords.clear()
        _parse_by_line(block, layout, parsed)
    parsed.rows = len(parsed.table) if parsed.table else 0
    return parsed


class _Irregular(Exception):
    """The block needs a closer look."""


def _parse_with_arrow(block: bytes, layout: Layout, parsed: _Block) -> None:
    def misfit(row: csv.InvalidRow) -> str:
        parsed.keywords.append(keyword(row.text))
        return "skip" if holds_no_data(row.text) else "error"

    sample = next((line for line in decode(block[:4096]) if not holds_no_data(line)), "")
    fields = layout.fields(sample)
    if _fault(fields, layout) or not (layout.strict or block.isascii()):
        raise _Irregular
    names = [str(position) for position in layout.positions]
    schema = _schema(layout.columns)
    comma = any("," in fields[at] for column, at in zip(layout.columns, layout.positions, strict=True) if column.bounds)
    if layout.delimiter == " " and b"\t" in block:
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
            null_values=[],
            decimal_point="," if comma else ".",
        ),
    ).rename_columns(schema.names)
    if b'"' in block and not layout.strict and len(table) + len(parsed.keywords) < len(block.splitlines()):
        raise _Irregular  # a stray quote swallows the lines after it
    if (b"#" in block or b"!" in block) and _COMMENT.search(b"\n" + block):
        raise _Irregular  # a comment may have as many fields as a row
    padded = not layout.strict and any(pad in block for pad in (b" ", b"\t") if pad != layout.delimiter.encode())
    for column in layout.columns:
        values = table[column.name]
        if column.bounds:
            odd = _outside(to_numpy(values), column.bounds)
        else:
            odd = not column.optional and pc.min(pc.binary_length(values)).as_py() == 0
            odd |= padded and bool(pc.any(pc.match_substring_regex(values.unique(), r"^\s|\s$")).as_py())
        if odd:
            raise _Irregular
    parsed.table = table


def _fault(fields: list[str], layout: Layout) -> str | None:
    """What is wrong with a row, if anything."""
    for column, at in zip(layout.columns, layout.positions, strict=True):
        value = fields[at] if at < len(fields) else ""
        if not value and not (column.optional and at < len(fields)):
            found = " ".join(fields)[:60]
            return (
                f"no {column.name} in {found!r}. Each row needs {_expected(layout.columns)}; "
                "check that this is the right file and that it is complete."
            )
        if column.bounds:
            if (read := number(value)) is None:
                return f"the {column.name} {value[:40]!r} is not a number. Correct or remove the row."
            if not column.bounds[0] <= read <= column.bounds[1]:
                return _out_of_bounds(column, value)
            spilled = len(fields) > max(len(layout.headings), len(layout.columns)) > at
            if layout.delimiter == "," and spilled and value.isdigit() and fields[at + 1].isdigit():
                return f"'{value},{fields[at + 1]}' is either two fields or a decimal comma. Use a point, or a header."
    return None


def _out_of_bounds(column: Column, value: object) -> str:
    low, high = column.bounds or (0, 0)
    return f"the {column.name} {value} is not between {low:g} and {high:g}. Rescale or correct the {column.name}s."


def _parse_by_line(block: bytes, layout: Layout, parsed: _Block) -> None:
    values: list[list[Any]] = [[] for _ in layout.columns]
    for at, line in enumerate(decode(block), 1):
        if holds_no_data(line):
            parsed.keywords.append(keyword(line))
        elif (fields := layout.fields(line)) != layout.headings:  # files joined with `cat` repeat their header
            if cause := _fault(fields, layout):
                parsed.fault = at, cause
                return
            for kept, column, position in zip(values, layout.columns, layout.positions, strict=True):
                kept.append(number(fields[position]) if column.bounds else fields[position])
    parsed.table = pa.table(values, schema=_schema(layout.columns))


def _batches(source: Any, columns: Sequence[Column], name: str) -> Iterator[tuple[int, pa.Table]]:
    """The wanted columns of Parquet or of a table in memory, in pieces, each with its first row's number."""

    def choose(headings: list[Any]) -> list[Any]:
        named = [at for column in columns if (at := column.headed(headings)) is not None]
        if len(set(named)) == len(columns):
            return [headings[at] for at in named]
        if len(headings) != len(columns):
            raise InputError(f"{name} has the columns {headings[:8]}. It needs {_expected(columns)}.")
        return headings

    try:
        if is_path(source):
            from pyarrow.parquet import ParquetFile

            file = ParquetFile(source)
            wanted = choose(file.schema_arrow.names)
            batches = (batch.select(wanted) for batch in file.iter_batches(_BATCH, columns=wanted))
        elif hasattr(source, "iloc"):
            wanted = choose(list(source.columns))
            table = pa.table([pa.array(source[heading]) for heading in wanted], names=list(map(str, wanted)))
            batches = iter(table.to_batches(_BATCH))
        else:
            table = pa.table(source)
            batches = iter(table.select(choose(table.column_names)).to_batches(_BATCH))
        start = 0
        for batch in batches:
            yield start, pa.table(batch)
            start += len(batch)
    except InputError:
        raise
    except (OSError, TypeError, ValueError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {name} as a table of {_expected(columns)}: {error}") from None


def _checked(start: int, table: pa.Table, columns: Sequence[Column], name: str) -> pa.Table:
    checked = {}
    for column, values in zip(columns, table.columns, strict=True):
        if values.null_count:
            row = start + pc.index(values.is_null(), True).as_py() + 1
            raise InputError(f"{name}, row {row}: the {column.name} is missing or NaN. Correct or remove the row.")
        try:
            if column.bounds or not pa.types.is_dictionary(values.type):
                values = values.cast(pa.float64() if column.bounds else pa.string())
        except pa.ArrowException as error:
            raise InputError(f"{name}: the {column.name} column cannot be read ({error}). Check its values.") from None
        if column.bounds and _outside(numbers := to_numpy(values), column.bounds):
            row = int(np.argmin((numbers >= column.bounds[0]) & (numbers <= column.bounds[1])))
            raise InputError(f"{name}, row {start + row + 1}: {_out_of_bounds(column, numbers[row])}")
        checked[column.name] = values
    return pa.table(checked)
