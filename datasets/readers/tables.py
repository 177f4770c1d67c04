"""The one table reader, for text, Parquet and tables in memory. It streams in blocks, on all cores."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from cafabench.datasets.readers.blocks import Block, parse_block
from cafabench.datasets.readers.detection import detect
from cafabench.datasets.readers.frames import batches, checked
from cafabench.datasets.readers.layout import Column, Layout, keyword, listed, schema_of
from cafabench.datasets.readers.source import TableFile
from cafabench.datasets.readers.text import Text, open_text
from cafabench.runtime.errors import InputError
from cafabench.runtime.threads import in_order

T = TypeVar("T")


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def read_table(source: Any, columns: Sequence[Column], name: str = "the table") -> pa.Table:
    """The wanted columns of a file, a DataFrame or an Arrow table. `name` stands for one in memory in messages."""
    blocks = list(stream_table(source, columns, lambda block: block, name))
    return pa.concat_tables(blocks) if blocks else schema_of(columns).empty_table()


def stream_table(
    source: Any, columns: Sequence[Column], reduce: Callable[[pa.Table], T], name: str, jobs: int | None = None
) -> Iterator[T]:
    """Read a table block by block and in order, keeping only what `reduce` makes of each block."""
    source = source.path if isinstance(source, TableFile) else source
    if is_path(source) and Path(source).suffix.lower() != ".parquet":
        with open_text(source) as text:
            yield from stream_text(text, detect(text, columns), reduce, jobs)
    else:
        name = str(source) if is_path(source) else name
        yield from in_order(lambda at: reduce(checked(*at, columns, name)), batches(source, columns, name), jobs)


def stream_text(text: Text, layout: Layout, reduce: Callable[[pa.Table], T], jobs: int | None = None) -> Iterator[T]:
    def work(block: bytes) -> tuple[Block, T | None]:
        parsed = parse_block(block, layout)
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
        raise InputError(f"{text.name} has no rows of {listed(layout.columns)}. Check the step that wrote it.")


def _data_blocks(text: Text, start: int) -> Iterator[bytes]:
    blocks = text.blocks()
    first = next(blocks)
    yield first[sum(map(len, first[: 1 << 19].splitlines(keepends=True)[:start])) :] if start else first
    yield from blocks
