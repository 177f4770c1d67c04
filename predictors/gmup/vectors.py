"""Evidence vectors: for a protein and a candidate term, how many of its partners in each source carry the term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Ints
from cafabench.datasets.networks import Network


@dataclass(frozen=True)
class Vectors:
    """Many candidates have the same vector, so each distinct one is kept once."""

    protein: Ints
    term: Ints
    vector: Ints  # a row of `counts`
    counts: Ints  # distinct vectors by sources


def evidence_vectors(networks: Sequence[Network], offered: csr_array, rows: Ints) -> Vectors:
    """The candidates of the proteins at `rows`. No protein is its own partner, so its own terms never count."""
    per_source = [(network.matrix[rows] @ offered).tocoo() for network in networks]
    width = offered.shape[1]
    keys = np.concatenate([counts.row.astype(np.int64) * width + counts.col for counts in per_source])
    pairs, pair_of = np.unique(keys, return_inverse=True)
    counts = np.zeros((len(pairs), len(networks)), np.uint16)
    source = np.repeat(np.arange(len(networks), dtype=np.int16), [part.nnz for part in per_source])
    counts[pair_of, source] = np.concatenate([part.data for part in per_source]).clip(max=np.iinfo(np.uint16).max)
    distinct, vector = _distinct_rows(counts)
    return Vectors(rows[pairs // width], pairs % width, vector, distinct)


def _distinct_rows(counts: Ints) -> tuple[Ints, Ints]:
    """What `np.unique(counts, axis=0, return_inverse=True)` gives, many times sooner: each row becomes one number."""
    number = np.zeros(len(counts), np.int64)
    for column in counts.T:
        if number.max(initial=0) >= 1 << 46:  # renumber, before another column's 16 bits overflow
            number = np.unique(number, return_inverse=True)[1]
        number = number * (int(column.max(initial=0)) + 1) + column
    distinct, position = np.unique(number, return_inverse=True)
    example = np.zeros(len(distinct), np.int64)
    example[position] = np.arange(len(position))
    return counts[example], position
