"""Some target-term pairs, and looking up sparse or dense tables at them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.entries import row_of_entries
from cafabench.runtime.compiled import compiled

Places = tuple[Ints, Ints]
"""A sparse matrix's row starts and columns."""


@dataclass(frozen=True)
class Pairs:
    pattern: csr_array  # targets by terms; its entries, in order, are the pairs

    @cached_property
    def target(self) -> Ints:
        return row_of_entries(self.pattern)

    @property
    def term(self) -> Ints:
        return np.asarray(self.pattern.indices)

    def matrix(self, values: Floats) -> csr_array:
        """Targets by terms, with one of `values` for each pair."""
        return csr_array((values, self.pattern.indices, self.pattern.indptr), self.pattern.shape)

    def values_in(self, matrix: csr_array) -> Floats:
        """Each pair's value in a matrix of targets by terms."""
        return self.sums_in(matrix, eye_array(matrix.shape[1], dtype=np.float32, format="csr"))

    def sums_in(self, matrix: csr_array, related: csr_array) -> Floats:
        """For each pair, the sum of its target's row of `matrix` over the terms that are `related` to its term."""
        return _gather(_places(matrix), matrix.data.astype(float, copy=False), _places(related), _places(self.pattern))

    def values_in_table(self, table: Floats, terms: Ints, otherwise: float) -> Floats:
        """Each pair's value in a table of targets by some `terms`."""
        column = np.full(self.pattern.shape[1], -1)
        column[terms] = np.arange(len(terms))
        listed = column[self.term] >= 0
        values = np.full(len(listed), otherwise, float)
        values[listed] = table[self.target[listed], column[self.term[listed]]]
        return values


def _places(matrix: csr_array) -> Places:
    return matrix.indptr.astype(np.int32, copy=False), matrix.indices.astype(np.int32, copy=False)


@compiled
def _gather(places: Places, values: Floats, related: Places, pairs: Places) -> Floats:
    starts, columns = places
    related_starts, related_terms = related
    pair_starts, terms = pairs
    row = np.zeros(len(related_starts))
    sums = np.zeros(len(terms))
    for target in range(len(starts) - 1):
        for entry in range(starts[target], starts[target + 1]):
            row[columns[entry]] = values[entry]
        for pair in range(pair_starts[target], pair_starts[target + 1]):
            for entry in range(related_starts[terms[pair]], related_starts[terms[pair] + 1]):
                sums[pair] += row[related_terms[entry]]
        for entry in range(starts[target], starts[target + 1]):
            row[columns[entry]] = 0
    return sums
