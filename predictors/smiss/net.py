"""The NET score: the terms that go with those of the best hit's neighbours."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from scipy.sparse import csr_array, vstack

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.networks import INTERACTIONS
from cafabench.datasets.search.hits import Hits
from cafabench.datasets.task import Task
from cafabench.predictors.smiss import strength
from cafabench.predictors.smiss.mis import hit_confidence
from cafabench.runtime.compiled import compiled

Choice = Literal["paper", "interactions", "hic"]
"""`paper` takes the Hi-C network where the hit is in it, and its species' interactions otherwise."""

_TARGETS = 256  # at a time, as a dense block


def best_hits(hits: Hits) -> Hits:
    """Each query's first hit, if that has any confidence."""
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
            in_species = task.taxa == taxon
            within = interactions.multiply(in_species).multiply(in_species[:, None]).tocsr()
            within.eliminate_zeros()
            yield f"interactions of taxon {taxon}", within, np.flatnonzero(waiting & in_species[proteins])


def transitions(labels: csr_array, network: csr_array, terms: Ints) -> csr_array:
    """Equation 3: P(j | i) for each i in `terms`. F(i, j) counts the edges from a protein with i to one with j."""
    counts = labels[:, terms].T.tocsr() @ network @ labels
    counts.data = counts.data.astype(float)
    counts.data /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    return counts


def net_strength(task: Task, search: str, network: Choice) -> csr_array:
    """Targets by terms: the strength of the NET score."""
    return from_hits(task, task.hits(search), network)


def from_hits(task: Task, hits: Hits, choice: Choice) -> csr_array:
    """The same from given hits."""
    blocks = [csr_array((1, len(task.terms)), dtype=np.float32)]
    row_of = np.zeros(len(task.target_rows), int)  # row 0 is empty, for the targets without a network
    for queries, block in _blocks(task, hits, choice):
        row_of[queries] = row_of.max() + 1 + np.arange(len(queries))
        blocks.append(block)
    return vstack(blocks, "csr")[row_of]


def _blocks(task: Task, hits: Hits, choice: Choice) -> Iterator[tuple[Ints, csr_array]]:
    """Some queries at a time, and the strength of their terms."""
    best = best_hits(hits)
    confidence = hit_confidence(best.evalue)
    for _, network, users in assign_networks(task, best.protein, choice):
        nearby = network[best.protein[users]] @ task.labels  # the neighbours' terms
        if not nearby.nnz:
            continue
        # Both axes are narrowed to the terms in use, which keeps a dense block small.
        sources = np.unique(nearby.indices)
        nearby = nearby[:, sources]
        conditional = transitions(task.labels, network, sources)
        reached = np.flatnonzero(np.bincount(conditional.indices)).astype(np.int32)
        conditional = conditional[:, reached]
        for start in range(0, len(users), _TARGETS):
            block = slice(start, start + _TARGETS)
            narrow = csr_array(_strengths(nearby[block], conditional, confidence[users[block]]))
            shape = narrow.shape[0], len(task.terms)
            yield best.query[users[block]], csr_array((narrow.data, reached[narrow.indices], narrow.indptr), shape)


def _strengths(nearby: csr_array, conditional: csr_array, confidence: Floats) -> Floats:
    """For each target and term j, the noisy-or of M x P(j | i) over its nearby terms i."""
    missed = np.ones((len(confidence), conditional.shape[1]))
    entries = conditional.indptr, conditional.indices, conditional.data
    _multiply_misses(nearby.indptr, nearby.indices, *entries, confidence, missed)
    return strength(1 - missed).astype(np.float32)


@compiled
def _multiply_misses(
    start: Ints, nearby: Ints, given_start: Ints, given_term: Ints, given: Floats, confidence: Floats, missed: Floats
) -> None:
    for target in range(len(missed)):
        row = missed[target]
        weight = confidence[target]
        for i in nearby[start[target] : start[target + 1]]:
            for entry in range(np.uint64(given_start[i]), np.uint64(given_start[i + 1])):
                row[np.uint32(given_term[entry])] *= 1 - weight * given[entry]
