"""Scoring predictions that come a batch of proteins at a time, as in a training loop."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral

import numpy as np

from cafabench.datasets.arrays import Ints, Triples
from cafabench.datasets.readers.account import Account
from cafabench.datasets.readers.matrices import Array, DenseScores, Ids, as_array
from cafabench.datasets.readers.predictions import Reading
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.measures import Observed
from cafabench.metrics.sweep import Sweep, sweep
from cafabench.runtime.errors import InputError
from cafabench.scoring.grouping import Predictions
from cafabench.scoring.reference import Reference


class Batches:
    """The batches since the last scores.

    Every curve is made of sums over proteins, so a batch is added to those and forgotten. Only the areas and exact
    thresholds need all scores at once, and for them the batches are kept.
    """

    def __init__(self, reference: Reference, benchmarks: list[Benchmark], auc: bool, jobs: int | None) -> None:
        self.reference = reference
        self.benchmarks = benchmarks
        self.auc = auc
        self.jobs = jobs
        self.account = Account()
        self._nothing = Predictions.of(Reading([], Account()), reference)
        self._sweeps = [sweep(benchmark, self._nothing[benchmark.part], jobs=1) for benchmark in benchmarks]
        self._kept: list[Triples] | None = [] if auc or reference.protocol.step == "exact" else None
        self._seen = np.zeros(len(reference.proteins.names), bool)
        self._highest = 0.0
        self._next_row = 0

    def add(self, scores: Array, rows: Ids | Ints, columns: Ids) -> None:
        """Add a batch. One that is refused changes nothing."""
        height = np.shape(scores)[0]
        reading = self.reference.read(scores, self._ids(rows, height), columns, self.jobs, batch=True)
        proteins = _proteins_of(reading)
        if len(again := proteins[self._seen[proteins]]):
            raise InputError(
                f"{self.reference.proteins.names[again[0]]} was in an earlier batch. Give each protein once, "
                "and call `compute` or `reset` between epochs."
            )
        self._seen[proteins] = True
        self._highest = max(self._highest, reading.highest)
        self._next_row += height
        if self._kept is not None:  # as copies, since the caller may use its array again
            self._kept += [(protein, term, score.copy()) for protein, term, score in reading.scores]
            self.account += reading.account
            return
        predictions = Predictions.of(reading, self.reference)
        self.account += predictions.account
        for position, benchmark in enumerate(self.benchmarks):
            members = proteins[benchmark.included[proteins].any(axis=1)]
            added = sweep(benchmark, predictions[benchmark.part], jobs=self.jobs, members=members)
            self._sweeps[position] = _sum(self._sweeps[position], added)

    def measures(self) -> Iterator[Observed]:
        """The measures of all batches together. This uses the batches up, and completes `account`."""
        if not self._seen.any():
            raise InputError(
                f"No batch had a protein of the benchmark, such as {self.reference.proteins.names[0]}. Check `rows`."
            )
        self.reference.protocol.require_passing(self._highest, "the batches")
        if self._kept is None:
            sweeps = zip(self.benchmarks, self._sweeps, strict=True)
            return (Observed(benchmark, self._nothing[benchmark.part], swept) for benchmark, swept in sweeps)
        predictions = Predictions.of(Reading(self._kept, self.account), self.reference)
        self.account = predictions.account
        return (Observed.of(benchmark, predictions[benchmark.part], self.jobs) for benchmark in self.benchmarks)

    def _ids(self, rows: Ids | Ints, height: int) -> list[str]:
        """The protein ids of a batch, from ids, from positions in the evaluator's `rows`, or from its turn."""
        if rows is None:
            given = np.arange(self._next_row, self._next_row + height)
        else:
            given = as_array(rows if hasattr(rows, "__array__") else list(rows))
        if given.dtype.kind not in "iu":
            return list(map(str, given))
        ids = self.reference.rows
        if not isinstance(ids, list):
            raise InputError("Name a batch's proteins with rows= (ids), or give the evaluator rows= when you build it.")
        if rows is not None and isinstance(ids[0], Integral) and ids != list(range(len(ids))):
            raise InputError("The evaluator's rows are numbers, so a batch's could be ids or positions. Make ids text.")
        if len(given) and not 0 <= given.min() <= given.max() < len(ids):
            raise InputError(
                f"The evaluator has {len(ids):,} rows, and this batch needs rows {given.min():,} to {given.max():,}. "
                "Call `compute` or `reset` between epochs."
            )
        return [str(ids[position]) for position in given]


def _proteins_of(reading: Reading) -> Ints:
    if isinstance(dense := reading.scores, DenseScores):
        return np.unique(dense.proteins[dense.proteins >= 0]).astype(np.int64)
    return np.unique(np.concatenate([np.empty(0, np.int64), *(protein for protein, _, _ in reading.scores)]))


def _sum(total: Sweep, added: Sweep) -> Sweep:
    return replace(total, sums=total.sums + added.sums, reached=total.reached + added.reached)
