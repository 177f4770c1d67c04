"""Passing scores up the ontology, one protein at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.ontology import Ontology
from cafabench.metrics.rows import Rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Graph(NamedTuple):
    """An ontology's edges, and the rules for climbing them."""

    start: Ints
    parents: Ints
    fill: bool  # a term's own score stands, even below a child's
    max_terms: int

    @classmethod
    def of(cls, ontology: Ontology, fill: bool = False, max_terms: int | None = None) -> Graph:
        start, parents = (edges.astype(np.uint32) for edges in ontology.edges)
        return cls(start, parents, fill, len(ontology) if max_terms is None else min(max_terms, len(ontology)))


class Scratch(NamedTuple):
    """A thread's working memory. `climb` leaves its result in `terms` and `scores`, and the rest zeroed."""

    pending: Ints  # one bit for each term
    own: Floats
    below: Floats
    terms: Ints
    scores: Floats

    @classmethod
    def of(cls, graph: Graph) -> Scratch:
        size = len(graph.start)
        return cls(
            np.zeros(size // 64 + 1, np.uint64),
            np.zeros(size),
            np.zeros(size),
            np.empty(size, np.uint32),
            np.empty(size),
        )


@njit(nogil=True, cache=True)
def climb(graph: Graph, rows: Rows, protein: int, scratch: Scratch) -> np.int64:
    """Propagate one protein's scores, and return how many terms then have one.

    Children come before parents, so taking the pending terms in order visits each term and edge once.
    """
    pending, own, below, terms, scores = scratch
    start, parents, fill, max_terms = graph
    one, six, low = np.uint64(1), np.uint64(6), np.uint64(63)
    distinct, first = 0, np.uint64(len(pending))
    for i in range(np.uint64(rows.start[protein]), np.uint64(rows.start[protein + 1])):
        if rows.scores[i] > 0 and distinct <= max_terms:
            term = np.uint64(rows.terms[i])
            distinct += own[term] == 0
            own[term] = max(own[term], rows.scores[i])
            pending[term >> six] |= one << (term & low)
            first = min(first, term >> six)
    count = np.uint64(0)
    for word in range(first, np.uint64(len(pending))):
        while pending[word]:
            bits = pending[word]
            pending[word] = bits & (bits - one)
            term = (np.uint64(word) << six) + np.uint64(trailing_zeros(bits))
            score = own[term] if fill and own[term] > 0 else max(own[term], below[term])
            own[term] = below[term] = 0
            for edge in range(np.uint64(start[term]), np.uint64(start[term + one])):
                parent = np.uint64(parents[edge])
                below[parent] = max(below[parent], score)
                pending[parent >> six] |= one << (parent & low)
            terms[count], scores[count] = term, score
            count += one
    return np.int64(count)


@njit(nogil=True, cache=True)
def _climb_all(graph: Graph, rows: Rows, scratch: Scratch, out: Rows, write: bool) -> None:
    at = 0
    for protein in range(len(rows.start) - 1):
        count = climb(graph, rows, protein, scratch)
        for i in range(count * write):
            out.terms[at + i], out.scores[at + i] = scratch.terms[i], scratch.scores[i]
        at += count
        out.start[protein + 1] = at


def propagate_rows(graph: Graph, rows: Rows) -> Rows:
    """Rows with every ancestor, each protein's terms distinct and in order."""
    out, scratch = Rows(np.zeros(len(rows.start), np.int64), rows.terms[:0], rows.scores[:0]), Scratch.of(graph)
    _climb_all(graph, rows, scratch, out, False)
    out = Rows(out.start, np.empty(out.start[-1], np.uint32), np.empty(out.start[-1]))
    _climb_all(graph, rows, scratch, out, True)
    return out


def propagate(ontology: Ontology, scores: Any) -> csr_array:
    """A sparse proteins-by-terms matrix in which each term has the highest score among itself and its descendants."""
    from scipy.sparse import csr_array

    matrix = csr_array(scores)
    rows = Rows(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data.astype(float))
    start, terms, values = propagate_rows(Graph.of(ontology), rows)
    return csr_array((values, terms.view(np.int32), start), matrix.shape)


def spread(values: Floats, start: Ints, onto: csr_array, ontology: Ontology) -> csr_array:
    """Give each of `values` to the terms in its row of `onto`, and propagate. Protein p's begin at `start[p]`."""
    from scipy.sparse import csr_array

    repeated = np.repeat(values, np.diff(onto.indptr)), onto.indices, onto.indptr[start]
    return propagate(ontology, csr_array(repeated, (len(start) - 1, len(ontology))))


def without_implied(ontology: Ontology, scores: csr_array) -> csr_array:
    """Propagated scores, less those that a descendant has too. Propagating the result gives them back."""
    return scores.multiply(scores > spread(scores.data, scores.indptr, ontology.parents[scores.indices], ontology))
