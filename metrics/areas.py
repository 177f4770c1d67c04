"""Areas under curves, from exact scores: precision-recall over all pairs, and ROC for each term.

Both need only the true pairs' scores, and how many false pairs fall between them. The sweep finds the first; a second
pass counts the rest, so the propagated predictions are never held in memory. A pair without a score has score 0.
"""

from dataclasses import dataclass

import numpy as np

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import PLAIN, WEIGHTED, Ranking
from cafabench.metrics.pair_counts import ABOVE, TIED, PairCounts, TrueScores, count_pairs
from cafabench.metrics.rows import Predicted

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
    true, false = count_pairs(benchmark, predicted, true_scores, among, jobs)

    _, weighed_negatives = _class_sizes(benchmark, benchmark.protein_weights[:, PLAIN])
    term_auc = np.full(len(rated), np.nan)
    term_auc[rated] = _roc_areas(among.list_of_entry, true, false, weighed_negatives[rated])
    plain, weighted = (_ranking(benchmark, true, false, kind) for kind in (PLAIN, WEIGHTED))
    return Areas(plain, weighted, positives.astype(int), negatives.astype(int), term_auc)


def _class_sizes(benchmark: Benchmark, weights: Floats | Mask) -> tuple[Floats, Floats]:
    """For each scored term, the summed `weights` of the proteins of which it is true, and neither true nor known."""
    scored = benchmark.term_weights[:, PLAIN] > 0
    true, known = (
        np.bincount(rows.terms, np.repeat(weights, np.diff(rows.start)), len(scored))
        for rows in (benchmark.truth, benchmark.known)
    )
    return np.where(scored, true, 0), np.where(scored, weights.sum() - true - known, 0)


def _ranking(benchmark: Benchmark, true: PairCounts, false: PairCounts, kind: int) -> Ranking:
    false_reaching = _from_the_top(false.pooled[:, kind])
    false_reaching[0] = (benchmark.protein_weights[:, kind] * benchmark.false_sizes[:, kind]).sum()  # all reach 0
    return Ranking(_from_the_top(true.pooled[:, kind]), false_reaching)


def _roc_areas(list_of_entry: Ints, true: PairCounts, false: PairCounts, negatives: Floats) -> Floats:
    """For each rated term, the chance that a positive scores higher than a negative. Ties count half."""
    first_entry = np.flatnonzero(np.diff(list_of_entry, prepend=-1))
    positives, above, tied = true.by_term[:, TIED], false.by_term[:, ABOVE], false.by_term[:, TIED].copy()
    tied[first_entry] = negatives - np.bincount(list_of_entry, above + tied)  # those without a score tie with 0
    in_earlier_entries = np.cumsum(above + tied) - (above + tied)
    lower = in_earlier_entries - in_earlier_entries[first_entry][list_of_entry]
    outranked = np.bincount(list_of_entry, positives * (lower + tied / 2))
    return outranked / (np.bincount(list_of_entry, positives) * negatives)


def _from_the_top(counts: Floats) -> Floats:
    return np.cumsum(counts[::-1])[::-1]
