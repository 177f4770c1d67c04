"""Measuring one fold's predictions: on the whole benchmark, in resamples of it, and in its strata."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cafabench.datasets.arrays import Floats
from cafabench.leaderboard.means import headline_subsets
from cafabench.leaderboard.records import Assessment, Cell, Values, numbers_of
from cafabench.leaderboard.strata import strata
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.bootstrap import Resampling, estimates
from cafabench.metrics.curves import TIE, Curve
from cafabench.metrics.measures import Observed
from cafabench.metrics.summary import score_row, value_of
from cafabench.metrics.table import METRICS
from cafabench.scoring.evaluator import Evaluator

if TYPE_CHECKING:
    from cafabench.leaderboard.assessment import Assessor

CURVE_THRESHOLDS = np.arange(1, 101) / 100


@dataclass(frozen=True, eq=False)
class FoldScorer:
    """Holds what is the same for all methods on one fold."""

    assessor: "Assessor"
    fold: int

    @cached_property
    def _evaluator(self) -> Evaluator:
        assessor = self.assessor
        return Evaluator(split=assessor.split, fold=self.fold, protocol=assessor.protocol, jobs=assessor.jobs)

    @cached_property
    def _resampling(self) -> Resampling:
        """The seed is fixed, so that results of different runs can be paired."""
        split = self.assessor.split
        return Resampling.of_split(split, self.assessor.resamples, seed=0).for_proteins(split.target_rows(self.fold))

    @cached_property
    def benchmarks(self) -> dict[Cell, Benchmark]:
        """A leaderboard has every stratum of the headline's subsets; a comparison has one stratum, of every subset."""
        assessor = self.assessor
        benchmarks = {Cell(benchmark.aspect, benchmark.subset): benchmark for benchmark in self._evaluator.benchmarks}
        if assessor.stratum:
            narrowed = strata(assessor.split, self.fold, list(benchmarks.values()))
            return benchmarks | {cell: benchmark for cell, benchmark in narrowed if cell.stratum == assessor.stratum}
        if assessor.detailed:
            subsets = headline_subsets(benchmarks, assessor.protocol)
            chosen = [benchmark for cell, benchmark in benchmarks.items() if cell.subset in subsets]
            return benchmarks | dict(strata(assessor.split, self.fold, chosen))
        return benchmarks

    def assess(self, predictions: object) -> Assessment:
        assessor, read = self.assessor, self._evaluator.read(predictions)
        assessment = Assessment({}, read.account, draws=self._resampling.key if assessor.resamples else "")
        for cell, benchmark in self.benchmarks.items():
            observed = Observed.of(benchmark, read[benchmark.part], assessor.jobs)
            assessment.values[cell] = (
                self._stratum_values(observed) if cell.stratum else numbers_of(score_row(observed))
            )
            if assessor.resamples and cell.stratum == assessor.stratum:
                assessment.estimates[cell] = estimates(observed, assessor.metrics, self._resampling)
            if assessor.detailed and not cell.stratum:
                assessment.curves[cell] = _curve(observed)
        return assessment

    def _stratum_values(self, observed: Observed) -> Values:
        assessor = self.assessor
        names = assessor.metrics if assessor.stratum else (assessor.protocol.headline, "fmax")
        return {"n": observed.benchmark.size} | {name: value_of(METRICS[name], observed) for name in names}


def _curve(observed: Observed) -> Floats:
    """Precision, recall, uncertainty and misinformation at `CURVE_THRESHOLDS`, whatever the protocol's step."""
    benchmark, swept = observed.benchmark, observed.swept
    with_nothing_passing = np.concatenate([swept.sums, np.zeros_like(swept.sums[:1])])
    sums = with_nothing_passing[np.searchsorted(swept.thresholds, CURVE_THRESHOLDS - TIE)]
    plain, weighted = Curve.of(benchmark, sums), Curve.of(benchmark, sums, weighted=True)
    precision, recall, _ = plain.averaged(benchmark.protocol.average)
    return np.where(plain.covered > 0, [precision, recall, weighted.uncertainty, weighted.misinformation], np.nan)
