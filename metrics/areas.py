"""Areas under curves, from exact scores: ROC for each term, and precision-recall over all pairs.

Both need only the true pairs' scores, and how many false pairs fall between them. The sweep finds the first; a second
pass counts the rest, so the propagated predictions are never held in memory.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import ratio
from cafabench.metrics.ladders import Ladders, place
from cafabench.metrics.propagation import Graph, Scratch, climb
from cafabench.metrics.rows import Rows
from cafabench.metrics.sweep import FALSE, mark, shares
from cafabench.runtime.threads import in_order

MIN_POSITIVES = 10


@dataclass(frozen=True)
class Ranking:
    """How many true and false pairs have at least each of an ascending list of scores."""

    true: Floats
    false: Floats

    @property
    def average_precision(self) -> Floats:
        gained = -np.diff(self.true, append=0)
        return ratio((gained * ratio(self.true, self.true + self.false)).sum(axis=-1), gained.sum(axis=-1))


@dataclass(frozen=True)
class Areas:
    ranking: Ranking
    positives: Ints  # for each term
    negatives: Ints
    term_auc: Floats  # NaN where a term has too few positives or no negative

    @property
    def auc(self) -> float:
        defined = self.term_auc[~np.isnan(self.term_auc)]
        return float(defined.mean()) if len(defined) else np.nan


def areas(
    benchmark: Benchmark, predicted: Rows, true_scores: Floats, least: int = MIN_POSITIVES, jobs: int | None = None
) -> Areas:
    """AUPR is average precision. A term's AUC counts ties half. A pair without a score has score 0."""
    scored, inside = benchmark.worth[:, 0] > 0, benchmark.counts[:, 0]
    size = len(scored)

    def ours(rows: Rows) -> Mask:
        return np.asarray(np.repeat(inside, np.diff(rows.start)) & scored[rows.terms])

    true = ours(benchmark.truth)
    term, score = benchmark.truth.terms[true].astype(np.int64), true_scores[true]
    positives = np.bincount(term, minlength=size)
    negatives = (
        inside.sum() - positives - np.bincount(benchmark.known.terms[ours(benchmark.known)], minlength=size)
    ) * scored
    rated = (positives >= least) & (negatives > 0)

    # List 0 holds the distinct scores of all true pairs, and each rated term has a list of its own.
    overall, rank, tied_overall = np.unique(score, return_inverse=True, return_counts=True)
    ladder_of = np.where(rated, np.cumsum(rated), np.where(scored, 0, -1)).astype(np.int32)
    keys, tied = np.unique(ladder_of[term[rated[term]]].astype(np.int64) << 32 | rank[rated[term]], return_counts=True)
    owner = np.concatenate([np.zeros(len(overall), np.int64), keys >> 32])
    sizes = np.bincount(owner, minlength=rated.sum() + 1)
    ladders = Ladders.of(np.concatenate([overall, overall[keys & 0xFFFFFFFF]]), sizes, least_buckets=128)

    def work(members: Ints) -> Ints:
        scratch, passed = Scratch.of(benchmark.graph), np.zeros(2 * (len(owner) + len(sizes)), np.int64)
        marks = np.full(len(scratch.own), FALSE)
        _place_false(
            benchmark.graph,
            predicted,
            members,
            benchmark.truth,
            benchmark.known,
            ladder_of,
            ladders,
            scratch,
            marks,
            passed,
        )
        return passed

    passed = sum(
        in_order(work, shares(np.flatnonzero(inside), jobs, len(owner) > 100_000), jobs), np.zeros(1, np.int64)
    )
    # For each true score, the false pairs that have a higher one, and the same one.
    slot = 2 * (np.arange(len(owner)) + owner + 1)
    running, ends = np.concatenate([[0], np.cumsum(passed)]), 2 * np.cumsum(sizes + 1)
    equal = passed[slot + 1]
    higher = running[ends[owner]] - running[slot] - equal
    totals = np.concatenate([[negatives.sum()], negatives[rated]])
    equal = np.where(ladders.values[:-1] == 0, totals[owner] - higher, equal)

    split = len(overall)
    found = np.cumsum(tied_overall[::-1])[::-1]
    outranked = np.bincount(owner[split:], tied * (higher + equal / 2)[split:], len(sizes))[1:]
    term_auc = np.full(size, np.nan)
    term_auc[rated] = 1 - outranked / (positives * negatives)[rated]
    return Areas(Ranking(found, higher[:split] + equal[:split]), positives, negatives, term_auc)


@njit(nogil=True, cache=True, _nrt=False)
def _place_false(
    graph: Graph,
    predicted: Rows,
    members: Ints,
    truth: Rows,
    known: Rows,
    ladder_of: Ints,
    ladders: Ladders,
    scratch: Scratch,
    marks: Ints,
    passed: Ints,
) -> None:
    """Count false pairs by list, by their place in it, and by whether they tie with the value below that place."""
    values, offset, first = ladders
    terms, scores = scratch.terms, scratch.scores
    for protein in members:
        count = climb(graph, predicted, protein, scratch)
        mark(truth, known, protein, marks, True)
        rated = np.uint64(0)
        for i in range(np.uint64(count)):
            ladder, score = ladder_of[terms[i]], scores[i]
            if marks[terms[i]] == FALSE and ladder >= 0:
                passed[place(values, offset, first, 0, score) * np.uint64(2)] += 1  # AUPR counts ties as higher
                # Whether a term is rated is a coin toss to the processor, so gather those first, without a branch.
                terms[rated], scores[rated] = ladder, score
                rated += np.uint64(ladder > 0)
        for i in range(rated):
            at = np.int64(place(values, offset, first, terms[i], scores[i]))
            passed[2 * (at + terms[i]) + (values[at - 1] == scores[i])] += 1
        mark(truth, known, protein, marks, False)
