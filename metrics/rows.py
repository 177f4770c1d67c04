"""Scored terms by protein, in the two forms that compiled code reads."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, Ints, Mask, Triples
from cafabench.datasets.readers.matrices import DenseScores
from cafabench.runtime.compiled import compiled

_BLOCKS_BETWEEN_RELEASES = 32  # of the memory that Arrow keeps for itself


class Rows(NamedTuple):
    """A sparse matrix that keeps its input's order and duplicates.

    Protein p has `terms[start[p]:start[p + 1]]`, with the scores at the same places.
    """

    start: Ints
    terms: Ints
    scores: Floats

    @property
    def protein_count(self) -> int:
        return len(self.start) - 1

    def all_scores(self) -> Floats:
        return self.scores[self.start[0] : self.start[-1]]

    def proteins(self) -> Ints:
        """The protein of each entry."""
        return np.repeat(np.arange(self.protein_count), np.diff(self.start))

    def where(self, kept: Mask) -> "Rows":
        """These rows with only some of their entries."""
        return Rows(np.concatenate([[0], np.cumsum(kept)])[self.start], self.terms[kept], self.scores[kept])


class DenseRows(NamedTuple):
    """Some columns of the caller's own dense matrix, which is read where it lies."""

    matrix: Floats
    row_of: Ints  # for each protein; -1 if it has none
    columns: Ints
    terms: Ints  # of those columns

    @property
    def protein_count(self) -> int:
        return len(self.row_of)

    def all_scores(self) -> Floats:
        return self.matrix[np.ix_(self.row_of[self.row_of >= 0], self.columns)]


Predicted = Rows | DenseRows


def frozen(values: np.ndarray, dtype: type) -> np.ndarray:
    """Numba compiles anew for each type of array, and read-only is a type. This keeps to one."""
    view: np.ndarray = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


def group_dense(dense: DenseScores, proteins: int, part_of: Ints, parts: int) -> list[DenseRows]:
    """A view of a dense matrix for each part of the ontology. No two of its rows may be one protein's."""
    matrix = dense.values.view()
    matrix.flags.writeable = False
    row_of = np.full(proteins, -1)
    row_of[dense.proteins[dense.proteins >= 0]] = np.flatnonzero(dense.proteins >= 0)
    columns = [np.flatnonzero((dense.terms >= 0) & (part_of[dense.terms] == part)) for part in range(parts)]
    return [DenseRows(matrix, row_of, ours.astype(np.uint32), dense.terms[ours].astype(np.uint32)) for ours in columns]


def group(blocks: list[Triples], proteins: int, part_of: Ints, parts: int) -> list[Rows]:
    """Rows for each part of the ontology, by a counting sort. It empties `blocks` to free their memory."""
    part_of = frozen(part_of, np.int32)
    counts = np.zeros(parts * proteins + 1, np.int64)
    for protein, term, _ in blocks:
        _count(frozen(protein, np.int32), frozen(term, np.int32), part_of, proteins, counts)
    start = np.cumsum(counts)  # where each row ends, until `_place` has filled it from its end
    terms, scores = np.empty(start[-1], np.uint32), np.empty(start[-1])
    while blocks:  # the last first, since memory goes back to the system in that order
        protein, term, score = blocks.pop()
        block = frozen(protein, np.int32), frozen(term, np.int32), frozen(score, float)
        _place(*block, part_of, proteins, Rows(start, terms, scores))
        if len(blocks) % _BLOCKS_BETWEEN_RELEASES == _BLOCKS_BETWEEN_RELEASES - 1:
            pa.default_memory_pool().release_unused()
    return [Rows(start[part * proteins : (part + 1) * proteins + 1], terms, scores) for part in range(parts)]


@compiled
def _count(protein: Ints, term: Ints, part_of: Ints, proteins: int, counts: Ints) -> None:
    for i in range(len(term)):
        counts[part_of[term[i]] * proteins + protein[i]] += 1


@compiled
def _place(protein: Ints, term: Ints, score: Floats, part_of: Ints, proteins: int, out: Rows) -> None:
    start, terms, scores = out
    for i in range(len(term) - 1, -1, -1):
        row = part_of[term[i]] * proteins + protein[i]
        start[row] -= 1
        terms[start[row]] = term[i]
        scores[start[row]] = score[i]


@compiled
def cut_to_limit(rows: Rows, max_terms: int, terms: int) -> int:
    """Set to 0 a protein's scores from where it has more than `max_terms` terms, and return how many were not 0.

    So one more term than the limit stays, as in cafaeval. `terms` is the ontology's size.
    """
    last_protein = np.full(terms, -1)  # to have each term
    cut = 0
    for protein in range(len(rows.start) - 1):
        if rows.start[protein + 1] - rows.start[protein] - 1 <= max_terms:
            continue
        distinct = 0
        for i in range(rows.start[protein], rows.start[protein + 1]):
            if rows.scores[i] > 0 and distinct > max_terms:
                rows.scores[i] = 0
                cut += 1
            elif rows.scores[i] > 0 and last_protein[rows.terms[i]] != protein:
                last_protein[rows.terms[i]] = protein
                distinct += 1
    return cut
