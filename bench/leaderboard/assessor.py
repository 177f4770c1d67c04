"""All that is reported about one method: scores, bootstrap samples, curves and strata, over the split's folds."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cafabench.datasets.arrays import Ints
from cafabench.datasets.audit import frozen_search
from cafabench.datasets.split import Split
from cafabench.leaderboard.strata import strata
from cafabench.metrics.bootstrap import centred, resampled
from cafabench.metrics.curves import Curve
from cafabench.metrics.protocols import Protocol
from cafabench.metrics.summary import optimum, summary
from cafabench.metrics.sweep import sweep
from cafabench.scoring.evaluator import Evaluator

CURVE_POINTS = 100
SPREAD = ("fmax", "wfmax", "smin", "aupr", "auc")


@dataclass(frozen=True)
class Assessor:
    split: Split
    protocol: Protocol
    seed: int
    resamples: int  # 0 for scores alone
    metrics: Sequence[str]  # those to resample
    stratified: bool  # whether to score groups of proteins and terms apart too
    jobs: int | None = None

    @cached_property
    def _evaluators(self) -> list[Evaluator]:
        return [
            Evaluator(split=self.split, fold=fold, protocol=self.protocol, jobs=self.jobs) for fold in self.split.folds
        ]

    @cached_property
    def _strata(self) -> list[list[Any]]:
        return [
            list(strata(self.split.task(fold), one.benchmarks, frozen_search(self.split)))
            for fold, one in enumerate(self._evaluators)
        ]

    @cached_property
    def _populations(self) -> dict[tuple[str, str], Ints]:
        """For each aspect and subset, the proteins that are scored in any fold."""
        found = defaultdict(list)
        for fold, evaluator in enumerate(self._evaluators):
            for benchmark in evaluator.benchmarks:
                found[benchmark.aspect, benchmark.subset].append(self.split.target_rows(fold)[benchmark.members])
        return {key: np.unique(np.concatenate(rows)) for key, rows in found.items()}

    def assess(self, predictions: Callable[[int], Any]) -> dict[str, Any]:
        """`predictions` gives a fold's predictions, in any form that the scorer reads."""
        scores, samples, curves, apart = defaultdict(list), defaultdict(list), defaultdict(list), defaultdict(list)
        for fold, evaluator in enumerate(self._evaluators):
            read, targets = evaluator.read(predictions(fold)), self.split.target_rows(fold)
            for benchmark, predicted, swept in evaluator.sweeps(read):
                key = benchmark.aspect, benchmark.subset
                scores[key].append(summary(benchmark, predicted, swept, jobs=self.jobs))
                if self.resamples:
                    places = (
                        np.searchsorted(self._populations[key], targets[benchmark.members]),
                        len(self._populations[key]),
                    )
                    drawn = resampled(benchmark, predicted, self.metrics, self.resamples, self.seed, places, self.jobs)
                    samples[key].append(
                        {metric: centred(values, scores[key][-1][metric], metric) for metric, values in drawn.items()}
                    )
                    curves[key].append(self._curve(benchmark, swept))
            for kind, name, benchmark in self._strata[fold] if self.stratified else ():
                curve = Curve.of(benchmark, sweep(benchmark, read[benchmark.part], jobs=self.jobs).sums)
                apart[benchmark.aspect, kind, name].append(
                    {"n": benchmark.size, "fmax": float(optimum("fmax", [curve], self.protocol))}
                )
        return {
            "scores": [_over_folds(rows) for rows in scores.values()],
            "samples": {key: _mean(folds) for key, folds in samples.items()},
            "curves": {key: _mean(folds) for key, folds in curves.items()},
            "strata": [
                dict(zip(("aspect", "kind", "stratum"), key, strict=True)) | _over_folds(rows)
                for key, rows in apart.items()
            ],
        }

    def _curve(self, benchmark: Any, swept: Any) -> dict[str, Any]:
        """The curves at evenly spaced thresholds, whatever the protocol's step."""
        at = np.searchsorted(swept.thresholds, np.arange(1, CURVE_POINTS + 1) / CURVE_POINTS - 1e-9)
        sums = np.concatenate([swept.sums, np.zeros_like(swept.sums[:1])])[at]
        plain, weighted = Curve.of(benchmark, sums), Curve.of(benchmark, sums, weighted=True)
        precision, recall, _ = plain.averaged(self.protocol.average)
        columns = {"precision": precision, "recall": recall, "ru": weighted.uncertainty, "mi": weighted.misinformation}
        return {name: np.where(plain.covered > 0, values, np.nan) for name, values in columns.items()}


def _mean(folds: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: np.mean([fold[name] for fold in folds], axis=0) for name in folds[0]}


def _over_folds(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The mean of the folds' scores, with the standard deviation of the main ones."""
    if len(rows) == 1:
        return rows[0]
    merged: dict[str, Any] = {}
    for name, first in rows[0].items():
        values = [row[name] for row in rows if row[name] is not None]
        merged[name] = first if isinstance(first, str) else float(np.mean(values)) if values else None
        if name in SPREAD:
            merged[f"{name}_sd"] = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return merged | {"n": round(merged["n"]), "folds": len(rows)}
