"""A leaderboard: the results of any number of runs on one split under one protocol, ranked and tested."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cafabench.leaderboard.differences import Difference, against_each
from cafabench.leaderboard.facts import SplitFacts
from cafabench.leaderboard.means import headline_cell, headline_subsets, mean_values
from cafabench.leaderboard.records import MEAN, Assessment, Cell, Provenance, Result, Row, Values, reported_metrics
from cafabench.metrics.protocols import Protocol
from cafabench.metrics.table import Metric
from cafabench.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class Board:
    """All results that have estimates met the same draws, so any two of them can be paired."""

    split: SplitFacts
    protocol: Protocol
    results: Sequence[Result]
    reused: Mapping[str, bool] = field(default_factory=dict)  # for each label that the current run has scored
    folder: Path | None = None  # where it is stored

    @property
    def title(self) -> str:
        return f"{self.split.name}, protocol {self.protocol.name}"

    @property
    def metrics(self) -> list[Metric]:
        return reported_metrics(self.protocol)

    @cached_property
    def cells(self) -> dict[Cell, Values]:
        """Every cell that some method has scores for, with one method's values: its size `n` is the same for all."""
        fullest_first = sorted(self.results, key=lambda result: -len(result.assessment.values))
        return {cell: values for result in fullest_first for cell, values in result.assessment.values.items()}

    @cached_property
    def headline(self) -> Cell:
        """The cell whose score ranks the methods."""
        return headline_cell(self.cells, self.protocol)

    @cached_property
    def headline_subsets(self) -> list[str]:
        return headline_subsets(self.cells, self.protocol)

    @cached_property
    def subsets(self) -> list[str]:
        """The headline's subset comes first. Where subsets are scored apart, that is their mean."""
        return list(dict.fromkeys([self.headline.subset, *(cell.subset for cell in self.cells if cell.is_plain)]))

    def subset_named(self, subset: str | None) -> str:
        """One of `subsets`; by default the headline's."""
        if subset and subset not in self.subsets:
            raise InputError(f"{self.split.name} has no subset {subset}. It has {', '.join(self.subsets)}.")
        return subset or self.headline.subset

    def common_name(self, result: Result) -> str:
        """What a method is called on every split: its label, without any search that this split chose for it."""
        name = result.provenance.name
        return name if name and all(other.label != name for other in self.results) else result.label

    def aspects(self, subset: str) -> list[str]:
        """The aspects that a subset has proteins in, then their mean if there are several."""
        aspects = [cell.aspect for cell in self.cells if cell.subset == subset and not cell.kind]
        aspects = [aspect for aspect in aspects if aspect != MEAN]
        return [*aspects, MEAN] if len(aspects) > 1 else aspects

    def strata(self, cell: Cell, kind: str) -> list[Cell]:
        """The strata of one kind within an aspect and subset."""
        return [
            part for part in self.cells if (part.aspect, part.subset, part.kind) == (cell.aspect, cell.subset, kind)
        ]

    @cached_property
    def ranked(self) -> list[Result]:
        return self.ranking(self.headline, self.protocol.metric) if self.results else []

    def ranking(self, cell: Cell, metric: Metric) -> list[Result]:
        """The results, best first. Equal scores go by label."""

        def key(result: Result) -> tuple[float, str]:
            return round(metric.rank_key(result.score(cell, metric)), 9), result.label

        return sorted(self.results, key=key)

    def differences(self, cell: Cell, metric: Metric, references: Iterable[Result]) -> dict[str, dict[str, Difference]]:
        """For each reference, every other method minus it, by their labels. Untested methods are left out."""
        estimates = {
            result.label: estimate
            for result in self.results
            if (estimate := result.assessment.estimates.get(cell, {}).get(metric.name))
        }
        return against_each(estimates, [result.label for result in references if result.label in estimates], metric)

    @cached_property
    def ties(self) -> dict[tuple[str, Cell], bool]:
        """By label and cell, whether a method is the best or cannot be told from it. Untested ones are absent."""
        ties: dict[tuple[str, Cell], bool] = {}
        for cell in (cell for cell in self.cells if not cell.kind):
            best = self.ranking(cell, self.protocol.metric)[0]
            for others in self.differences(cell, self.protocol.metric, [best]).values():
                ties[best.label, cell] = True
                ties |= {(label, cell): gap.verdict != "worse" for label, gap in others.items()}
        return ties

    def row(self, result: Result, cell: Cell) -> Row:
        """A method's scores in one cell, with all that qualifies them."""
        account = result.assessment.account
        return {
            "method": result.label,
            **cell.row(result.assessment.values[cell]),
            "tied": self.ties.get((result.label, cell)),
            "newer_data": self.split.may_have_leaked_to(result.provenance),
            "last_run_failed": result.provenance.failed is not None,
            "rows_left_out": account.rows_left_out,
            "left_out": account.reasons,
            "protocol": self.protocol.name,
            "split": self.split.name,
        }

    @cached_property
    def rows(self) -> list[Row]:
        """One for each method, aspect and subset, the best method first."""
        return [self.row(result, cell) for result in self.ranked for cell in result.assessment.values if cell.is_plain]

    @property
    def own_rows(self) -> list[Row]:
        """The rows of the methods that the current run has scored."""
        return [row | {"reused": self.reused[row["method"]]} for row in self.rows if row["method"] in self.reused]

    @cached_property
    def published(self) -> list[Result]:
        """Results from the literature under this protocol, each with its source as its summary. They are not ranked."""
        methods: dict[tuple[str, str], dict[Cell, Values]] = {}
        for row in self.split.published:
            for aspect, score in row["scores"].items() if row["protocol"] == self.protocol.name else ():
                cells = methods.setdefault((row["method"], row["source"]), {})
                cells.setdefault(Cell(aspect, row["subset"]), {})[row["metric"]] = score
        return [
            Result(label, Assessment(values | mean_values(values, self.protocol)), Provenance(summary=source))
            for (label, source), values in methods.items()
        ]

    @property
    def published_rows(self) -> list[Row]:
        return [
            {"method": f"{result.label} (published)", **cell.row(values), "source": result.provenance.summary}
            for result in self.published
            for cell, values in result.assessment.values.items()
            if cell.is_plain
        ]
