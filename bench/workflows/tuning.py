"""Choosing settings without the test: on a split's validation part."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from cafabench.datasets.split import Split
from cafabench.leaderboard.assessment import Assessor
from cafabench.leaderboard.records import Outcome
from cafabench.metrics.protocols import Protocol
from cafabench.runner.dispatch import Resources
from cafabench.runner.methods import Method
from cafabench.runtime.errors import log
from cafabench.workflows.evaluation import evaluate


def grids(methods: Sequence[Method]) -> list[list[Method]]:
    """The settings of each method that was named with more than one."""
    settings = defaultdict(list)
    for method in methods:
        if method.predictor and not method.optional:
            settings[method.name].append(method)
    return [grid for grid in settings.values() if len(grid) > 1]


def with_grid_notes(methods: Sequence[Method], split: Split) -> list[Method]:
    """The methods, with a note on those whose several settings are all scored on a test."""
    notes = {
        method.label: f"{method.name} was scored with {len(grid)} settings on the test, so choosing among those rows "
        "is tuning on the test. --tune chooses on the validation part."
        for grid in ([] if split.is_validation else grids(methods))
        for method in grid
    }
    return [method.noting(notes[method.label]) if method.label in notes else method for method in methods]


def tune(
    methods: Sequence[Method], split: Split, protocol: Protocol, seeds: Sequence[int], resources: Resources
) -> tuple[list[Method], dict[str, str]]:
    """The methods, with each grid cut to its best setting on the validation part; and the settings that failed."""
    candidates = {method.label: method for grid in grids(methods) for method in grid}
    validation = split.validation()
    assessor = Assessor(validation, protocol, jobs=resources.jobs)
    outcome = evaluate(list(candidates.values()), assessor, seeds, resources)
    winners = [_winner(grid, outcome, assessor) for grid in grids(methods)]
    others = [method for method in methods if method.label not in candidates]
    return [*filter(None, winners), *others], outcome.failed


def _winner(grid: Sequence[Method], outcome: Outcome, assessor: Assessor) -> Method | None:
    """The best setting that ran. Of equal ones, the first."""
    ran = {result.label: result.assessment for result in outcome.results}
    settings = {label: method for method in grid if (label := method.on(outcome.split).label) in ran}
    if not settings:
        return None
    metric = assessor.protocol.metric.label
    figures = {label: assessor.headline(ran[label]) for label in settings}
    for label, figure in figures.items():
        log.info("%s has a mean %s of %.4f on %s.", label, metric, figure, outcome.split.name)
    best = assessor.best({label: ran[label] for label in settings})
    note = f"{best} was chosen among {len(settings)} settings on {outcome.split.name} ({metric} {figures[best]:.3f})."
    winner = settings[best]
    return replace(winner, label=winner.alias or winner.label).noting(note)
