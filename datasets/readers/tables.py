"""The one table reader, for text, spreadsheets, Parquet and tables in memory. It streams in blocks, on all cores."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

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


def read_table(source: TableSource, schema: Schema) -> pa.Table:
    """A whole table, with a column of plain text or numbers for each role that it has."""

    def decoded(block: pa.Table, _: Layout) -> pa.Table:
        coded = (field.name for field in block.schema if pa.types.is_dictionary(field.type))
        return block.cast(
            pa.schema(
                dict(zip(block.column_names, block.schema.types, strict=True)) | dict.fromkeys(coded, pa.string())
            )
        )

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
        yield from _stream_frame(frames.memory_frame(source, schema.name), schema, schema.formats, {}, reduce, jobs)
        return
    file = TableFile.of(source)
    formats = _formats(file, schema)
    if file.path.suffix.lower() in (".parquet", ".pq"):
        yield from _stream_frame(frames.parquet_frame(file.path), schema, formats, file.settings, reduce, jobs)
        return
    with open_text(file) as text:
        insisted = formats[0] if formats and "format" in file.settings else None
        opening = "\n".join(text.head[:20])
        for format in formats:
            if isinstance(format.signature, Opening) and (insisted or re.search(format.signature.pattern, opening)):
                frame = frames.converted_frame(format.signature.blocks(text), text.name)
                yield from _stream_batches(frame, lay_out(frame.top, schema, format, file.settings), reduce, jobs)
                return
        top, signed = signed_top(text, formats) or (plain_top(text, schema, _headings(file, schema)), insisted)
        yield from _stream_text(text, lay_out(top, schema, signed, file.settings), reduce, jobs)


def _formats(file: TableFile, schema: Schema) -> Sequence[Format]:
    """The formats that a file may have, once its settings are checked."""
    keys = ["format", "sheet", *(role.name for role in (*schema.columns, *schema.extras)), *schema.settings]
    if unknown := file.settings.keys() - keys:
        raise InputError(f"{file} cannot take the setting {unknown.pop()!r}. Choose from {', '.join(keys)}.")
    if "format" not in file.settings:
        return schema.formats
    named = {format.name: [format] for format in schema.formats} | {PLAIN: []}
    if (name := ",".join(file.settings["format"]).lower()) not in named:
        raise InputError(f"{name!r} is not a format of {schema.name}, as {file} is. Choose from {', '.join(named)}.")
    return named[name]


def _headings(file: TableFile, schema: Schema) -> list[str]:
    """Those by which the user names columns."""
    names = (name for role in (*schema.columns, *schema.extras) for name in file.settings.get(role.name, []))
    return [name for name in names if not name.isdecimal() and name.lower() != "none"]


def _stream_text(text: Text, layout: Layout, reduce: Reduce[Result], jobs: int | None) -> Iterator[Result]:
    parser = Parser(layout)

    def work(block: bytes) -> tuple[int, int, Keywords, Result] | tuple[int, str]:
        try:
            table, keywords = parser.parse(block)
            return count_lines(block), len(table), keywords, reduce(table, layout)
        except RowError as error:
            return parser.line_of(block, error.row), error.cause

    line, rows = layout.top.start, 0
    keywords = list(filter(None, map(keyword, text.head[:line])))
    for outcome in in_order(work, text.blocks(skip=line), jobs):
        if len(outcome) == 2:
            raise text.error(line + outcome[0], outcome[1])
        line += outcome[0]
        rows += outcome[1]
        keywords += outcome[2]
        yield outcome[3]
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


def _stream_frame(
    frame: frames.Frame,
    schema: Schema,
    formats: Sequence[Format],
    settings: Settings,
    reduce: Reduce[Result],
    jobs: int | None,
) -> Iterator[Result]:
    signed = (format for format in formats if "format" in settings or _has_signature(frame.top, format))
    layout = lay_out(frame.top, schema, next(signed, None), settings)
    if (needed := max(layout.column_at) + 1) > frame.top.width:
        raise InputError(f"{frame.top.name} has {frame.top.width} columns, and needs {needed}. Check that it is whole.")
    return _stream_batches(frame, layout, reduce, jobs)


def _has_signature(top: Top, format: Format) -> bool:
    if isinstance(format.signature, Fields):
        # A table that only its first rows could identify has no header, so it is no such table.
        return any(map(format.signature.fits, top.rows[:1])) and not format.signature.sample
    return isinstance(format.signature, Headings) and format.signature.fits(top.headings)


def _stream_batches(frame: frames.Frame, layout: Layout, reduce: Reduce[Result], jobs: int | None) -> Iterator[Result]:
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
