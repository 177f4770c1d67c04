"""The SEQ score: the terms of the proteins that share short fragments with the target."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, vstack

from cafabench.datasets.arrays import Ints
from cafabench.datasets.task import Task
from cafabench.predictors.smiss import strength

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
LONGEST = 14  # a fragment is a 64-bit number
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


def shared_fragments(task: Task, length: int) -> Iterator[csr_array]:
    """Some targets at a time, by proteins: the strength that each protein gives its terms through shared fragments."""
    target, code = fragments(task.sequences(), length)
    coded = pa.array(code).dictionary_encode()
    shape = len(task.target_rows), len(coded.dictionary)
    has = csr_array((np.ones(len(code)), (target, coded.indices.to_numpy())), shape).sign()

    owner, code = fragments(task.sequences(task.training_rows), length)
    found = pc.index_in(pa.array(code), coded.dictionary).fill_null(-1).to_numpy()
    places = found[found >= 0], task.training_rows.astype(np.int32)[owner[found >= 0]]
    counts = csr_array((np.ones(len(places[0]), np.float32), places), (shape[1], len(task.taxa)))
    del owner, code, found, places

    windows = np.maximum(task.lengths - length, 1)
    counts.data = strength(np.minimum(counts.data / windows[counts.indices], 1))  # equation 4
    for start in range(0, shape[0], 256):
        yield has[start : start + 256] @ counts


def seq_strength(task: Task, length: int) -> csr_array:
    """Equation 5: the noisy-or over proteins, and then over the target's distinct fragments."""
    labels = task.labels.astype(float)
    return vstack([(block @ labels).astype(np.float32) for block in shared_fragments(task, length)], "csr")
