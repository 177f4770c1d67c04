"""A search's result as methods see it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask, to_numpy
from cafabench.datasets.search.shards import Shard


@dataclass(frozen=True, eq=False)
class Hits:
    """Training proteins found by a search, query by query and best first. Each array has an entry for each hit."""

    query: Ints  # a position among the queries
    protein: Ints  # a position in `Task.proteins`
    evalue: Floats
    bitscore: Floats
    identity: Floats  # from 0 to 1
    shape: tuple[int, int]  # the numbers of queries and of proteins

    @classmethod
    def of(cls, shard: Shard, queries: Ints, subjects: Ints) -> Hits:
        """Identical sequences are searched as one; here each protein gets its copy of their hits.

        `queries` is each query's position in the shard. `subjects` is each protein's position in the database, or -1
        if hits to it are not wanted.
        """
        rows = shard.rows
        query, row = _matches(queries, to_numpy(rows["query"]))
        hit, protein = _matches(to_numpy(rows["subject"])[row], subjects)
        evalue, bitscore, identity = (to_numpy(rows[name])[row[hit]] for name in ("evalue", "bitscore", "identity"))
        shape = len(queries), len(subjects)
        return cls(query[hit], protein, 10 ** (evalue / -100), bitscore.astype(float), identity / 1000, shape)

    def matrix(self, values: Floats) -> csr_array:
        """Queries by proteins, with one of `values` for each hit."""
        return csr_array((values, (self.query, self.protein)), self.shape)

    def where(self, keep: Mask) -> Hits:
        """Only the hits that `keep` marks."""
        columns = self.query, self.protein, self.evalue, self.bitscore, self.identity
        query, protein, evalue, bitscore, identity = (column[keep] for column in columns)
        return Hits(query, protein, evalue, bitscore, identity, self.shape)


def _matches(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """All pairs of positions with `left[i] == right[j]`, ordered by i and then j. No value of `left` is negative."""
    order = np.argsort(right, kind="stable")
    size = max(left.max(initial=0), right.max(initial=0)) + 2
    starts = np.searchsorted(right[order], np.arange(size))
    counts = np.diff(starts)[left]
    i = np.repeat(np.arange(len(left)), counts)
    return i, order[np.arange(len(i)) + (starts[left + 1] - np.cumsum(counts))[i]]
