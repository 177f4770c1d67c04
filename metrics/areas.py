"""Areas under curves, from exact scores: precision-recall over all pairs, and ROC for each term.

Both need only the true pairs' scores, and how many false pairs fall between them. The sweep finds the first; a second
pass counts the pairs, so the propagated predictions are never held in memory. A pair without a score has score 0.
"""

from dataclasses import dataclass

import numpy as np

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import PLAIN, WEIGHTED, Ranking
from cafabench.metrics.pair_counts import ABOVE, TIED, TRUE, TrueScores, count_pairs
from cafabench.metrics.rows import Predicted, Rows
from cafabench.runtime.compiled import compiled

MIN_POSITIVES = 10


@dataclass(frozen=True)
class Areas:
    ranking: Ranking
    weighted_ranking: Ranking
    positives: Ints  # for each term, the number of benchmark proteins that have it
    negatives: Ints
    term_auc: Floats  # NaN where a term has too few positives or no negative

    @property
    def auc(self) -> float:
        """The mean over the rated terms, or NaN if there is none."""
        rated = self.term_auc[~np.isnan(self.term_auc)]
        return float(rated.mean()) if len(rated) else np.nan


def areas(
    benchmark: Benchmark, predicted: Predicted, true_scores: Floats, least: int = MIN_POSITIVES, jobs: int | None = None
) -> Areas:
    """The ranking of all pairs, and the AUC of each term that has a negative and at least `least` positives."""
    positives, negatives = _class_sizes(benchmark, benchmark.included[:, PLAIN])
    rated = (positives >= least) & (negatives > 0)
    among = TrueScores.of(benchmark.truth.terms, true_scores, rated)
    counts = count_pairs(benchmark, predicted, among, jobs)

    weighed = (sizes[rated] for sizes in _class_sizes(benchmark, benchmark.protein_weights[:, PLAIN]))
    term_auc = np.full(len(rated), np.nan)
    term_auc[rated] = _roc_areas(counts.by_term, among.term_starts, *weighed)
    plain, weighted = (_ranking(benchmark, counts.pooled[..., kind], kind) for kind in (PLAIN, WEIGHTED))
    return Areas(plain, weighted, positives.astype(int), negatives.astype(int), term_auc)


def _class_sizes(benchmark: Benchmark, weights: Floats | Mask) -> tuple[Floats, Floats]:
    """For each scored term, the summed `weights` of the proteins of which it is true, and neither true nor known."""
    scored = benchmark.term_weights[:, PLAIN] > 0
    true, known = (_carriers(rows, weights.astype(float), len(scored)) for rows in (benchmark.truth, benchmark.known))
    return np.where(scored, true, 0), np.where(scored, weights.sum() - true - known, 0)


@compiled
def _carriers(rows: Rows, weights: Floats, size: int) -> Floats:
    """For each of `size` terms, the summed `weights` of the proteins that have it."""
    start, terms, _ = rows
    sums = np.zeros(size)
    for protein, weight in enumerate(weights):
        for term in terms[start[protein] : start[protein + 1]]:
            sums[term] += weight
    return sums


def _ranking(benchmark: Benchmark, counts: Floats, kind: int) -> Ranking:
    """`counts` is scores by standings. Every pair reaches the first score, 0, also those that were not counted."""
    true, false = _from_the_top(counts[:, TRUE]), _from_the_top(counts[:, TIED] + counts[:, ABOVE])
    weights = benchmark.protein_weights[:, kind]
    true[0] = (weights * benchmark.truth_sizes[:, kind]).sum()
    false[0] = (weights * benchmark.false_sizes[:, kind]).sum()
    return Ranking(true, false)


def _roc_areas(counts: Floats, starts: Ints, positives: Floats, negatives: Floats) -> Floats:
    """For each rated term, the chance that a positive scores higher than a negative. Ties count half.

    `counts` is scores by standings. A term's scores begin at one of `starts`, with 0.
    """

    def by_term(values: Floats) -> Floats:
        return np.add.reduceat(values, starts)

    true, tied, above = counts[:, TRUE], counts[:, TIED], counts[:, ABOVE]
    true[starts] = positives - by_term(true)  # those without a score have 0
    tied[starts] = negatives - by_term(tied + above)
    earlier = np.cumsum(tied + above) - (tied + above)
    lower = earlier - np.repeat(earlier[starts], np.diff(starts, append=len(counts)))
    return by_term(true * (lower + tied / 2)) / (positives * negatives)


def _from_the_top(counts: Floats) -> Floats:
    return np.cumsum(counts[::-1])[::-1]
