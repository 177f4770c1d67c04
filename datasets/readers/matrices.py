"""Scores that come as a sparse or dense proteins-by-terms array."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, Ints, Triples, coded, text_array, to_arrow
from cafabench.datasets.readers.columns import LABEL, PROTEIN, ROUNDING, SCORE
from cafabench.datasets.vocabulary import accessions
from cafabench.runtime.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import sparray, spmatrix

Array: TypeAlias = "np.typing.ArrayLike | sparray | spmatrix"
Ids: TypeAlias = Iterable[str] | None

_CELLS = 1 << 20  # of a dense array are looked at together


@dataclass(frozen=True, eq=False)
class DenseScores:
    """A dense array of scores between 0 and 1. It is the caller's own array if that needed no change."""

    values: Floats  # float32 or float64, in any memory order; 0 is no prediction
    proteins: Ints  # the position of each row's protein, or -1 to leave the row out
    terms: Ints  # the position of each column's term, or -1. Two rows or columns may have one position

    def __iter__(self) -> Iterator[Triples]:
        """The entries that count, a few rows at a time."""
        for start, block in _row_blocks(self.values):
            proteins = self.proteins[start : start + len(block)]
            counts = (block != 0) & (proteins >= 0)[:, None] & (self.terms >= 0)
            terms = np.broadcast_to(self.terms, block.shape)[counts]
            yield np.repeat(proteins, counts.sum(axis=1)), terms, block[counts]


@dataclass(frozen=True, eq=False)
class Matrix:
    """A sparse or dense array, with the ids of its rows and columns."""

    values: Any  # a NumPy array, or SciPy's compressed rows
    rows: list[str]
    columns: list[str]

    @property
    def is_dense(self) -> bool:
        return isinstance(self.values, np.ndarray)

    def checked(self, name: str) -> Matrix:
        """The matrix with floats between 0 and 1, copied only if it has other values."""
        values = self.values
        if values.shape != (len(self.rows), len(self.columns)) or values.dtype.kind not in "biuf":
            wanted = f"{len(self.rows)} proteins by {len(self.columns)} terms"
            raise InputError(f"{name} has shape {values.shape} and type {values.dtype}. It needs numbers for {wanted}.")
        if values.dtype not in (np.float32, np.float64):
            values = values.astype(np.float32)
        stored = values if self.is_dense else values.data
        if (scores := SCORE.within_bounds(stored)) is None:
            wrong = SCORE.first_out_of_bounds(stored)
            if self.is_dense:
                row, column = divmod(wrong, values.shape[1])
            else:
                row = int(np.searchsorted(values.indptr, wrong, "right")) - 1
                column = values.indices[wrong]
            cause = SCORE.out_of_bounds(stored.flat[wrong])
            raise InputError(f"{name}, {self.rows[row]} and {self.columns[column]}: {cause}")
        if scores is not stored:
            values = scores if self.is_dense else type(values)((scores, values.indices, values.indptr), values.shape)
        return Matrix(values, self.rows, self.columns)

    def entries(self) -> Iterator[Triples]:
        """The row, column and score of the entries that are not zero."""
        height, width = self.values.shape
        if self.is_dense:
            yield from DenseScores(self.values, np.arange(height, dtype=np.int32), np.arange(width, dtype=np.int32))
        else:
            row = np.repeat(np.arange(height, dtype=np.int32), np.diff(self.values.indptr))
            kept = slice(None) if self.values.data.all() else self.values.data != 0
            yield row[kept], self.values.indices[kept], self.values.data[kept]

    def as_annotations(self, name: str) -> tuple[pa.Array, pa.Array]:
        """The protein and the term of each entry, which must be a label of 0 or 1."""
        blocks = list(self.checked(name).entries()) or [(np.empty(0, int), np.empty(0, int), np.empty(0))]
        row, column, label = map(np.concatenate, zip(*blocks, strict=True))
        if (label < 1 - ROUNDING).any():
            raise InputError(f"{name} has scores such as {label.min():g}, so it looks like predictions. Give 0 or 1.")
        return accessions(text_array(self.rows)).take(to_arrow(row)), coded(text_array(self.columns), column)

    def entries_per_row(self, columns: Ints | None = None) -> Ints:
        """Of a dense matrix: how many entries of each row are not zero, in all columns or in some."""
        counts = np.zeros(len(self.rows), np.int64)
        for start, block in _row_blocks(self.values) if columns is None or len(columns) else ():
            nonzero = (block if columns is None else block[:, columns]) != 0
            if nonzero.all():
                counts[start : start + len(block)] = nonzero.shape[1]
            else:
                counts[start : start + len(block)] = np.bitwise_count(np.packbits(nonzero, axis=1)).sum(axis=1)
        return counts


def _row_blocks(values: Floats) -> Iterator[tuple[int, Floats]]:
    step = max(1, _CELLS // max(1, values.shape[1]))
    return ((start, values[start : start + step]) for start in range(0, len(values), step))


def as_array(source: Any) -> Floats:
    """A dense array or a torch tensor as a NumPy array. Masked entries become 0, and half precision single."""
    if hasattr(source, "detach"):
        source = source.detach().cpu()
        return (source.float() if source.is_floating_point() and source.element_size() < 4 else source).numpy()
    return np.asarray(np.ma.filled(source, 0))


def as_matrix(source: Any, rows: Ids, columns: Ids) -> Matrix | None:
    """`source` as a matrix, if it is one. Masked entries are no predictions.

    A DataFrame is one if it holds only numbers, under headings other than `protein` and `score`. Its gaps are no
    predictions either.
    """
    if hasattr(source, "iloc"):
        if source.ndim != 2 or source.index.nlevels > 1 or not len(source.columns):
            return None
        headings = source.columns.get_level_values(-1)  # `pivot` may leave the score's name above the terms
        if any(kind.kind not in "biuf" for kind in set(source.dtypes)):
            return None
        if any(role.headed(list(headings)) for role in (PROTEIN, SCORE, LABEL)):
            return None
        values = source.to_numpy(np.float32 if set(source.dtypes) == {np.dtype(np.float32)} else float, na_value=0)
        return Matrix(values, list(map(str, source.index)), list(map(str, headings)))
    if hasattr(source, "columns") or not (hasattr(source, "tocsr") or hasattr(source, "__array__")):
        return None
    if rows is None or columns is None:
        raise InputError("Say what a matrix holds, with rows= (protein ids) and columns= (term ids).")
    values = source.tocsr() if hasattr(source, "tocsr") else as_array(source)
    return Matrix(values, list(map(str, rows)), list(map(str, columns)))
