"""Areas under curves, from exact scores: precision-recall over all pairs, and ROC for each term.

Both need only the true pairs' scores, and how many false pairs fall between them. The sweep finds the first; a second
pass counts the rest, so the propagated predictions are never held in memory. A pair without a score has score 0.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import PLAIN, WEIGHTED, Ranking
from cafabench.metrics.propagation import Graph, Workspace, propagate_protein
from cafabench.metrics.ranks import SortedScores, rank
from cafabench.metrics.rows import Predicted, Rows
from cafabench.metrics.sweep import FALSE, AnswerKey, label_terms, thread_shares
from cafabench.runtime.compiled import compiled
from cafabench.runtime.threads import in_order

MIN_POSITIVES = 10
_UNRATED = -1


@dataclass(frozen=True)
class Areas:
    ranking: Ranking
    weighted_ranking: Ranking
    positives: Floats  # for each term
    negatives: Floats
    term_auc: Floats  # NaN where a term has too few positives or no negative

    @property
    def auc(self) -> float:
        """The mean over the rated terms, or NaN if there is none."""
        rated = self.term_auc[~np.isnan(self.term_auc)]
        return float(rated.mean()) if len(rated) else np.nan


@dataclass(frozen=True)
class _TermLists:
    """For each rated term, the distinct scores of its true pairs, ascending. The lists stand end to end."""

    list_of_term: Ints
    list_of_entry: Ints
    scores: Floats
    positives: Floats  # how many true pairs have each score

    @property
    def lengths(self) -> Ints:
        return np.bincount(self.list_of_entry)


class _FalseCounts(NamedTuple):
    """The false pairs that have a score, counted by their rank among the true pairs' scores."""

    pooled: Floats  # for each rank among all true scores: PLAIN, WEIGHTED
    by_term: Floats  # for each entry of the term lists: those that lie above it and below the next, those that tie


def areas(
    benchmark: Benchmark, predicted: Predicted, true_scores: Floats, least: int = MIN_POSITIVES, jobs: int | None = None
) -> Areas:
    """The ranking of all pairs, and the AUC of each term that has a negative and at least `least` positives."""
    protein, term = benchmark.truth.proteins(), benchmark.truth.terms
    positives = _proteins_with(benchmark, benchmark.truth, benchmark.protein_weights[:, PLAIN])
    negatives = _proteins_without(benchmark, benchmark.protein_weights[:, PLAIN])
    included = benchmark.included[:, PLAIN]
    rated = (_proteins_with(benchmark, benchmark.truth, included) >= least) & (
        _proteins_without(benchmark, included) > 0
    )

    pair_weights = [benchmark.protein_weights[protein, kind] * benchmark.term_weights[term, kind] for kind in range(2)]
    distinct, level = np.unique(true_scores, return_inverse=True)
    lists = _term_lists(rated, term, distinct, level, pair_weights[PLAIN])
    false = _count_false_pairs(benchmark, predicted, distinct, lists, jobs)

    def ranking(kind: int) -> Ranking:
        all_false = (benchmark.protein_weights[:, kind] * benchmark.false_sizes[:, kind]).sum()
        false_reaching = np.where(distinct > 0, _from_the_top(false.pooled[1:, kind]), all_false)
        return Ranking(_from_the_top(np.bincount(level, pair_weights[kind], len(distinct))), false_reaching)

    term_auc = np.full(len(rated), np.nan)
    term_auc[rated] = 1 - _misordered(lists, false.by_term, negatives[rated]) / (positives * negatives)[rated]
    return Areas(ranking(PLAIN), ranking(WEIGHTED), positives, negatives, term_auc)


def _proteins_with(benchmark: Benchmark, rows: Rows, weights: Floats | Mask) -> Floats:
    """For each scored term, the summed `weights` of the proteins that have it in `rows`."""
    scored = benchmark.term_weights[:, PLAIN] > 0
    return np.where(scored, np.bincount(rows.terms, np.repeat(weights, np.diff(rows.start)), len(scored)), 0)


def _proteins_without(benchmark: Benchmark, weights: Floats | Mask) -> Floats:
    """For each scored term, the summed `weights` of the proteins of which it is neither true nor known."""
    everyone = np.where(benchmark.term_weights[:, PLAIN] > 0, weights.sum(), 0)
    true, known = (_proteins_with(benchmark, rows, weights) for rows in (benchmark.truth, benchmark.known))
    return everyone - true - known


def _from_the_top(counts: Floats) -> Floats:
    return np.cumsum(counts[::-1])[::-1]


def _term_lists(rated: Mask, term: Ints, distinct: Floats, level: Ints, weight: Floats) -> _TermLists:
    """The lists of the `rated` terms, from each true pair's term, level in the `distinct` scores, and weight."""
    list_of_term = np.where(rated, np.cumsum(rated) - 1, _UNRATED)
    listed = rated[term] & (weight > 0)
    entries, entry_of_pair = np.unique(list_of_term[term[listed]] * len(distinct) + level[listed], return_inverse=True)
    list_of_entry, level_of_entry = np.divmod(entries, len(distinct))
    positives = np.bincount(entry_of_pair, weight[listed])
    return _TermLists(list_of_term.astype(np.int32), list_of_entry, distinct[level_of_entry], positives)


def _misordered(lists: _TermLists, false_counts: Floats, negatives: Floats) -> Floats:
    """For each rated term, the couples of a positive and a negative in which the negative scores higher.

    Ties count half.
    """
    above, tied = false_counts.T
    from_here_on = np.append(_from_the_top(above + tied), 0)
    in_later_lists = from_here_on[np.cumsum(lists.lengths)][lists.list_of_entry]
    higher = from_here_on[:-1] - in_later_lists - tied
    tied = np.where(lists.scores > 0, tied, negatives[lists.list_of_entry] - higher)  # pairs without a score tie at 0
    return np.bincount(lists.list_of_entry, lists.positives * (higher + tied / 2))


def _count_false_pairs(
    benchmark: Benchmark, predicted: Predicted, distinct: Floats, lists: _TermLists, jobs: int | None
) -> _FalseCounts:
    pooled, by_term = SortedScores.single(distinct), SortedScores.of(lists.scores, lists.lengths, least_buckets=128)
    key = AnswerKey.of(benchmark)

    def count(members: Ints) -> _FalseCounts:
        counts = _FalseCounts(np.zeros((len(distinct) + 1, 2)), np.zeros((len(lists.scores), 2)))
        workspace = Workspace.of(benchmark.graph)
        labels = np.full(len(workspace.own), FALSE)
        _count(benchmark.graph, predicted, members, key, pooled, by_term, lists.list_of_term, workspace, labels, counts)
        return counts

    shares = thread_shares(benchmark.members, jobs, len(distinct) + len(lists.scores) > 100_000)
    return _FalseCounts(*map(sum, zip(*in_order(count, shares, jobs), strict=True)))


@compiled
def _count(
    graph: Graph,
    predicted: Predicted,
    members: Ints,
    key: AnswerKey,
    pooled: SortedScores,
    by_term: SortedScores,
    list_of_term: Ints,
    workspace: Workspace,
    labels: Ints,
    counts: _FalseCounts,
) -> None:
    for protein in members:
        count = propagate_protein(graph, predicted, protein, workspace)
        label_terms(key, protein, labels, False)
        count = _keep_false(workspace, count, labels)
        label_terms(key, protein, labels, True)
        _count_pooled(workspace, count, key.term_weights, key.protein_weights[protein], pooled, counts.pooled)
        _count_by_term(workspace, count, list_of_term, key.protein_weights[protein, PLAIN], by_term, counts.by_term)


@compiled
def _keep_false(workspace: Workspace, count: np.uint64, labels: Ints) -> np.uint64:
    """Move the false ones of a protein's `count` terms to the front, and return their number."""
    terms, scores = workspace.terms, workspace.scores
    kept = np.uint64(0)
    for i in range(count):
        term = terms[kept] = terms[i]
        scores[kept] = scores[i]
        if labels[term] == FALSE:
            kept += np.uint64(1)
    return kept


@compiled
def _count_pooled(
    workspace: Workspace, count: np.uint64, term_weights: Floats, weights: Floats, pooled: SortedScores, counts: Floats
) -> None:
    terms, scores = workspace.terms, workspace.scores
    true_scores, first_bucket, bucket_start = pooled
    plain, weighted = weights[PLAIN], weights[WEIGHTED]
    for i in range(count):
        level = rank(true_scores, first_bucket, bucket_start, 0, scores[i])
        counts[level, PLAIN] += plain * term_weights[terms[i], PLAIN]
        counts[level, WEIGHTED] += weighted * term_weights[terms[i], WEIGHTED]


@compiled
def _count_by_term(
    workspace: Workspace, count: np.uint64, list_of_term: Ints, weight: float, by_term: SortedScores, counts: Floats
) -> None:
    terms, scores = workspace.terms, workspace.scores
    true_scores, first_bucket, bucket_start = by_term
    # Whether a term is rated is a coin toss to the processor, so gather those first, which needs no jump.
    rated = np.uint64(0)
    for i in range(count):
        which = list_of_term[terms[i]]
        terms[rated] = which
        scores[rated] = scores[i]
        if which != _UNRATED:
            rated += np.uint64(1)
    for i in range(rated):
        place = rank(true_scores, first_bucket, bucket_start, terms[i], scores[i])
        if place > bucket_start[first_bucket[terms[i]]]:  # else it lies below every true score of its term
            entry = place - np.uint64(1)
            counts[entry, 1 if true_scores[entry] == scores[i] else 0] += weight
