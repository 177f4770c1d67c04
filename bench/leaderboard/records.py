"""What a run finds out about each method: the records that pass from the runner to the leaderboard."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cafabench.datasets.arrays import Floats
from cafabench.datasets.split import Split
from cafabench.metrics.protocols import Protocol

MEAN = "mean"
"""The aspect, or the subset, of a cell that averages the others."""

Values = dict[str, float | None]
"""The numbers of one cell by name, such as `n`, `fmax` and `fmax_low`. What is undefined is None."""

Row = dict[str, Any]
"""A line of a table that users get: text, numbers and flags by column."""


class Cell(NamedTuple):
    """A part of the benchmark that is scored on its own. A stratum narrows it to some of its proteins or terms."""

    aspect: str
    subset: str
    kind: str = ""  # of stratum, such as "species"
    stratum: str = ""  # such as "Homo sapiens"

    @property
    def is_mean(self) -> bool:
        return MEAN in (self.aspect, self.subset)

    def row(self, values: Values) -> Row:
        return {name: text for name, text in self._asdict().items() if text} | values


@dataclass(frozen=True, eq=False)
class Assessment:
    """All that is measured of one method's predictions, averaged over folds and seeds."""

    values: dict[Cell, Values]
    left_out: dict[str, int] = field(default_factory=dict)  # rows of predictions that were not scored, by reason
    deviations: dict[Cell, dict[str, Floats]] = field(default_factory=dict)  # each resample's score minus the score
    draws: str = ""  # identifies the resamples: only assessments that share it can be paired
    curves: dict[Cell, dict[str, Floats]] = field(default_factory=dict)  # precision, recall, ru and mi by threshold

    @property
    def scores(self) -> list[Row]:
        """One row for each aspect and subset."""
        return [cell.row(values) for cell, values in self.values.items() if not (cell.kind or cell.is_mean)]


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
    memory_mb: int | None = None
    reused: bool = False  # its predictions came from the cache
    versions: Mapping[str, str] = field(default_factory=dict)  # of cafabench and the libraries that scored it
    failed: str | None = None  # why a later run of it failed; the scores are those of the last run that worked


@dataclass(frozen=True)
class Result:
    label: str
    assessment: Assessment
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def scores(self) -> list[Row]:
        return self.assessment.scores


@dataclass(frozen=True)
class Outcome:
    """One run on one split. `skipped` and `failed` give the reason for each label."""

    split: Split
    protocol: Protocol
    results: list[Result] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
