"""Guarding scores: run methods afresh, and compare with `expected.json`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from cafabench.datasets.catalog import load_split
from cafabench.datasets.split import Split
from cafabench.leaderboard.assessment import Assessor
from cafabench.leaderboard.records import Outcome
from cafabench.metrics.protocols import Protocol, protocol_named
from cafabench.metrics.table import METRICS
from cafabench.predictors.registry import installed
from cafabench.runner.dispatch import Resources
from cafabench.runner.methods import Method, on_split
from cafabench.runner.specs import Specs, flattened, resolve_methods
from cafabench.runtime.cache import cache_folder
from cafabench.runtime.errors import InputError, MethodFailed
from cafabench.runtime.files import write_text
from cafabench.runtime.steps import run_folder
from cafabench.workflows.changes import TOLERANCE, Change, CheckReport, in_order, score_changes, setting_changes
from cafabench.workflows.evaluation import evaluate
from cafabench.workflows.expectations import Entry, Expectations


class ScoresChanged(AssertionError):
    """The scores are not the expected ones. pytest reports this as a failed assertion.

    Attributes:
        report: All that `check` found.
        changes: The report's differences.
    """

    def __init__(self, report: CheckReport) -> None:
        super().__init__(report)
        self.report = report
        self.changes = report.changes

    def __str__(self) -> str:
        lines = (
            f"{change.verdict}: {change.method} {change.where} {change.what}: "
            f"expected {change.expected}, found {change.found}"
            for change in self.changes
        )
        return "\n".join(["Scores differ from expected.json:", *lines])


def check(
    *methods: Specs,
    split: str | os.PathLike[str] | Split = "human",
    out: str | os.PathLike[str] = "leaderboard",
    update: bool = False,
    allow_better: bool = False,
    tolerance: float = TOLERANCE,
    summary: str | os.PathLike[str] | None = None,
    protocol: str | Protocol | None = None,
    seed: int = 0,
    jobs: int | None = None,
    timeout: float | None = None,
) -> CheckReport:
    """Run methods afresh, and fail unless they score as recorded in `out/<split>/expected.json`.

    Args:
        methods: Methods, as for `run`. With none, the check covers every method in the file. The file never chooses
            code to load, so a plug-in that is recorded there but not named counts as missing.
        split: A split's name or folder.
        out: The folder that holds each split's `expected.json`.
        update: Record the scores. Other methods keep their entries.
        allow_better: Pass if scores have only improved.
        tolerance: How far a score may move unnoticed.
        summary: A file to write the report to, as Markdown, whether or not the check passes.
        protocol: The scoring rules. The default is the split's.
        seed: The methods' seed.
        jobs: How many cores to use. The default is all.
        timeout: Seconds after which a method is stopped.

    Returns:
        The methods that ran, and the changes that were allowed or recorded.

    Raises:
        ScoresChanged: A score moved; a method is missing, new or failed; or the split, protocol or seed changed.

    Examples:
        >>> check("prior", update=True).conclusion
        'Recorded the scores of prior.'
        >>> check("prior").changes
        []
    """
    if not tolerance >= 0:
        raise InputError(f"The tolerance must be 0 or more, not {tolerance}.")
    if update and (allow_better or tolerance != TOLERANCE):
        raise InputError("--update records the scores as they are. Leave out --allow-better and --tolerance.")
    split = load_split(split)
    rules = protocol_named(protocol, split.protocol)
    path = Path(out) / split.name / "expected.json"
    setting = Expectations(split.checksum, asdict(rules), seed, methods={})
    expected = setting if update and not path.exists() else Expectations.read(path)

    changes = list(setting_changes(expected, setting))
    entries: dict[str, Entry] = {}
    if update or not changes:
        project = Path(out).resolve().parent
        named = flattened(methods)
        chosen = on_split(resolve_methods(named or _installed_among(expected), update and not named), split)
        outcome = _run_afresh(chosen, split, rules, seed, Resources(jobs, None, timeout))
        entries = _entries(outcome, chosen, project)
        due = _recorded_for_files(expected, chosen, project) if named else list(expected.methods)
        if update:
            if outcome.failed:
                raise MethodFailed(outcome.failed)
            # Without names no plug-in runs, which is no sign that its methods are gone.
            due = [label for label in due if named or not expected.methods[label].file]
            _update(path, expected, replace(setting, methods=entries), due, project)
        changes += _method_changes(expected, entries, due, outcome.failed, tolerance)

    report = _report(list(entries), in_order(changes), update, allow_better, tolerance)
    if summary is not None:
        write_text(Path(summary), report.markdown())
    if not report.passed:
        raise ScoresChanged(report)
    return report


def _installed_among(expected: Expectations) -> list[str]:
    return [label for label, entry in expected.methods.items() if not entry.file and label.split("[")[0] in installed()]


def _file_of(method: Method, project: Path) -> str:
    """A path that tells `cnn/method.py` from `gnn/method.py`, and is the same in every checkout of the project.

    It is empty only for a method that can be run again from its label. A row that the user renamed says so, and is
    thereby kept apart from the file's own methods.
    """
    if method.path:
        file = Path(os.path.relpath(method.path.resolve(), project)).as_posix()
    else:
        file = "" if method.name in installed() else "(none)"
    return f"{file}[name={method.alias}]" if method.alias else file


def _recorded_for_files(expected: Expectations, chosen: Sequence[Method], project: Path) -> list[str]:
    """The recorded methods that these files, named without parameters, should still hold."""
    files = {_file_of(method, project) for method in chosen if method.path and not method.chosen}
    return [label for label, entry in expected.methods.items() if entry.file in files and "[" not in label]


def _run_afresh(
    methods: Sequence[Method], split: Split, protocol: Protocol, seed: int, resources: Resources
) -> Outcome:
    """An empty folder of results keeps every stored prediction and shared step out of reach."""
    if not methods:
        return Outcome(split, protocol)
    with run_folder(cache_folder("runs")) as empty:
        assessor = Assessor(split, protocol, jobs=resources.jobs)
        return evaluate(methods, assessor, [seed], replace(resources, results=empty))


def _entries(outcome: Outcome, methods: Sequence[Method], project: Path) -> dict[str, Entry]:
    files = {method.label: _file_of(method, project) for method in methods}
    return {
        result.label: Entry(
            files[result.label],
            {
                f"{row['aspect']} {row['subset']}": {name: row[name] for name in ("n", *METRICS)}
                for row in result.scores
            },
        )
        for result in outcome.results
    }


def _method_changes(
    expected: Expectations, entries: dict[str, Entry], due: list[str], failed: dict[str, str], tolerance: float
) -> Iterator[Change]:
    for label in dict.fromkeys([*due, *entries, *failed]):
        if label in failed:
            yield Change(label, "", "method", "scores", f"failed: {failed[label]}")
        elif label not in entries:
            yield Change(label, "", "method", "scores", "missing")
        elif label not in expected.methods:
            yield Change(label, "", "method", "missing", "scores")
        else:
            yield from score_changes(label, expected.methods[label].scores, entries[label].scores, tolerance)


def _update(path: Path, expected: Expectations, current: Expectations, due: list[str], project: Path) -> None:
    """Record the `current` entries, and drop those that were `due` but are gone."""
    methods = {
        label: entry for label, entry in expected.methods.items() if label in current.methods or label not in due
    }
    if (change := next(setting_changes(expected, current), None)) and (stale := methods.keys() - current.methods):
        raise InputError(
            f"The {change.what} has changed, so {', '.join(sorted(stale))} must be updated too. "
            f"Name them, or remove {path}."
        )
    for label, entry in current.methods.items():
        before = methods.get(label)
        if before and before.file != entry.file and (project / before.file).is_file():
            raise InputError(
                f"{path} already has a method called {label}, from {before.file}. "
                "Rename one of the two, or delete that entry."
            )
        if not (before and _equivalent(before, entry)):
            methods[label] = entry
    if (updated := replace(current, methods=methods)) != expected:
        updated.write(path)


def _equivalent(before: Entry, after: Entry) -> bool:
    """Last digits differ between machines, and should not show up in version control."""
    moved = [*score_changes("", before.scores, after.scores, TOLERANCE)]
    added = [*score_changes("", after.scores, before.scores, TOLERANCE)]
    return before.file == after.file and not moved and not added


def _report(ran: list[str], changes: list[Change], update: bool, allow_better: bool, tolerance: float) -> CheckReport:
    names = ", ".join(ran)
    if update:
        replaced = [change for change in changes if change.expected != "missing"]
        return CheckReport(ran, replaced, True, f"Recorded the scores of {names}.")
    if not changes:
        return CheckReport(ran, changes, True, f"No score moved by more than {tolerance:g} for {names}.")
    if allow_better and all(change.verdict == "better" for change in changes):
        return CheckReport(
            ran, changes, True, f"No score got worse for {names}. To guard the gains, run with --update."
        )
    return CheckReport(ran, changes, False, "The scores differ. If this is intended, run again with --update.")
