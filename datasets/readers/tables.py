"""The one table reader, for text, spreadsheets, Parquet and tables in memory. It streams in blocks, on all cores."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import pyarrow as pa

from cafabench.datasets.readers import frames
from cafabench.datasets.readers.blocks import Keywords, Parser, count_lines
from cafabench.datasets.readers.detection import plain_top, signed_top
from cafabench.datasets.readers.formats import Fields, Format, Headings, Opening
from cafabench.datasets.readers.layout import Layout, RowError, Schema, Top
from cafabench.datasets.readers.lines import keyword
from cafabench.datasets.readers.roles import lay_out
from cafabench.datasets.readers.source import Settings, TableFile, TableSource, is_file
from cafabench.datasets.readers.text import Text, open_text
from cafabench.runtime.errors import InputError
from cafabench.runtime.threads import in_order

PLAIN = "table"
"""As in FILE[format=table], which turns the formats' signatures off."""

Result = TypeVar("Result")
Reduce = Callable[[pa.Table, Layout], Result]


class NoRows(InputError):
    """A file that holds a header or keywords, and nothing else."""


@dataclass(frozen=True)
class _Parsed(Generic[Result]):
    """What is kept of a block of text."""

    lines: int
    rows: int
    keywords: Keywords
    reduced: Result


def read_table(source: TableSource, schema: Schema) -> pa.Table:
    """A whole table, with a column of plain text or numbers for each role that it has."""

    def decoded(block: pa.Table, _: Layout) -> pa.Table:
        plain = [
            values.cast(pa.string()) if pa.types.is_dictionary(values.type) else values for values in block.columns
        ]
        return pa.Table.from_arrays(plain, block.column_names)

    if blocks := list(stream_table(source, schema, decoded)):
        return pa.concat_tables(blocks)
    return pa.schema({role.name: pa.float64() if role.bounds else pa.string() for role in schema.needed}).empty_table()


def stream_table(
    source: TableSource, schema: Schema, reduce: Reduce[Result], jobs: int | None = None
) -> Iterator[Result]:
    """Read a table block by block and in order, keeping only what `reduce` makes of each block.

    A block has a column for each of the schema's roles that the table has. `reduce` runs on several threads, and may
    raise RowError.
    """
    if not is_file(source):
        frame = frames.memory_frame(source, schema.name)
        yield from _stream_frame(frame, _frame_layout(frame.top, schema, schema.formats, {}), reduce, jobs)
        return
    file = TableFile.of(source)
    formats = _formats(file, schema)
    if file.is_parquet:
        frame = frames.parquet_frame(file.path)
        layout = _frame_layout(replace(frame.top, path=str(file.path)), schema, formats, file.settings)
        yield from _stream_frame(frame, layout, reduce, jobs)
        return
    with open_text(file) as text:
        path = "/dev/stdin" if str(file.path) == "-" else str(file.path)  # brackets after - would make an option
        insisted = formats[0] if formats and "format" in file.settings else None
        opening = "\n".join(text.head[:20])
        for format in formats:
            if isinstance(format.signature, Opening) and (insisted or re.search(format.signature.pattern, opening)):
                frame = frames.converted_frame(format.signature.blocks(text), text.name)
                layout = lay_out(replace(frame.top, path=path), schema, format, file.settings)
                yield from _stream_frame(frame, layout, reduce, jobs)
                return
        top, signed = signed_top(text, formats) or (plain_top(text, schema, _headings(file, schema)), insisted)
        yield from _stream_text(text, lay_out(replace(top, path=path), schema, signed, file.settings), reduce, jobs)


def _formats(file: TableFile, schema: Schema) -> Sequence[Format]:
    """The formats that a file may have, once its settings are checked."""
    keys = ["format", "sheet", *(role.name for role in (*schema.columns, *schema.extras)), *schema.settings]
    if unknown := file.settings.keys() - keys:
        raise InputError(f"{file} cannot take the setting {unknown.pop()!r}. Choose from {', '.join(keys)}.")
    if "format" not in file.settings:
        return schema.formats
    named: dict[str, list[Format]] = {format.name: [format] for format in schema.formats} | {PLAIN: []}
    if (name := ",".join(file.settings["format"]).lower()) not in named:
        raise InputError(f"{name!r} is not a format of {schema.name}, as {file} is. Choose from {', '.join(named)}.")
    return named[name]


def _headings(file: TableFile, schema: Schema) -> list[str]:
    """Those by which the user names columns."""
    names = (name for role in (*schema.columns, *schema.extras) for name in file.settings.get(role.name, []))
    return [name for name in names if not name.isdecimal() and name.lower() != "none"]


def _stream_text(text: Text, layout: Layout, reduce: Reduce[Result], jobs: int | None) -> Iterator[Result]:
    parser = Parser(layout)

    def work(block: bytes) -> _Parsed[Result] | RowError:
        try:
            table, keywords = parser.parse(block)
            return _Parsed(count_lines(block), len(table), keywords, reduce(table, layout))
        except RowError as error:  # lines are counted only as the blocks come back in order
            return RowError(parser.line_of(block, error.row), error.cause)

    line = layout.top.start
    rows = 0
    keywords = list(filter(None, map(keyword, text.head[:line])))
    for parsed in in_order(work, text.blocks(skip=line), jobs):
        if isinstance(parsed, RowError):
            raise text.error(line + parsed.row, parsed.cause)
        line += parsed.lines
        rows += parsed.rows
        keywords += parsed.keywords
        yield parsed.reduced
    _check_submission(text, keywords, line)
    if not rows:
        names = ", ".join(role.name for role, positions in layout.places.items() if positions and not role.optional)
        raise NoRows(f"{text.name} has no rows of {names}. Check the step that wrote it.")


def _check_submission(text: Text, keywords: Keywords, last_line: int) -> None:
    """CAFA submissions that were joined into one stream must be of one model, and each must be whole."""
    for name in ("MODEL", "AUTHOR"):
        if (count := len({value for word, value in keywords if word == name})) > 1:
            raise InputError(f"{text.name} holds {count} {name.lower()}s. Put each {name} in a file of its own.")
    uses = Counter(word for word, _ in keywords)
    if uses["END"] < uses["AUTHOR"]:
        raise text.error(last_line, "a submission stops without END, so it may be truncated. Add END if it is whole.")


def _frame_layout(top: Top, schema: Schema, formats: Sequence[Format], settings: Settings) -> Layout:
    signed = (format for format in formats if "format" in settings or _has_signature(top, format))
    layout = lay_out(top, schema, next(signed, None), settings)
    if (needed := max(layout.column_at) + 1) > top.width:
        raise InputError(f"{top.name} has {top.width} columns, and needs {needed}. Check that it is whole.")
    return layout


def _has_signature(top: Top, format: Format) -> bool:
    if isinstance(format.signature, Fields):
        # One that needs a sample of rows is too faint to overrule a frame's headings.
        return any(map(format.signature.fits, top.rows[:1])) and not format.signature.sample
    return isinstance(format.signature, Headings) and format.signature.fits(top.headings)


def _stream_frame(frame: frames.Frame, layout: Layout, reduce: Reduce[Result], jobs: int | None) -> Iterator[Result]:
    positions = frames.positions_to_read(layout)

    def numbered() -> Iterator[tuple[int, pa.RecordBatch]]:
        start = 0
        with frames.explained(frame.top.name):
            for batch in frame.batches(positions):
                yield start, batch
                start += len(batch)

    def work(numbered_batch: tuple[int, pa.RecordBatch]) -> Result:
        start, batch = numbered_batch
        try:
            with frames.explained(frame.top.name):
                block = frames.checked_block(batch, positions, layout)
            return reduce(block, layout)
        except RowError as error:
            raise InputError(f"{frame.top.name}, row {start + error.row + 1}: {error.cause}") from None

    return in_order(work, numbered(), jobs)
