"""Counting pairs of a protein and a term by where their scores stand among those of the true pairs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import PLAIN, WEIGHTED
from cafabench.metrics.propagation import Graph, Workspace, propagate_protein
from cafabench.metrics.ranks import SortedScores, bucket_of, rank, rank_between, ranks
from cafabench.metrics.rows import Predicted
from cafabench.metrics.sweep import FALSE, AnswerKey, label_terms, thread_shares
from cafabench.runtime.compiled import compiled
from cafabench.runtime.threads import in_order

ABOVE, TIED = range(2)
_UNRATED = -1


class TrueScores(NamedTuple):
    """The distinct scores of the true pairs: all together, and in a list for each rated term."""

    pooled: SortedScores
    by_term: SortedScores  # every list begins with 0
    list_of_term: Ints
    list_of_entry: Ints  # for each score in `by_term`

    @classmethod
    def of(cls, terms: Ints, scores: Floats, rated: Mask) -> TrueScores:
        """From the term and the score of each true pair."""
        distinct = np.union1d(np.unique(scores), [0])
        pooled = SortedScores.single(distinct)
        list_of_term = np.where(rated, np.cumsum(rated) - 1, _UNRATED)
        # A list and a place in `distinct` make one number, so that one sort orders both.
        keys = (list_of_term * len(distinct) - 1)[terms] + ranks(pooled, scores)
        keys = _distinct(np.concatenate([_distinct(keys), np.arange(rated.sum()) * len(distinct)]))
        list_of_entry, place = np.divmod(keys[keys >= 0], len(distinct))
        by_term = SortedScores.of(distinct[place], np.bincount(list_of_entry), least_buckets=64)
        return cls(pooled, by_term, list_of_term.astype(np.int32), list_of_entry)


def _distinct(keys: Ints) -> Ints:
    """Like `np.unique`, which hashes integers and so takes ten times as long."""
    keys.sort()
    return keys[np.diff(keys, prepend=keys[:1] - 1) > 0]


class PairCounts(NamedTuple):
    """Pairs, each counted at the highest of the `TrueScores` that it reaches."""

    pooled: Floats  # scores by PLAIN and WEIGHTED
    by_term: Floats  # scores by ABOVE and TIED

    @classmethod
    def empty(cls, among: TrueScores) -> PairCounts:
        return cls(np.zeros((len(among.pooled.scores) - 1, 2)), np.zeros((len(among.list_of_entry), 2)))


def count_pairs(
    benchmark: Benchmark, predicted: Predicted, true_scores: Floats, among: TrueScores, jobs: int | None
) -> tuple[PairCounts, PairCounts]:
    """The counts of the true pairs, and of the false pairs that have a score."""
    key = AnswerKey.of(benchmark)

    def count(members: Ints) -> tuple[PairCounts, PairCounts]:
        true, false = PairCounts.empty(among), PairCounts.empty(among)
        workspace = Workspace.of(benchmark.graph)
        labels, ranges = np.full(len(workspace.own), FALSE), np.empty((len(workspace.own), 2), np.uint32)
        _count(benchmark.graph, predicted, members, key, true_scores, among, workspace, labels, ranges, true, false)
        return true, false

    shares = thread_shares(benchmark.members, jobs, len(among.pooled.scores) + len(among.list_of_entry) > 100_000)
    true, false = zip(*in_order(count, shares, jobs), strict=True)
    return _total(true), _total(false)


def _total(shares: tuple[PairCounts, ...]) -> PairCounts:
    return PairCounts(*(sum(arrays[1:], arrays[0]) for arrays in zip(*shares, strict=True)))


@compiled
def _count(
    graph: Graph,
    predicted: Predicted,
    members: Ints,
    key: AnswerKey,
    true_scores: Floats,
    among: TrueScores,
    workspace: Workspace,
    labels: Ints,
    ranges: Ints,
    true: PairCounts,
    false: PairCounts,
) -> None:
    terms, scores = workspace.terms, workspace.scores
    for protein in members:
        count = propagate_protein(graph, predicted, protein, workspace)
        label_terms(key, protein, labels, False)
        kept = np.uint64(0)
        for i in range(count):
            term = terms[kept] = terms[i]
            scores[kept] = scores[i]
            kept += np.uint64(labels[term] == FALSE)
        label_terms(key, protein, labels, True)
        _add(terms, scores, kept, key.term_weights, key.protein_weights[protein], among, ranges, false)

        count = np.uint64(0)
        for i in range(key.truth.start[protein], key.truth.start[protein + 1]):
            terms[count] = key.truth.terms[i]
            scores[count] = true_scores[i]
            count += np.uint64(1)
        _add(terms, scores, count, key.term_weights, key.protein_weights[protein], among, ranges, true)


@compiled
def _add(
    terms: Ints,
    scores: Floats,
    count: np.uint64,
    term_weights: Floats,
    weights: Floats,
    among: TrueScores,
    ranges: Ints,
    counts: PairCounts,
) -> None:
    """Add the first `count` pairs of a protein that has `weights`. This overwrites `terms` and `scores`."""
    pooled, by_term = counts
    plain, weighted = weights[PLAIN], weights[WEIGHTED]
    listed, first_bucket, bucket_start = among.pooled
    list_of_term = among.list_of_term
    rated = np.uint64(0)
    for i in range(count):
        term, score = terms[i], scores[i]
        entry = rank(listed, first_bucket, bucket_start, 0, score) - np.uint64(1)
        pooled[entry, PLAIN] += plain * term_weights[term, PLAIN]
        pooled[entry, WEIGHTED] += weighted * term_weights[term, WEIGHTED]
        terms[rated] = list_of_term[term]
        scores[rated] = score
        rated += np.uint64(list_of_term[term] != _UNRATED)

    # The terms' lists outgrow the processor's caches. Short loops without jumps let it wait for many loads at once.
    listed, first_bucket, bucket_start = among.by_term
    for i in range(rated):
        bucket = bucket_of(first_bucket, terms[i], scores[i])
        ranges[i, 0] = bucket_start[bucket]
        ranges[i, 1] = bucket_start[bucket + np.uint64(1)]
    for i in range(rated):
        terms[i] = rank_between(listed, np.uint64(ranges[i, 0]), np.uint64(ranges[i, 1]), scores[i]) - np.uint64(1)
    for i in range(rated):
        by_term[terms[i], np.uint64(listed[terms[i]] == scores[i])] += plain
