"""From a method's predictions to all that is reported about it: scores, intervals, curves and strata."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cafabench.datasets.readers.account import Account
from cafabench.datasets.split import Split
from cafabench.leaderboard.arrays import packed, unpacked
from cafabench.leaderboard.means import headline_cell, mean_estimates, mean_values
from cafabench.leaderboard.records import Assessment, Cell, Values, reported_metrics
from cafabench.metrics.inference import Estimate
from cafabench.metrics.protocols import Protocol
from cafabench.metrics.table import METRICS
from cafabench.runtime import fingerprint, store
from cafabench.runtime.cache import digest

if TYPE_CHECKING:
    from cafabench.leaderboard.folds import FoldScorer

K = TypeVar("K")
T = TypeVar("T")
RESAMPLES = 1000


@dataclass(frozen=True)
class Assessor:
    """Assesses any number of methods alike on one split. With its defaults it gives scores alone."""

    split: Split
    protocol: Protocol
    resamples: int = 0
    metrics: Sequence[str] = ()  # those to resample
    stratum: str = ""  # resample this stratum in place of the whole benchmark
    detailed: bool = False  # add the curves, and the scores of every stratum
    jobs: int | None = None

    @classmethod
    def for_leaderboard(
        cls, split: Split, protocol: Protocol, resamples: int = RESAMPLES, jobs: int | None = None
    ) -> "Assessor":
        metrics = [metric.name for metric in reported_metrics(protocol)]
        return cls(split, protocol, resamples, metrics, detailed=True, jobs=jobs)

    @cached_property
    def _scorers(self) -> "list[FoldScorer]":
        from cafabench.leaderboard.folds import FoldScorer  # loads the compiled scorer, which a cached run is spared

        return [FoldScorer(self, fold) for fold in self.split.folds]

    @property
    def cells(self) -> list[Cell]:
        """The aspects, subsets and strata that are scored."""
        return list(dict.fromkeys(cell for scorer in self._scorers for cell in scorer.benchmarks))

    def assess(
        self, predictions: Callable[[int], object], cache: tuple[Path, Sequence[str]] | None = None
    ) -> Assessment:
        """Score one method.

        Args:
            predictions: Gives a fold's predictions, in any form that `Evaluator.read` takes.
            cache: A folder to keep the assessment in, and texts that change whenever the predictions do.
        """

        def compute() -> dict[str, Any]:
            assessment = self._over_folds([scorer.assess(predictions(scorer.fold)) for scorer in self._scorers])
            values = [(tuple(cell), values) for cell, values in assessment.values.items()]
            return {
                "values": values,
                "account": asdict(assessment.account),
                "draws": assessment.draws,
                "arrays": packed(assessment, np.int16),
            }

        entry = store.remembered(cache[0] / digest(cache[1], self._key), compute) if cache else compute()
        values = {Cell(*cell): values for cell, values in entry["values"]}
        scored = Assessment(values, Account(**entry["account"]), draws=entry["draws"])
        return unpacked(scored, entry["arrays"])

    @cached_property
    def _key(self) -> str:
        settings = self.resamples, list(self.metrics), self.stratum, self.detailed
        code = fingerprint.code_digest(__name__)
        return digest(self.split.checksum, asdict(self.protocol), settings, code)

    def _over_folds(self, folds: Sequence[Assessment]) -> Assessment:
        merged = _merged(folds, "folds", Estimate.mean)
        values = merged.values | mean_values(merged.values, self.protocol)
        estimates = merged.estimates | mean_estimates(merged.estimates, values, self.protocol)
        account = sum((fold.account for fold in folds), Account())
        return _with_intervals(replace(merged, values=values, estimates=estimates, account=account))

    def headline(self, assessment: Assessment) -> float | None:
        """The figure that ranks methods."""
        return assessment.values[headline_cell(assessment.values, self.protocol)][self.protocol.headline]

    def best(self, assessments: Mapping[str, Assessment]) -> str:
        """The label with the best headline figure; the first, of several."""
        return min(assessments, key=lambda label: self.protocol.metric.rank_key(self.headline(assessments[label])))


def over_seeds(assessments: Sequence[Assessment]) -> Assessment:
    """One method's mean over its seeds, with their standard deviation. Its intervals allow for that spread."""
    if len(assessments) == 1:
        return assessments[0]
    account = max((assessment.account for assessment in assessments), key=lambda account: account.rows_left_out)
    return _with_intervals(replace(_merged(assessments, "seeds", Estimate.over_seeds), account=account))


def _merged(repeats: Sequence[Assessment], unit: str, combine: Callable[[list[Estimate]], Estimate]) -> Assessment:
    """The mean of several folds or seeds. A cell that only some of them have is the mean of those."""
    if len(repeats) == 1:
        return repeats[0]
    values = _gathered(repeat.values for repeat in repeats)
    estimates = _gathered(repeat.estimates for repeat in repeats)
    curves = _gathered(repeat.curves for repeat in repeats)
    return Assessment(
        values={cell: _mean_and_spread(parts) | {unit: len(parts)} for cell, parts in values.items()},
        estimates={
            cell: {metric: combine(same) for metric, same in _gathered(parts).items()}
            for cell, parts in estimates.items()
        },
        draws=repeats[0].draws,
        curves={cell: np.mean(parts, axis=0) for cell, parts in curves.items()},
    )


def _gathered(mappings: Iterable[Mapping[K, T]]) -> dict[K, list[T]]:
    lists: dict[K, list[T]] = {}
    for mapping in mappings:
        for key, value in mapping.items():
            lists.setdefault(key, []).append(value)
    return lists


def _mean_and_spread(repeats: Sequence[Values]) -> Values:
    merged: Values = {}
    spreads: Values = {}
    for name, numbers in _gathered(repeats).items():
        defined = [number for number in numbers if number is not None]
        merged[name] = statistics.mean(defined) if defined else None
        if name in ("n", "folds"):
            merged[name] = round(statistics.fmean(defined))
        if name in METRICS:
            spreads[f"{name}_sd"] = statistics.stdev(defined) if len(defined) > 1 else None
    return merged | spreads


def _with_intervals(assessment: Assessment) -> Assessment:
    values = {cell: dict(numbers) for cell, numbers in assessment.values.items()}
    for cell, estimates in assessment.estimates.items():
        for name, estimate in estimates.items():
            low, high = estimate.interval(METRICS[name].bounds)
            values[cell] |= {f"{name}_low": float(low), f"{name}_high": float(high)}
    return replace(assessment, values=values)
