"""What a method returns, checked and made a targets-by-terms matrix."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Triples
from cafabench.datasets.readers.account import Account
from cafabench.datasets.readers.matrices import DenseScores, as_matrix
from cafabench.datasets.readers.predictions import Reading, match_predictions
from cafabench.datasets.task import Task
from cafabench.datasets.vocabulary import Vocabulary
from cafabench.runtime.errors import InputError

Scores: TypeAlias = csr_array | Floats
"""Targets by terms, sparse or dense."""

_NAME = "the method's result"
_SPARSE = 0.1  # the share of entries below which a dense matrix is stored as a sparse one


def checked_scores(task: Task, returned: object) -> tuple[Scores, Account]:
    """The scores, sparse or dense; and what became of a table's rows.

    A pair that was given twice stays twice, for the scorer to keep the higher.
    """
    shape = len(task.target_rows), len(task.terms)
    matrix = as_matrix(returned, task.targets, task.terms)
    if isinstance(returned, Reading) or hasattr(returned, "columns"):
        reading = returned if isinstance(returned, Reading) else read_output(task, matrix or returned)
        return _compact(reading.scores, shape), reading.account
    if matrix is None:
        raise InputError(
            f"The method returned {type(returned).__name__}, not a DataFrame or a targets-by-terms matrix."
        )
    values = matrix.checked(_NAME).values
    if not matrix.is_dense:
        return csr_array(values), Account()
    return _compact(DenseScores(values, *(np.arange(size, dtype=np.int32) for size in shape)), shape), Account()


def _compact(scores: list[Triples] | DenseScores, shape: tuple[int, int]) -> Scores:
    """Dense scores stay dense unless nearly all are 0, for listing an entry takes several times its own room."""
    if not isinstance(scores, DenseScores) or np.count_nonzero(scores.values) < _SPARSE * shape[0] * shape[1]:
        return from_blocks(scores, shape)
    if all(map(np.array_equal, (scores.proteins, scores.terms), map(np.arange, shape))):
        return scores.values
    ordered = np.zeros(shape, scores.values.dtype)
    for row, term, score in scores:
        np.maximum.at(ordered.reshape(-1), np.ravel_multi_index((row, term), shape), score)
    return ordered


def read_output(task: Task, table: object) -> Reading:
    """A table or file of predictions, as positions among the task's targets and terms."""
    return match_predictions(table, task.ontology, Vocabulary.of(task.targets), task.ontology.vocabulary(), _NAME)


def as_scores(task: Task, returned: object) -> csr_array:
    """`checked_scores` as a sparse matrix of doubles."""
    return csr_array(checked_scores(task, returned)[0], dtype=float)


def from_blocks(blocks: Iterable[Triples], shape: tuple[int, int]) -> csr_array:
    """A matrix that keeps each row's entries in their order, repeats included."""
    if not (columns := list(zip(*blocks, strict=True))):
        return csr_array(shape)
    row, term, score = (np.concatenate(columns.pop(0)) for _ in range(3))  # each column's blocks are freed in turn
    order = slice(None) if (row[1:] >= row[:-1]).all() else np.argsort(row, kind="stable")
    start = np.searchsorted(row[order], np.arange(shape[0] + 1, dtype=row.dtype))
    index_type = np.int32 if len(row) < 2**31 else np.int64
    return csr_array((score[order], term[order].astype(index_type, copy=False), start.astype(index_type)), shape)


def without_repeats(scores: Scores) -> csr_array:
    """A sparse matrix with the highest score of each pair, and no zeros."""
    matrix = csr_array(scores, copy=True)
    matrix.sort_indices()
    if not matrix.has_canonical_format:
        pairs = matrix.tocoo()
        firsts = np.flatnonzero(np.diff(pairs.row, prepend=-1) | np.diff(pairs.col, prepend=-1))
        highest = np.maximum.reduceat(pairs.data, firsts)
        matrix = csr_array((highest, (pairs.row[firsts], pairs.col[firsts])), matrix.shape)
    matrix.eliminate_zeros()
    return matrix
