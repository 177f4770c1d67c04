"""Passing scores up the ontology, one protein at a time.

Compiled code indexes arrays by unsigned integers, which spares numba a test for negative ones at every access.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numba import boolean
from numba.extending import intrinsic, overload

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.ontology import Ontology
from cafabench.metrics.rows import DenseRows, Predicted, Rows
from cafabench.runtime.compiled import compiled
from cafabench.runtime.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array, sparray

_ONE, _WORD = np.uint64(1), np.uint64(64)


class Graph(NamedTuple):
    """An ontology's edges, and the rules for propagating along them."""

    start: Ints  # term t's parents are `parents[start[t]:start[t + 1]]`
    parents: Ints
    fill: bool  # a term's own score stands, even below a child's

    @classmethod
    def of(cls, ontology: Ontology, fill: bool = False) -> Graph:
        start, parents = (edges.astype(np.uint32) for edges in ontology.edges)
        return cls(start, parents, fill)


class Workspace(NamedTuple):
    """A thread's working memory. `propagate_protein` leaves its result in `terms` and `scores`, and the rest zeroed."""

    pending: Ints  # one bit for each term
    own: Floats  # the score that a term was given
    inherited: Floats  # the highest score of its children
    terms: Ints
    scores: Floats

    @classmethod
    def of(cls, graph: Graph) -> Workspace:
        size = len(graph.start)
        return cls(
            pending=np.zeros(size // 64 + 1, np.uint64),
            own=np.zeros(size),
            inherited=np.zeros(size),
            terms=np.empty(size, np.uint32),
            scores=np.empty(size),
        )


@intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    """The position of a word's lowest set bit, as one machine instruction."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        never_zero = context.get_constant(boolean, True)
        return builder.cttz(arguments[0], never_zero)

    return word(word), generate


def _take_scores(rows: Predicted, protein: int, own: Floats, pending: Ints) -> np.uint64:
    """Put a protein's highest score for each term into `own`, make those terms `pending`, and return the first."""
    raise TypeError("Only compiled code can call this.")


@overload(_take_scores, strict=False)
def _take_scores_for(rows: Any, protein: Any, own: Any, pending: Any) -> Callable[..., np.uint64]:
    return _take_sparse if rows.instance_class is Rows else _take_dense


def _take_sparse(rows: Rows, protein: int, own: Floats, pending: Ints) -> np.uint64:
    start, terms, scores = rows
    first = np.uint64(len(own))
    for i in range(np.uint64(start[protein]), np.uint64(start[protein + 1])):
        if scores[i] > 0:
            term = np.uint64(terms[i])
            own[term] = max(own[term], scores[i])
            pending[term // _WORD] |= _ONE << (term % _WORD)
            first = min(first, term)
    return first


def _take_dense(rows: DenseRows, protein: int, own: Floats, pending: Ints) -> np.uint64:
    matrix, row_of, columns, terms = rows
    first = np.uint64(len(own))
    if row_of[protein] < 0:
        return first
    scores = matrix[row_of[protein]]
    for i in range(np.uint64(len(columns))):
        score = np.float64(scores[columns[i]])
        if score > 0:
            term = np.uint64(terms[i])
            own[term] = max(own[term], score)
            pending[term // _WORD] |= _ONE << (term % _WORD)
            first = min(first, term)
    return first


@compiled
def propagate_protein(graph: Graph, rows: Predicted, protein: int, workspace: Workspace) -> np.uint64:
    """Propagate one protein's scores, and return how many terms then have one.

    Children come before parents, so taking the pending terms in order visits each term and edge once.
    """
    pending, own, inherited, terms, scores = workspace
    start, parents, fill = graph
    first = _take_scores(rows, protein, own, pending)
    count = np.uint64(0)
    for word in range(first // _WORD, np.uint64(len(pending))):
        while pending[word]:
            bits = pending[word]
            pending[word] = bits & (bits - _ONE)
            term = np.uint64(word) * _WORD + _lowest_bit(bits)
            score = own[term] if fill and own[term] > 0 else max(own[term], inherited[term])
            own[term] = inherited[term] = 0
            for edge in range(np.uint64(start[term]), np.uint64(start[term + _ONE])):
                parent = np.uint64(parents[edge])
                inherited[parent] = max(inherited[parent], score)
                pending[parent // _WORD] |= _ONE << (parent % _WORD)
            terms[count] = term
            scores[count] = score
            count += _ONE
    return count


@compiled
def _propagate_each(graph: Graph, rows: Predicted, proteins: Ints, workspace: Workspace, out: Rows) -> None:
    """Fill `out.start`, and as much of the rest as there is room for."""
    start, terms, scores = out
    propagated_terms, propagated_scores = workspace.terms, workspace.scores
    for row in range(len(proteins)):
        count = np.int64(propagate_protein(graph, rows, proteins[row], workspace))
        start[row + 1] = start[row] + count
        for i in range(min(count, len(terms) - start[row])):
            terms[start[row] + i] = propagated_terms[i]
            scores[start[row] + i] = propagated_scores[i]


def propagate_rows(graph: Graph, rows: Predicted, proteins: Ints | None = None) -> Rows:
    """The rows of all or some `proteins` with every ancestor, each protein's terms distinct and in order."""
    proteins = np.arange(rows.protein_count) if proteins is None else proteins
    workspace, start = Workspace.of(graph), np.zeros(len(proteins) + 1, np.int64)
    _propagate_each(graph, rows, proteins, workspace, Rows(start, np.empty(0, np.uint32), np.empty(0)))  # for the size
    propagated = Rows(start, np.empty(start[-1], np.uint32), np.empty(start[-1]))
    _propagate_each(graph, rows, proteins, workspace, propagated)
    return propagated


def propagate(ontology: Ontology, scores: sparray | Floats) -> csr_array:
    """Give each term the highest score among itself and its descendants.

    Args:
        ontology: The ontology whose terms are the columns.
        scores: Proteins by all the ontology's terms, sparse or dense.

    Returns:
        A sparse matrix of the same shape.

    Examples:
        >>> ontology = cafabench.load_split("human").ontology
        >>> scores = np.zeros((1, len(ontology)))
        >>> scores[0, ontology.index["GO:0005515"]] = 0.8
        >>> [ontology.names[term] for term in propagate(ontology, scores).indices]
        ['protein binding', 'binding', 'molecular_function']
    """
    from scipy.sparse import csr_array

    matrix = csr_array(scores)
    if matrix.ndim != 2 or matrix.shape[1] != len(ontology):
        raise InputError(f"The scores have shape {matrix.shape}. They need a column for each of {len(ontology)} terms.")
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
