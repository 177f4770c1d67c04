"""Between Arrow and NumPy. Arrow's own converters import pandas, which would cost the scorer a fifth of its time."""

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
    """A read-only view of a numeric column without nulls."""
    return np.from_dlpack(contiguous(column))


def to_arrow(values: NDArray[Any]) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])
