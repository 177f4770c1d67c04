"""The SEQ score: the terms of the proteins that share short fragments with the target."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.networks import incidence
from cafabench.datasets.residues import letters_of
from cafabench.datasets.task import Task
from cafabench.predictors.smiss import strength
from cafabench.predictors.smiss.combination import Row, rows_of
from cafabench.runtime.compiled import compiled
from cafabench.runtime.threads import in_order

T = TypeVar("T")
LONGEST = 14  # a fragment is a 64-bit number
_PROTEINS = 20_000  # at a time, while their fragments are indexed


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
    numbered = pa.array(code).dictionary_encode()
    wanted = numbered.dictionary
    target_fragments = incidence(target, numbered.indices.to_numpy(), (len(task.target_rows), len(wanted)))

    def strengths(rows: Ints) -> csr_array:
        """Equation 4, as the targets' fragments by some training proteins."""
        owner, code = fragments(task.sequences(rows), length)
        fragment = pc.index_in(pa.array(code), wanted).fill_null(-1).to_numpy()
        places = fragment[fragment >= 0], owner[fragment >= 0]
        counts = csr_array((np.ones(len(places[0])), places), (len(wanted), len(rows)))
        counts.data = strength(np.minimum(counts.data / np.maximum(task.lengths[rows] - length, 1)[counts.indices], 1))
        return counts

    batches = np.array_split(task.training_rows, 1 + len(task.training_rows) // _PROTEINS)
    index = list(in_order(strengths, batches))

    def shared(row: Row) -> T:
        return reduce(np.concatenate([_sum_of_rows(batch, *row) for batch in index]))

    return in_order(shared, rows_of(target_fragments))


def seq_strengths(task: Task, length: int) -> Iterator[Row]:
    """Equation 5 for each target: the noisy-or over proteins, and then over the target's distinct fragments."""
    labels = task.labels[task.training_rows]

    def to_terms(shared: Floats) -> Row:
        proteins = np.flatnonzero(shared > 0)
        total = _sum_of_rows(labels, proteins, shared[proteins]).astype(np.float32)
        terms = np.flatnonzero(total > 0)
        return terms.astype(np.int32), total[terms]

    return shared_fragments(task, length, to_terms)


def _sum_of_rows(matrix: csr_array, rows: Ints, weights: Floats) -> Floats:
    """A weighted sum. It is nearly dense here, where a sparse product is several times slower."""
    total = np.zeros(matrix.shape[1])
    _add_rows(matrix.indptr, matrix.indices, matrix.data, rows, weights, total)
    return total


@compiled
def _add_rows(start: Ints, columns: Ints, values: Floats, rows: Ints, weights: Floats, total: Floats) -> None:
    # Unsigned positions spare numba its check for negative ones.
    for nth, row in enumerate(rows):
        for entry in range(np.uint64(start[row]), np.uint64(start[row + 1])):
            total[np.uint64(columns[entry])] += weights[nth] * values[entry]
