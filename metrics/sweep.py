"""The threshold sweep: one compiled pass that propagates each protein's scores and tallies every threshold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import COVERED, FP, PLAIN, PRECISION, RECALL, TP, WEIGHTED
from cafabench.metrics.propagation import Graph, Workspace, propagate_protein
from cafabench.metrics.protocols import Thresholds
from cafabench.metrics.ranks import SortedScores, rank
from cafabench.metrics.rows import Predicted, Rows
from cafabench.runtime.compiled import compiled
from cafabench.runtime.threads import cores, in_order

FALSE, KNOWN = -1, -2
"""A term's label for one protein. A true term's is its position in the truth."""

_RIGHT, _WRONG = 0, 2  # where a level's tally keeps its true and its false terms, each plain and weighted
_FEW_LEVELS = 4096  # up to here, looking at every level is quicker than sorting those in use


@dataclass(frozen=True)
class Sweep:
    thresholds: Floats
    cutoffs: Floats  # the lowest score that passes each
    sums: Floats  # [protein,] threshold, PLAIN or WEIGHTED, COVERED to RECALL
    reached: Floats  # [for each protein,] how many have any prediction, even below the lowest threshold
    true_scores: Floats  # the propagated score of each entry of the benchmark's truth


class AnswerKey(NamedTuple):
    """The fields of a `Benchmark` that compiled code needs."""

    truth: Rows
    known: Rows
    term_weights: Floats
    protein_weights: Floats
    truth_sizes: Floats

    @classmethod
    def of(cls, benchmark: Benchmark) -> "AnswerKey":
        return cls(*(getattr(benchmark, field) for field in cls._fields))


def thread_shares(members: Ints, jobs: int | None, much_memory: bool) -> list[Ints]:
    """Proteins divided among threads: finely, to keep them all busy, unless each share needs much memory."""
    return np.array_split(members, 1 if len(members) < 64 else cores(jobs) * (1 if much_memory else 4))


def sweep(
    benchmark: Benchmark,
    predicted: Predicted,
    thresholds: Thresholds | None = None,
    per_protein: bool = False,
    jobs: int | None = None,
    members: Ints | None = None,
) -> Sweep:
    """Tally at the protocol's thresholds, or at given ones; all the benchmark's members, or only some.

    `per_protein` keeps their sums apart.
    """
    members = benchmark.members if members is None else members
    thresholds = thresholds or benchmark.protocol.thresholds(predicted.all_scores)
    levels = len(thresholds.cutoffs) + 1
    cutoffs, key = SortedScores.of(thresholds.cutoffs), AnswerKey.of(benchmark)
    true_scores = np.zeros(len(benchmark.truth.terms))

    def gains_of(share: Ints) -> Floats:
        gains = np.zeros((len(share) if per_protein else 1, levels, 2, 5))
        workspace = Workspace.of(benchmark.graph)
        labels, tally = np.full(len(workspace.own), FALSE), np.zeros((levels, 4))
        _sweep(benchmark.graph, predicted, share, key, cutoffs, workspace, labels, tally, gains, true_scores)
        return gains

    parts = in_order(gains_of, thread_shares(members, jobs, levels > 10_000), jobs)
    gains = np.concatenate(list(parts)) if per_protein else sum(parts, np.zeros(1))
    sums = np.cumsum(gains[:, ::-1], axis=1, out=gains[:, ::-1])[:, ::-1]
    sums = sums if per_protein else sums[0]
    return Sweep(*thresholds, sums[..., 1:, :, :], sums[..., 0, PLAIN, COVERED], true_scores)


@compiled
def label_terms(key: AnswerKey, protein: int, labels: Ints, clear: bool) -> None:
    """Label a protein's true and known terms, or `clear` them again to `FALSE`."""
    for i in range(key.truth.start[protein], key.truth.start[protein + 1]):
        labels[key.truth.terms[i]] = FALSE if clear else i
    for i in range(key.known.start[protein], key.known.start[protein + 1]):
        labels[key.known.terms[i]] = FALSE if clear else KNOWN


@compiled
def _sweep(
    graph: Graph,
    predicted: Predicted,
    members: Ints,
    key: AnswerKey,
    cutoffs: SortedScores,
    workspace: Workspace,
    labels: Ints,
    tally: Floats,
    gains: Floats,
    true_scores: Floats,
) -> None:
    """Add to `gains[., level]` how much each sum grows when the threshold falls to that level.

    A score's level is the number of thresholds that it passes.
    """
    cutoff_scores, bucket_start = cutoffs
    terms, scores, term_weights = workspace.terms, workspace.scores, key.term_weights
    levels = np.empty(max(len(terms), _FEW_LEVELS), np.uint32)
    for position, protein in enumerate(members):
        count = propagate_protein(graph, predicted, protein, workspace)
        label_terms(key, protein, labels, False)
        for i in range(count):
            term = terms[i]
            level = levels[i] = rank(cutoff_scores, bucket_start, scores[i])
            if labels[term] == FALSE:
                tally[level, _WRONG + PLAIN] += term_weights[term, PLAIN]
                tally[level, _WRONG + WEIGHTED] += term_weights[term, WEIGHTED]
            elif labels[term] != KNOWN:
                tally[level, _RIGHT + PLAIN] += term_weights[term, PLAIN]
                tally[level, _RIGHT + WEIGHTED] += term_weights[term, WEIGHTED]
                true_scores[labels[term]] = scores[i]
        label_terms(key, protein, labels, True)
        in_use = _levels_in_use(tally, levels, np.int64(count))
        _add_gains(key, protein, tally, in_use, gains[position if len(gains) > 1 else 0])


@compiled
def _levels_in_use(tally: Floats, levels: Ints, count: np.int64) -> Ints:
    """The levels at which a protein has a term, ascending. `levels` begins with those of its `count` terms."""
    if len(tally) > _FEW_LEVELS:
        levels[:count].sort()
        return levels[:count]
    used = 0
    for level in range(len(tally)):
        levels[used] = level
        if tally[level, 0] + tally[level, 1] + tally[level, 2] + tally[level, 3] > 0:
            used += 1
    return levels[:used]


@compiled
def _add_gains(key: AnswerKey, protein: int, tally: Floats, levels: Ints, gains: Floats) -> None:
    """Lower the threshold through one protein's `levels`, adding what changes to `gains` and emptying `tally`."""
    for kind in range(2):
        weight, truth_size = key.protein_weights[protein, kind], key.truth_sizes[protein, kind]
        recall_share = weight / truth_size if truth_size > 0 else 0.0
        tp = fp = precision = 0.0
        for i in range(len(levels) - 1, -1, -1):
            level = levels[i]
            right, wrong = tally[level, _RIGHT + kind], tally[level, _WRONG + kind]
            tally[level, _RIGHT + kind] = tally[level, _WRONG + kind] = 0
            if right + wrong > 0:
                if tp + fp == 0:
                    gains[level, kind, COVERED] += weight
                tp += right
                fp += wrong
                gains[level, kind, TP] += weight * right
                gains[level, kind, FP] += weight * wrong
                gains[level, kind, PRECISION] += weight * (tp / (tp + fp) - precision)
                gains[level, kind, RECALL] += recall_share * right
                precision = tp / (tp + fp)
