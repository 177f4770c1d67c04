"""The threshold sweep: one compiled pass that propagates each protein's scores and tallies every threshold."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import COVERED, FP, PRECISION, RECALL, TP
from cafabench.metrics.ladders import Ladders, place
from cafabench.metrics.propagation import Graph, Scratch, climb
from cafabench.metrics.rows import Rows
from cafabench.runtime.threads import cores, in_order

FALSE, KNOWN = -1, -2
"""A term's mark for one protein. A true term's is its position in the truth."""

_FEW_LEVELS = 4096  # up to here, looking at every level is quicker than sorting those in use


@dataclass(frozen=True)
class Sweep:
    thresholds: Floats
    lowest: Floats  # the lowest score that passes each
    sums: Floats  # [protein,] threshold, plain or weighted, and COVERED to RECALL
    reached: int  # proteins with any prediction, even below the lowest threshold
    true_scores: Floats  # the propagated score of each of the benchmark's true pairs


def shares(members: Ints, jobs: int | None, large: bool) -> list[Ints]:
    """Proteins divided among threads: finely, to keep them all busy, unless each share needs much memory."""
    return np.array_split(members, 1 if len(members) < 64 else cores(jobs) * (1 if large else 4))


def sweep(
    benchmark: Benchmark,
    predicted: Rows,
    thresholds: tuple[Floats, Floats] | None = None,
    per_protein: bool = False,
    jobs: int | None = None,
) -> Sweep:
    """Tally at the protocol's thresholds, or at given ones. `per_protein` keeps the benchmark's members apart."""
    scores = predicted.scores[predicted.start[0] : predicted.start[-1]]
    reported, lowest = thresholds or benchmark.protocol.thresholds(scores)
    ladder = Ladders.of(lowest, np.array([len(lowest)]), least_buckets=1024)
    true_scores = np.zeros(len(benchmark.truth.terms))
    given = benchmark.truth, benchmark.known, benchmark.worth, benchmark.true_worth, benchmark.counts

    def work(members: Ints) -> Floats:
        steps = np.zeros((len(members) if per_protein else 1, len(lowest) + 1, 2, 5))
        scratch = Scratch.of(benchmark.graph)
        marks, tally = np.full(len(scratch.own), FALSE), np.zeros((len(lowest) + 1, 4))
        _sweep(benchmark.graph, predicted, members, *given, ladder, scratch, marks, tally, steps, true_scores)
        return steps

    parts = in_order(work, shares(benchmark.members, jobs, len(lowest) > 10_000), jobs)
    steps = np.concatenate(list(parts)) if per_protein else sum(parts, np.zeros(1))
    sums = np.cumsum(steps[:, ::-1], axis=1, out=steps[:, ::-1])[:, ::-1]
    reached = int(sums[:, 0, 0, COVERED].sum())
    return Sweep(reported, lowest, sums[:, 1:] if per_protein else sums[0, 1:], reached, true_scores)


@njit(nogil=True, cache=True)
def mark(truth: Rows, known: Rows, protein: int, marks: Ints, on: bool) -> None:
    for i in range(truth.start[protein], truth.start[protein + 1]):
        marks[truth.terms[i]] = i if on else FALSE
    for i in range(known.start[protein], known.start[protein + 1]):
        marks[known.terms[i]] = KNOWN if on else FALSE


@njit(nogil=True, cache=True, error_model="numpy")
def _sweep(
    graph: Graph,
    predicted: Rows,
    members: Ints,
    truth: Rows,
    known: Rows,
    worth: Floats,
    true_worth: Floats,
    counts: Mask,
    ladder: Ladders,
    scratch: Scratch,
    marks: Ints,
    tally: Floats,
    steps: Floats,
    true_scores: Floats,
) -> None:
    """Add to `steps[., level]` how much each sum grows when the threshold falls to that level.

    A score's level is the number of thresholds that it passes.
    """
    values, offset, first = ladder
    terms, scores = scratch.terms, scratch.scores
    levels = np.empty(max(len(terms), _FEW_LEVELS), np.uint32)
    for nth, protein in enumerate(members):
        count = climb(graph, predicted, protein, scratch)
        mark(truth, known, protein, marks, True)
        for i in range(count):
            term, level = terms[i], place(values, offset, first, 0, scores[i])
            levels[i] = level
            if marks[term] == FALSE:
                tally[level, 2] += worth[term, 0]
                tally[level, 3] += worth[term, 1]
            elif marks[term] != KNOWN:
                tally[level, 0] += worth[term, 0]
                tally[level, 1] += worth[term, 1]
                true_scores[marks[term]] = scores[i]
        mark(truth, known, protein, marks, False)

        used = 0
        if len(tally) <= _FEW_LEVELS:
            for level in range(len(tally)):
                levels[used] = level
                used += tally[level, 0] + tally[level, 1] + tally[level, 2] + tally[level, 3] > 0
        else:
            used = count
            levels[:count].sort()

        row = nth if len(steps) > 1 else 0
        for kind in range(2):
            tp = fp = precision = 0.0
            share = 1 / true_worth[protein, kind] if true_worth[protein, kind] > 0 else 0.0
            for i in range(used - 1, -1, -1):
                level = levels[i]
                right, wrong = tally[level, kind], tally[level, 2 + kind]
                tally[level, kind] = tally[level, 2 + kind] = 0
                if right + wrong > 0 and counts[protein, kind]:
                    steps[row, level, kind, COVERED] += tp + fp == 0
                    tp, fp, before = tp + right, fp + wrong, precision
                    precision = tp / (tp + fp)
                    steps[row, level, kind, TP] += right
                    steps[row, level, kind, FP] += wrong
                    steps[row, level, kind, PRECISION] += precision - before
                    steps[row, level, kind, RECALL] += right * share
