"""The SEQ score: the terms of the proteins that share short fragments with the target."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, starmap
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.task import Task, incidence
from cafabench.predictors.smiss import strength
from cafabench.predictors.transfer import from_rows
from cafabench.runtime.threads import in_order

T = TypeVar("T")
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
LONGEST = 14  # a fragment is a 64-bit number
_PROTEINS = 30_000  # at a time, while their fragments are indexed
_CODE = np.full(256, -1, np.int8)
_CODE[list(AMINO_ACIDS.encode())] = np.arange(20)


def letters_of(sequences: Sequence[str]) -> Ints:
    """Sequences end to end as positions in AMINO_ACIDS, with -1 after each and for any other letter."""
    return _CODE[np.frombuffer(("*".join(sequences) + "*").encode(), np.uint8)]


def fragments(sequences: Sequence[str], length: int) -> tuple[Ints, Ints]:
    """For each window of the usual twenty letters: its sequence's position, and the window as a number."""
    letters = np.append(letters_of(sequences), np.full(length - 1, -1, np.int8))
    windows = len(letters) - length + 1
    code: Ints = np.zeros(windows, np.int32 if length < 8 else np.int64)
    valid = np.ones(windows, bool)
    for offset in range(length):
        code *= 20
        code += letters[offset : offset + windows]
        valid &= letters[offset : offset + windows] >= 0
    owner = np.repeat(np.arange(len(sequences), dtype=np.int32), [len(sequence) + 1 for sequence in sequences])
    return owner[valid], code[valid]


def shared_fragments(task: Task, length: int, reduce: Callable[[Floats], T]) -> Iterator[T]:
    """For each target, what `reduce` makes of the strength that each training protein has through shared fragments."""
    target, code = fragments(task.sequences(), length)
    coded = pa.array(code).dictionary_encode()
    has = incidence(target, coded.indices.to_numpy(), (len(task.target_rows), len(coded.dictionary)))

    def strengths(rows: Ints) -> csr_array:
        """Equation 4, as the targets' fragments by some training proteins."""
        owner, code = fragments(task.sequences(rows), length)
        found = pc.index_in(pa.array(code), coded.dictionary).fill_null(-1).to_numpy()
        places = found[found >= 0], owner[found >= 0]
        counts = csr_array((np.ones(len(places[0])), places), (has.shape[1], len(rows)))
        counts.data = strength(np.minimum(counts.data / np.maximum(task.lengths[rows] - length, 1)[counts.indices], 1))
        return counts

    parts = np.array_split(task.training_rows, 1 + len(task.training_rows) // _PROTEINS)
    index = list(in_order(strengths, parts))

    def shared(own: slice) -> T:
        return reduce(np.concatenate([_sum_of_rows(part, has.indices[own], has.data[own]) for part in index]))

    return in_order(shared, starmap(slice, pairwise(has.indptr)))


def seq_strength(task: Task, length: int) -> csr_array:
    """Equation 5: the noisy-or over proteins, and then over the target's distinct fragments."""
    labels = task.labels[task.training_rows]

    def terms(shared: Floats) -> tuple[Ints, Floats]:
        proteins = np.flatnonzero(shared > 0)
        total = _sum_of_rows(labels, proteins, shared[proteins]).astype(np.float32)
        found = np.flatnonzero(total > 0)
        return found.astype(np.int32), total[found]

    return from_rows(shared_fragments(task, length, terms), len(task.terms))


def _sum_of_rows(matrix: csr_array, rows: Ints, weights: Floats) -> Floats:
    """A weighted sum. It is nearly dense here, where a sparse product is several times slower."""
    total = np.zeros(matrix.shape[1])
    _add_rows(matrix.indptr, matrix.indices, matrix.data, rows, weights, total)
    return total


@njit(nogil=True, cache=True)
def _add_rows(start: Ints, columns: Ints, values: Floats, rows: Ints, weights: Floats, total: Floats) -> None:
    for n, row in enumerate(rows):
        for at in range(np.uint64(start[row]), np.uint64(start[row + 1])):
            total[np.uint64(columns[at])] += weights[n] * values[at]
