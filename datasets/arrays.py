"""Between Arrow and NumPy. Arrow's own converters import pandas, which would cost the scorer a fifth of its time."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# These names are for the reader: NumPy's stubs lose track of an array's type at nearly every operation.
Ints = NDArray[Any]
Floats = NDArray[Any]
Mask = NDArray[Any]
Triples = tuple[Ints, Ints, Floats]
"""Proteins, terms and scores."""


def contiguous(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def to_numpy(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A read-only view of a column of numbers, or a copy of one of booleans. It must have no nulls."""
    if pa.types.is_boolean(column.type):
        return to_numpy(column.cast(pa.uint8())).view(bool)
    return np.from_dlpack(contiguous(column))


def to_arrow(values: NDArray[Any]) -> pa.Array:
    """A column of numbers or booleans."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def text_array(values: Iterable[str]) -> pa.Array:
    """A column of strings."""
    encoded = [value.encode(errors="replace") for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def distinct(column: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """A column's distinct values, and which of them each row has. Work on the values then serves all their rows."""
    coded = contiguous(column).dictionary_encode()
    return coded.dictionary, to_numpy(coded.indices)


def coded(values: pa.Array, indices: Ints) -> pa.DictionaryArray:
    """The reverse of `distinct`, without writing the values out."""
    return pa.DictionaryArray.from_arrays(to_arrow(indices.astype(np.int32, copy=False)), values, safe=False)
