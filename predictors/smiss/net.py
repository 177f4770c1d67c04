"""The NET score: the terms that go with those of the best hit's neighbours."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numba import njit
from scipy.sparse import csr_array, vstack

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.task import INTERACTIONS, Hits, Task
from cafabench.predictors.smiss import strength
from cafabench.predictors.smiss.mis import hit_confidence

Choice = Literal["paper", "interactions", "hic"]
"""`paper` takes the Hi-C network where the hit is in it, and its species' interactions otherwise."""


def best_hits(hits: Hits) -> Hits:
    first = np.diff(hits.query, prepend=-1) > 0
    return hits.where(first & (hit_confidence(hits.evalue) > 0))


def assign_networks(task: Task, proteins: Ints, choice: Choice) -> Iterator[tuple[str, csr_array, Ints]]:
    """Each network's name and adjacency matrix, with the positions of those `proteins` that use it."""
    waiting = np.ones(len(proteins), bool)
    if choice != "interactions":
        hic = task.links("hic").sign()
        waiting = np.diff(hic.indptr)[proteins] == 0
        yield "Hi-C", hic, np.flatnonzero(~waiting)
    if choice != "hic":
        interactions = task.links(*INTERACTIONS).sign()
        for taxon in np.unique(task.taxa[proteins[waiting]]):
            ours = task.taxa == taxon
            within = interactions.multiply(ours).multiply(ours[:, None]).tocsr()
            within.eliminate_zeros()
            yield f"interactions of taxon {taxon}", within, np.flatnonzero(waiting & ours[proteins])


def transitions(labels: csr_array, network: csr_array, terms: Ints) -> csr_array:
    """Equation 3: P(j | i) for each i in `terms`. F(i, j) counts the edges from a protein with i to one with j."""
    counts = (labels[:, terms].T.tocsr() @ network @ labels).astype(float)
    counts.data /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    return counts


def _blocks(task: Task, hits: Hits, choice: Choice) -> Iterator[tuple[Ints, csr_array]]:
    """Some queries at a time, and the strength of their terms."""
    best = best_hits(hits)
    confidence = hit_confidence(best.evalue)
    for _, network, users in assign_networks(task, best.protein, choice):
        nearby = network[best.protein[users]] @ task.labels
        terms = np.unique(nearby.indices)
        given, nearby = transitions(task.labels, network, terms), nearby[:, terms]
        reached = np.unique(given.indices)
        given = given[:, reached]
        for start in range(0, len(users) if len(reached) else 0, 256):
            block, part = users[start : start + 256], nearby[start : start + 256]
            missed = np.ones((len(block), len(reached)))
            _multiply_misses(
                part.indptr, part.indices, given.indptr, given.indices, given.data, confidence[block], missed
            )
            found = csr_array(strength(1 - missed).astype(np.float32))
            yield (
                best.query[block],
                csr_array((found.data, reached[found.indices], found.indptr), (len(block), len(task.terms))),
            )


@njit(nogil=True, cache=True)
def _multiply_misses(
    start: Ints, nearby: Ints, given_start: Ints, given_term: Ints, given: Floats, confidence: Floats, missed: Floats
) -> None:
    for target in range(len(missed)):
        row, weight = missed[target], confidence[target]
        for i in nearby[start[target] : start[target + 1]]:
            for at in range(np.uint64(given_start[i]), np.uint64(given_start[i + 1])):
                row[np.uint32(given_term[at])] *= 1 - weight * given[at]


def net_strength(task: Task, search: str, network: Choice) -> csr_array:
    return from_hits(task, task.hits(search), network)


def from_hits(task: Task, hits: Hits, choice: Choice) -> csr_array:
    parts = list(_blocks(task, hits, choice))
    place = np.zeros(len(task.target_rows), int)  # row 0 is empty, for the targets without a network
    if parts:
        queries = np.concatenate([queries for queries, _ in parts])
        place[queries] = 1 + np.arange(len(queries))
    return vstack([csr_array((1, len(task.terms)), dtype=np.float32), *(found for _, found in parts)], "csr")[place]
