"""How a run differs from `expected.json`, and whether each difference is for the better."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from cafabench.metrics.table import METRICS
from cafabench.report.tables import markdown_table, markdown_text
from cafabench.workflows.expectations import Expectations, Scores

TOLERANCE = 1e-6
Verdict = Literal["worse", "changed", "better"]
TITLES: dict[Verdict, str] = {"worse": "Worse", "changed": "Neither better nor worse", "better": "Better"}
HEADINGS = ("Method", "Where", "What", "Expected", "Found", "Change")


@dataclass(frozen=True)
class Change:
    """One difference from `expected.json`.

    Attributes:
        method: The method's label. It is empty if the split, the protocol or the seed changed.
        where: The aspect and subset, such as "MF all".
        what: A metric's name, or "n", "method", "aspect", "split", "protocol" or "seed".
        expected: What the file says.
        found: What this run gave.
        difference: `found - expected`, for a score.
        verdict: "better" or "worse" for a score, and "changed" for anything else.
    """

    method: str
    where: str
    what: str
    expected: float | str | None
    found: float | str | None
    difference: float | None = None
    verdict: Verdict = "changed"

    def cells(self) -> list[str]:
        """Its row under `HEADINGS`, with enough digits to show a change of 1e-6."""
        expected, found = (
            f"{value:.7f}" if isinstance(value, float) else "-" if value is None else str(value)
            for value in (self.expected, self.found)
        )
        difference = "" if self.difference is None else f"{self.difference:+.7f}"
        return [self.method, self.where, self.what, expected, found, difference]


@dataclass(frozen=True)
class CheckReport:
    """What `check` found.

    Attributes:
        methods: The labels of the methods that ran.
        changes: The differences: worse scores first and better ones last, the largest first within each kind.
        passed: Whether they are acceptable. They always are after an update.
        conclusion: The outcome in a sentence.
    """

    methods: list[str]
    changes: list[Change]
    passed: bool
    conclusion: str

    def tables(self) -> Iterator[tuple[str, list[list[str]]]]:
        """A title and rows for each kind of change that occurred."""
        for verdict, title in TITLES.items():
            if rows := [change.cells() for change in self.changes if change.verdict == verdict]:
                yield f"{title} ({len(rows)})", rows

    def markdown(self) -> str:
        """A summary to paste into a pull request."""
        parts = [f"### Scores: {'passed' if self.passed else 'failed'}", markdown_text(self.conclusion)]
        for title, rows in self.tables():
            parts += [f"#### {title}", markdown_table(HEADINGS, rows)]
        return "\n\n".join(parts) + "\n"


def in_order(changes: Iterable[Change]) -> list[Change]:
    verdicts = list(TITLES)
    return sorted(changes, key=lambda change: (verdicts.index(change.verdict), -abs(change.difference or 0)))


def setting_changes(expected: Expectations, current: Expectations) -> Iterator[Change]:
    """A rule that only one side knows is passed over, so that a file outlives the release that wrote it."""
    if expected.split != current.split:
        yield Change("", "", "split", expected.split, current.split)
    if expected.seed != current.seed:
        yield Change("", "", "seed", expected.seed, current.seed)
    for rule, before in expected.protocol.items():
        if before != (after := current.protocol.get(rule, before)):
            yield Change("", "", "protocol", f"{rule}={before}", f"{rule}={after}")
            break


def score_changes(label: str, expected: Scores, found: Scores, tolerance: float) -> Iterator[Change]:
    """Only the recorded metrics are compared: one that a later release adds is guarded from the next update on."""
    for where in expected | found:
        if where not in found:
            yield Change(label, where, "aspect", "scores", "missing")
        elif where not in expected:
            yield Change(label, where, "aspect", "missing", "scores")
        else:
            for metric, before in expected[where].items():
                after = found[where].get(metric)
                if before is None or after is None or metric == "n":
                    if before != after:
                        yield Change(label, where, metric, before, after)
                elif not abs(after - before) <= tolerance:
                    improved = (after > before) == METRICS[metric].higher_is_better
                    yield Change(label, where, metric, before, after, after - before, "better" if improved else "worse")
