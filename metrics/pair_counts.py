"""Counting pairs of a protein and a term by where their scores stand among those of the true pairs.

The pairs are counted twice: all together for AUPR, and term by term for AUC. The terms' counts outgrow the processor's
caches, so they are not looked up pair by pair. Each pair becomes one number, its *key*, which orders pairs by term and
then by score. A batch of keys is sorted, and then counted in one pass along the true pairs' keys.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import PLAIN, WEIGHTED
from cafabench.metrics.propagation import Graph, Workspace, propagate_protein
from cafabench.metrics.ranks import SortedScores, rank, ranks
from cafabench.metrics.rows import Predicted
from cafabench.metrics.sweep import FALSE, KNOWN, AnswerKey, label_terms, thread_shares
from cafabench.runtime.compiled import compiled
from cafabench.runtime.threads import in_order

TRUE, TIED, ABOVE = range(3)
"""A pair's standing at the highest true score that it reaches: it is true, false with that score, or false above it."""

_STANDINGS = 3
_BATCH = 1 << 22  # keys


class TrueScores(NamedTuple):
    """The distinct scores of the true pairs, and 0: all together, and for each rated term.

    A pair's key is its term's `first_key`, plus 3 times its score's place in `pooled`, plus its standing.
    """

    pooled: SortedScores
    first_key: Ints  # for each term; negative if it is not rated
    keys: Ints  # of each rated term's scores, ascending; then one that is above every pair's

    @classmethod
    def of(cls, terms: Ints, scores: Floats, rated: Mask) -> TrueScores:
        """From the term and the score of each true pair."""
        distinct = np.union1d(np.unique(scores), [0])
        pooled = SortedScores.of(distinct)
        keys_of_a_term = _STANDINGS * len(distinct)
        first_key = np.where(rated, np.cumsum(rated) - 1, -1) * keys_of_a_term
        of_pairs = _distinct(first_key[terms] + _STANDINGS * (ranks(pooled, scores) - 1))
        keys = _distinct(np.concatenate([of_pairs[of_pairs >= 0], np.arange(rated.sum() + 1) * keys_of_a_term]))
        # Short keys sort twice as fast.
        return cls(pooled, first_key, keys.astype(np.promote_types(np.uint32, np.min_scalar_type(keys[-1]))))

    @property
    def term_starts(self) -> Ints:
        """For each rated term, the place in `keys` of its score 0."""
        return np.searchsorted(self.keys, self.first_key[self.first_key >= 0])


def _distinct(keys: Ints) -> Ints:
    """Like `np.unique`, which hashes integers and so takes ten times as long."""
    keys.sort()
    return keys[np.diff(keys, prepend=keys[:1] - 1) > 0]


class PairCounts(NamedTuple):
    """Pairs, each counted at the highest of the `TrueScores` that it reaches."""

    pooled: Floats  # scores, by standing, by PLAIN and WEIGHTED
    by_term: Floats  # keys by standing

    @classmethod
    def empty(cls, among: TrueScores) -> PairCounts:
        pooled = np.zeros((len(among.pooled.scores) - 1, _STANDINGS, 2))
        return cls(pooled, np.zeros((len(among.keys) - 1, _STANDINGS)))


def count_pairs(benchmark: Benchmark, predicted: Predicted, among: TrueScores, jobs: int | None) -> PairCounts:
    """The counts of the pairs that have a score."""
    graph, answers, members = benchmark.graph, AnswerKey.of(benchmark), benchmark.members
    weights = benchmark.protein_weights[:, PLAIN]

    def count(share: Ints) -> PairCounts:
        counts, workspace = PairCounts.empty(among), Workspace.of(graph)
        labels = np.full(len(workspace.own), FALSE)
        keys = np.empty(_BATCH + len(labels), among.keys.dtype)
        for weight in np.unique(weights[share]):  # a key does not say whose it is
            waiting = share[weights[share] == weight]
            while len(waiting):
                done, filled = _list_pairs(
                    graph, predicted, waiting, answers, among, workspace, labels, counts.pooled, keys
                )
                keys[:filled].sort()
                _count_sorted(keys[:filled], among.keys, weight, counts.by_term)
                waiting = waiting[done:]
        return counts

    shares = thread_shares(members, jobs, len(among.pooled.scores) + len(among.keys) > 100_000)
    total, *others = in_order(count, shares, jobs)
    for pooled, by_term in others:
        total.pooled[:] += pooled
        total.by_term[:] += by_term
    return total


@compiled
def _list_pairs(
    graph: Graph,
    predicted: Predicted,
    proteins: Ints,
    answers: AnswerKey,
    among: TrueScores,
    workspace: Workspace,
    labels: Ints,
    pooled: Floats,
    keys: Ints,
) -> tuple[int, np.int64]:
    """Add the proteins' pairs to `pooled`, and put those of rated terms into `keys`, until another might not fit.

    Returns how many proteins that took, and how many keys they gave.
    """
    listed, bucket_start = among.pooled
    first_key, term_weights = among.first_key, answers.term_weights
    terms, scores = workspace.terms, workspace.scores
    filled = np.uint64(0)
    for position, protein in enumerate(proteins):
        if np.int64(filled) + len(labels) > len(keys):
            return position, np.int64(filled)
        plain, weighted = answers.protein_weights[protein, PLAIN], answers.protein_weights[protein, WEIGHTED]
        count = propagate_protein(graph, predicted, protein, workspace)
        label_terms(answers, protein, labels, False)
        for i in range(count):
            term, score = terms[i], scores[i]
            if labels[term] != KNOWN:
                place = rank(listed, bucket_start, score) - np.uint64(1)
                standing = np.uint64(TIED + (score > listed[place]) if labels[term] == FALSE else TRUE)
                pooled[place, standing, PLAIN] += plain * term_weights[term, PLAIN]
                pooled[place, standing, WEIGHTED] += weighted * term_weights[term, WEIGHTED]
                keys[filled] = first_key[term] + _STANDINGS * np.int64(place) + np.int64(standing)
                filled += np.uint64(first_key[term] >= 0)  # without a branch, which the processor could not foresee
        label_terms(answers, protein, labels, True)
    return len(proteins), np.int64(filled)


@compiled
def _count_sorted(keys: Ints, true_keys: Ints, weight: float, by_term: Floats) -> None:
    """A pair whose key lies beyond the standings of its term's last true score is above that score."""
    entry = np.uint64(0)
    for key in keys:
        while true_keys[entry + np.uint64(1)] <= key:
            entry += np.uint64(1)
        by_term[entry, min(np.uint64(key - true_keys[entry]), np.uint64(ABOVE))] += weight
