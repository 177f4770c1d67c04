"""What a run finds out about each method: the records that pass from the runner to the leaderboard."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from cafabench.datasets.arrays import Floats
from cafabench.datasets.readers.account import Account
from cafabench.datasets.split import Split
from cafabench.metrics.inference import Estimate
from cafabench.metrics.protocols import Protocol
from cafabench.metrics.table import METRICS, Metric

MEAN = "mean"
"""The aspect, or the subset, of a cell that averages the others."""

Values = dict[str, float | None]
"""The numbers of one cell by name, such as `n`, `fmax` and `fmax_low`. What is undefined is None."""

Row = dict[str, Any]
"""A line of a table that users get: text, numbers and flags by column."""

QUALIFIERS = ("tied", "newer_data", "last_run_failed", "rows_left_out", "left_out", "protocol", "split")
"""The columns that a leaderboard adds to a method's scores."""

CURVE = ("precision", "recall", "ru", "mi")
"""What a curve holds at each threshold. The last two are remaining uncertainty and misinformation."""


class Cell(NamedTuple):
    """A part of the benchmark that is scored on its own. A stratum narrows it to some of its proteins or terms."""

    aspect: str
    subset: str
    kind: str = ""  # of stratum, such as "species"
    stratum: str = ""  # such as "Homo sapiens"

    @property
    def is_mean(self) -> bool:
        return MEAN in (self.aspect, self.subset)

    @property
    def is_plain(self) -> bool:
        """Whether it is one whole aspect of one subset."""
        return not (self.kind or self.is_mean)

    def row(self, values: Values) -> Row:
        return {name: text for name, text in self._asdict().items() if text} | values


@dataclass(frozen=True, eq=False)
class Assessment:
    """All that is measured of one method's predictions, averaged over folds and seeds."""

    values: dict[Cell, Values]
    account: Account = field(default_factory=Account)  # of the rows of predictions that were left out
    estimates: dict[Cell, dict[str, Estimate]] = field(default_factory=dict)  # each metric with its resamples
    draws: str = ""  # identifies the resamples, which must be the same to be paired; empty if there are none
    curves: dict[Cell, Floats] = field(default_factory=dict)  # `CURVE` by thresholds; NaN where nothing is predicted

    @property
    def scores(self) -> list[Row]:
        """One row for each aspect and subset."""
        return [cell.row(values) for cell, values in self.values.items() if cell.is_plain]

    def after(self, reading: Account) -> "Assessment":
        """For predictions that were made from other rows: the account of `reading` those, and what the scorer cut."""
        return replace(self, account=reading + Account(left_out=self.account.left_out))

    def untested(self) -> "Assessment":
        """Without resamples it keeps its scores and intervals, but cannot be paired."""
        return replace(self, estimates={}, draws="")

    @property
    def resamples(self) -> int:
        """How many resamples it holds; 0 if it cannot be tested."""
        counts = (estimate.samples.shape[-1] for metrics in self.estimates.values() for estimate in metrics.values())
        return next(counts, 0)


@dataclass(frozen=True)
class Provenance:
    """Where a row comes from, and what it cost."""

    file: str | None = None  # the plug-in or the predictions; None for an installed method
    named: bool = False  # the user chose its label, with [name=...]
    name: str = ""  # its label without the search that the split chose for it: the same on every split
    summary: str = ""  # what the method does, in a line
    parameters: Mapping[str, Any] = field(default_factory=dict)
    trained_on: str | None = None
    trained_until: str | None = None
    seeds: tuple[int, ...] = ()
    sha256: tuple[str, ...] = ()  # of a prediction file, for each fold
    notes: tuple[str, ...] = ()  # sentences that are shown with the row
    seconds: float | None = None
    memory_mb: int | float | None = None
    reused: bool = False  # its predictions came from the cache
    versions: Mapping[str, str] = field(default_factory=dict)  # of cafabench and the libraries that scored it
    failed: str | None = None  # why a later run of it failed; the scores are those of the last run that worked


@dataclass(frozen=True, eq=False)
class Result:
    label: str
    assessment: Assessment
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def scores(self) -> list[Row]:
        return self.assessment.scores

    def score(self, cell: Cell, metric: Metric) -> float | None:
        return self.assessment.values.get(cell, {}).get(metric.name)


@dataclass(frozen=True)
class Outcome:
    """One run on one split. `skipped` and `failed` give the reason for each label."""

    split: Split
    protocol: Protocol
    results: list[Result] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)


def reported_metrics(protocol: Protocol) -> list[Metric]:
    """The metrics that a leaderboard shows and tests, the headline first."""
    return list(dict.fromkeys([protocol.metric, *(metric for metric in METRICS.values() if metric.main)]))


def numbers_of(row: Mapping[str, Any]) -> Values:
    """A row without the columns that say whose it is, or qualify it."""
    return {name: value for name, value in row.items() if name not in ("method", *Cell._fields, *QUALIFIERS)}
