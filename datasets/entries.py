"""The stored entries of a sparse matrix."""

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask


def row_of_entries(matrix: csr_array) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=matrix.indptr.dtype), np.diff(matrix.indptr))


def values_at(matrix: csr_array, rows: Ints, columns: Ints) -> Floats:
    """The value at each of some places, of which there may be none."""
    return matrix[rows, columns] if len(columns) else np.zeros(0)


def where(matrix: csr_array, keep: Mask) -> csr_array:
    """The stored entries that `keep` marks."""
    before = np.concatenate([[0], np.cumsum(keep)])
    return csr_array((matrix.data[keep], matrix.indices[keep], before[matrix.indptr]), matrix.shape)
