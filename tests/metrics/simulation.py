"""How often do 95% intervals hold the true score? A simulation on real predictions, too slow for the test suite.

    python tests/metrics/simulation.py human fmax,smin 1000

A split's targets, with two methods' predictions, serve as the population, and their scores as the true ones. Each trial
draws a benchmark of as many families from it, and computes intervals as a leaderboard does. For a split with folds, the
population is every fold's targets, and each trial's benchmark is dealt into ten folds whose scores are averaged.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import vstack

from cafabench import Evaluator, load_split
from cafabench.metrics.bootstrap import MIN_RESAMPLES, Resampling, estimates
from cafabench.metrics.contributions import Contributions, Resampled
from cafabench.metrics.inference import Estimate
from cafabench.metrics.measures import Observed
from cafabench.metrics.rows import Rows
from cafabench.metrics.summary import value_of
from cafabench.metrics.table import METRICS
from cafabench.predictors.baselines import blast, blast_knn

METHODS = blast_knn, blast
FOLDS = 10


def population(split):
    """Each protein's family, and for each method what each protein contributes in each aspect."""
    if len(split.folds) == 1:
        evaluator, rows = Evaluator(split=split, jobs=1), split.target_rows(0)
        scores = [evaluator.read(method(split.task())) for method in METHODS]
    else:
        tasks = [split.task(fold) for fold in split.folds]
        rows, first = np.unique(np.concatenate([task.target_rows for task in tasks]), return_index=True)
        ids, terms, truth = split.proteins["protein"], split.ontology.table["term"], split.table("truth")
        pairs = pd.DataFrame({"protein": ids.take(truth["protein"]), "term": terms.take(truth["term"])})
        evaluator = Evaluator(split.ontology, pairs, ia=dict(zip(split.ontology.terms, split.weights())), jobs=1)  # noqa: B905
        labels = ids.take(rows).to_pylist(), split.ontology.terms
        scores = [evaluator.read(vstack(list(map(method, tasks))).tocsr()[first], *labels) for method in METHODS]
        rows = pd.Index(ids).get_indexer(evaluator.reference.proteins.names)
    families = np.unique(rows if split.families is None else split.families[rows], return_inverse=True)[1]
    measures = [evaluator.measures(read) for read in scores]
    return families, [[Contributions(cell) for cell in cells if cell.benchmark.subset == "all"] for cells in measures]


def spans(starts, lengths):
    return np.repeat(starts + lengths - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def taken(rows, proteins):
    lengths = np.diff(rows.start)[proteins]
    entries = spans(rows.start[proteins], lengths)
    return Rows(np.append(0, np.cumsum(lengths)), rows.terms[entries], rows.scores[entries])


def scored_anew(cell, proteins, metrics, resampling):
    """The estimates on a benchmark of these proteins, some of which may come more than once."""
    benchmark = cell.observed.benchmark
    benchmark = replace(
        benchmark,
        truth=taken(benchmark.truth, proteins),
        known=taken(benchmark.known, proteins),
        truth_sizes=benchmark.truth_sizes[proteins],
        eligible=benchmark.eligible[proteins],
    )
    return estimates(Observed.of(benchmark, taken(cell.observed.predicted, proteins), jobs=1), metrics, resampling)


def from_curves(cell, proteins, metrics, resampling):
    """The same for Fmax and Smin, several times as fast: a protein's curve is the one that it has in the population."""
    members = cell.observed.benchmark.members
    scored = np.flatnonzero(np.isin(proteins, members))
    rows = np.searchsorted(members, proteins[scored])
    part = Contributions(cell.observed)
    part.weights, part.truth_sizes = cell.weights[rows], cell.truth_sizes[rows]
    part.curve_sums = [sums[rows] for sums in cell.curve_sums]
    measures = Resampled(part, np.vstack([np.ones(len(rows)), resampling.times_drawn(scored, 0)]))
    values = {metric: METRICS[metric].compute(measures) for metric in metrics}
    families = resampling.effective_families(scored, part.weights[:, 0])
    return {metric: Estimate(drawn[0], drawn[1:], families=families) for metric, drawn in values.items()}


def trial(families, methods, metrics, folds, seed):
    """For each metric, an estimate for each method and aspect."""
    random, sizes = np.random.default_rng(seed), np.bincount(families)
    drawn = random.integers(len(sizes), size=len(sizes))
    proteins = np.argsort(families)[spans((np.cumsum(sizes) - sizes)[drawn], sizes[drawn])]
    resampling = Resampling.of(np.repeat(np.arange(len(drawn)), sizes[drawn]), MIN_RESAMPLES, seed)
    dealt = np.array_split(random.permutation(len(proteins)), folds)
    estimated = scored_anew if any(METRICS[metric].area for metric in metrics) else from_curves

    def over_folds(cell):
        each = [estimated(cell, proteins[rows], metrics, resampling.for_proteins(rows)) for rows in dealt]
        return {metric: Estimate.mean(fold[metric] for fold in each) for metric in metrics}

    found = [list(map(over_folds, cells)) for cells in methods]
    return {metric: [[cell[metric] for cell in cells] for cells in found] for metric in metrics}


def quantities(first, second):
    """What a leaderboard gives intervals for, from two methods' estimates in each aspect."""
    return {
        "score": Estimate.stack([*first, *second]),
        "mean": Estimate.stack(map(Estimate.mean, (first, second))),
        "difference": Estimate.stack(first) - Estimate.stack(second),
    }


def intervals(estimate):
    """Ours, and the usual others."""
    low, high = np.quantile(estimate.samples, [0.025, 0.975], axis=-1, method="weibull")
    bias = estimate.samples.mean(axis=-1) - estimate.value
    return {
        "ours": estimate.interval(),
        "basic": (2 * estimate.value - high, 2 * estimate.value - low),
        "shifted": (low - bias, high - bias),
        "percentile": (low, high),
    }


def simulate(name, metrics, trials):
    """For each metric: the true quantities, and their estimates in each trial."""
    split = load_split(name)
    families, methods = population(split)
    folds = min(FOLDS, len(split.folds))
    drawn = [trial(families, methods, metrics, folds, seed) for seed in range(trials)]
    results = {}
    for metric in metrics:
        true = [
            [Estimate(value_of(METRICS[metric], cell.observed), np.zeros(2)) for cell in cells] for cells in methods
        ]
        results[metric] = quantities(*true), [quantities(*estimated[metric]) for estimated in drawn]
    return results


def coverage(results):
    """The percentage of intervals that hold the true value."""
    rows = {}
    for metric, (true, trials) in results.items():
        for quantity, exact in true.items():
            bounds = intervals(Estimate.stack(estimated[quantity] for estimated in trials))
            held = {kind: (low <= exact.value) & (exact.value <= high) for kind, (low, high) in bounds.items()}
            rows[metric, quantity] = {kind: 100 * inside.mean() for kind, inside in held.items()}
    return pd.DataFrame(rows).T.round(1)


if __name__ == "__main__":
    split, metrics, trials = sys.argv[1:]
    print(coverage(simulate(split, metrics.split(","), int(trials))))
