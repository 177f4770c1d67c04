"""Scored terms grouped by protein: a sparse matrix that keeps its input's order and duplicates."""

from typing import NamedTuple

import numpy as np

from cafabench.datasets.arrays import Floats, Ints, Mask, Triples
from cafabench.runtime.compiled import compiled


class Rows(NamedTuple):
    """Protein p has `terms[start[p]:start[p + 1]]`, with the scores at the same places."""

    start: Ints
    terms: Ints
    scores: Floats

    def proteins(self) -> Ints:
        """The protein of each entry."""
        return np.repeat(np.arange(len(self.start) - 1), np.diff(self.start))

    def where(self, kept: Mask) -> "Rows":
        """These rows with only some of their entries."""
        return Rows(np.concatenate([[0], np.cumsum(kept)])[self.start], self.terms[kept], self.scores[kept])


def frozen(values: np.ndarray, dtype: type) -> np.ndarray:
    """Numba compiles anew for each type of array, and read-only is a type. This keeps to one."""
    view: np.ndarray = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


def group(blocks: list[Triples], proteins: int, part_of: Ints, parts: int) -> list[Rows]:
    """Rows for each part of the ontology, by a counting sort. It empties `blocks` to free their memory."""
    part_of = frozen(part_of, np.int32)
    cursor = np.zeros(parts * proteins + 1, np.int64)
    for protein, term, _ in blocks:
        _count(frozen(protein, np.int32), frozen(term, np.int32), part_of, proteins, cursor[1:])
    start = np.cumsum(cursor, out=cursor).copy()
    terms, scores = np.empty(start[-1], np.uint32), np.empty(start[-1])
    blocks.reverse()
    while blocks:
        protein, term, score = blocks.pop()
        _place(
            frozen(protein, np.int32),
            frozen(term, np.int32),
            frozen(score, float),
            part_of,
            proteins,
            cursor,
            terms,
            scores,
        )
    return [Rows(start[part * proteins : (part + 1) * proteins + 1], terms, scores) for part in range(parts)]


@compiled
def _count(protein: Ints, term: Ints, part_of: Ints, proteins: int, counts: Ints) -> None:
    for i in range(len(term)):
        counts[part_of[term[i]] * proteins + protein[i]] += 1


@compiled
def _place(
    protein: Ints, term: Ints, score: Floats, part_of: Ints, proteins: int, cursor: Ints, terms: Ints, scores: Floats
) -> None:
    for i in range(len(term)):
        row = part_of[term[i]] * proteins + protein[i]
        terms[cursor[row]], scores[cursor[row]] = term[i], score[i]
        cursor[row] += 1
