"""Tables that need no parsing: Parquet files, DataFrames and Arrow tables."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import to_numpy
from cafabench.datasets.readers.layout import Column, listed
from cafabench.runtime.errors import InputError

_BATCH = 1 << 19


def batches(source: Any, columns: Sequence[Column], name: str) -> Iterator[tuple[int, pa.Table]]:
    """The wanted columns of Parquet or of a table in memory, in pieces, each with its first row's number."""

    def choose(headings: list[Any]) -> list[Any]:
        named = [at for column in columns if (at := column.headed(headings)) is not None]
        if len(set(named)) == len(columns):
            return [headings[at] for at in named]
        if len(headings) != len(columns):
            raise InputError(f"{name} has the columns {headings[:8]}. It needs {listed(columns)}.")
        return headings

    try:
        if isinstance(source, str | os.PathLike):
            from pyarrow.parquet import ParquetFile

            file = ParquetFile(source)
            wanted = choose(file.schema_arrow.names)
            parts = (batch.select(wanted) for batch in file.iter_batches(_BATCH, columns=wanted))
        elif hasattr(source, "iloc"):
            wanted = choose(list(source.columns))
            table = pa.table([pa.array(source[heading]) for heading in wanted], names=list(map(str, wanted)))
            parts = iter(table.to_batches(_BATCH))
        else:
            table = pa.table(source)
            parts = iter(table.select(choose(table.column_names)).to_batches(_BATCH))
        start = 0
        for batch in parts:
            yield start, pa.table(batch)
            start += len(batch)
    except InputError:
        raise
    except (OSError, TypeError, ValueError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {name} as a table of {listed(columns)}: {error}") from None


def checked(start: int, table: pa.Table, columns: Sequence[Column], name: str) -> pa.Table:
    columns_read = {}
    for column, values in zip(columns, table.columns, strict=True):
        if values.null_count:
            row = start + pc.index(values.is_null(), True).as_py() + 1
            raise InputError(f"{name}, row {row}: the {column.name} is missing or NaN. Correct or remove the row.")
        try:
            if column.bounds or not pa.types.is_dictionary(values.type):
                values = values.cast(pa.float64() if column.bounds else pa.string())
        except pa.ArrowException as error:
            raise InputError(f"{name}: the {column.name} column cannot be read ({error}). Check its values.") from None
        if column.bounds and column.excludes(numbers := to_numpy(values)):
            row = int(np.argmin((numbers >= column.bounds[0]) & (numbers <= column.bounds[1])))
            raise InputError(f"{name}, row {start + row + 1}: {column.out_of_bounds(numbers[row])}")
        columns_read[column.name] = values
    return pa.table(columns_read)
