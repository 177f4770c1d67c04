"""Scored terms grouped by protein: a sparse matrix that keeps its input's order and duplicates."""

from typing import NamedTuple

import numpy as np
from numba import njit

from cafabench.datasets.arrays import Floats, Ints, Triples


class Rows(NamedTuple):
    """Protein p has `terms[start[p]:start[p + 1]]`, with the scores at the same places."""

    start: Ints
    terms: Ints
    scores: Floats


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


@njit(nogil=True, cache=True)
def _count(protein: Ints, term: Ints, part_of: Ints, proteins: int, counts: Ints) -> None:
    for i in range(len(term)):
        counts[part_of[term[i]] * proteins + protein[i]] += 1


@njit(nogil=True, cache=True)
def _place(
    protein: Ints, term: Ints, score: Floats, part_of: Ints, proteins: int, cursor: Ints, terms: Ints, scores: Floats
) -> None:
    for i in range(len(term)):
        row = part_of[term[i]] * proteins + protein[i]
        terms[cursor[row]], scores[cursor[row]] = term[i], score[i]
        cursor[row] += 1
