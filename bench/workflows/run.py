"""Running methods on splits, and adding them to each split's leaderboard."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from cafabench.datasets.catalog import load_split
from cafabench.datasets.ontology import Spellings
from cafabench.datasets.split import Split
from cafabench.leaderboard.assessment import RESAMPLES, Assessor
from cafabench.leaderboard.board import Board
from cafabench.leaderboard.records import Outcome, Row
from cafabench.metrics.protocols import Average, Norm, Propagation, Protocol, protocol_named
from cafabench.runner.dispatch import Resources
from cafabench.runner.methods import Method, on_split
from cafabench.runner.running import forget
from cafabench.runner.specs import Specs, resolve_methods
from cafabench.runtime.errors import InputError, MethodFailed
from cafabench.runtime.seeding import checked_seeds
from cafabench.scoring.reference import SplitSource
from cafabench.workflows import tuning
from cafabench.workflows.evaluation import evaluate
from cafabench.workflows.leaderboard import listed_splits
from cafabench.workflows.publication import check_destination, publish
from cafabench.workflows.saving import Saver

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Plan:
    """What a run is to do."""

    methods: Sequence[Method]
    protocols: dict[Split, Protocol]  # each split, and the rules that score it
    seeds: Sequence[int]
    resamples: int
    resources: Resources
    tune: bool = False
    out: str | os.PathLike[str] | None = None
    replace: bool = False
    save: str | os.PathLike[str] | None = None


@dataclass(frozen=True)
class Report:
    """What a run did. `skipped` and `failed` give reasons by label, with the split's name if there are several."""

    boards: list[Board]
    skipped: dict[str, str]
    failed: dict[str, str]

    @property
    def rows(self) -> list[Row]:
        return [row for board in self.boards for row in board.own_rows]


def run(
    *methods: Specs,
    all: bool = False,
    split: SplitSource | Sequence[SplitSource] = "human",
    seed: int | Sequence[int] = 0,
    tune: bool = False,
    out: str | os.PathLike[str] | None = None,
    replace: bool = False,
    save: str | os.PathLike[str] | None = None,
    resume: bool = False,
    resamples: int = RESAMPLES,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    protocol: str | Protocol | None = None,
    step: float | str | None = None,
    average: Average | None = None,
    propagation: Propagation | None = None,
    roots: bool | None = None,
    max_terms: int | None = None,
    norm: Norm | None = None,
    headline: str | None = None,
    spellings: Spellings | None = None,
    pooled: bool | None = None,
    cafaeval: bool | None = None,
) -> pd.DataFrame:
    """Run methods, and score them with intervals.

    Args:
        methods: Names, decorated functions, plug-in files, command lines or prediction files. Text may set parameters,
            as in `"mis[scaling=none]"`; list several values, as in `"my.py[power=1,2,3]"`; or rename the row, as in
            `"my.py[name=Ours]"`.
        all: Also run every installed method that the split has evidence for. So does naming no method.
        split: A split, its name or its folder; or a list of them.
        seed: Seeds the methods. With a list, each method runs once for each, and its row has their mean and spread.
        tune: Of a method's several settings, score only the one that is best on the split's validation part.
        out: A folder whose leaderboards get these rows. Without it nothing is written.
        replace: Start those leaderboards afresh.
        save: A folder or a file for the predictions. A file's name may hold {method}, {split}, {seed} and {fold}.
        resume: Reuse what an earlier run of your own code has finished. Otherwise that code runs afresh.
        resamples: For the bootstrap's intervals.
        jobs: Cores to use; by default all.
        scheduler: The address of a Dask cluster to run on.
        timeout: Seconds after which a method is stopped on a fold.
        protocol: The rules of scoring, or their name; by default the split's.
        step: Changes that rule of the protocol. So does each keyword below; `Protocol` describes them.
        average: As in `Protocol`.
        propagation: As in `Protocol`.
        roots: As in `Protocol`.
        max_terms: As in `Protocol`.
        norm: As in `Protocol`.
        headline: As in `Protocol`.
        spellings: As in `Protocol`.
        pooled: As in `Protocol`.
        cafaeval: As in `Protocol`.

    Returns:
        A row for each `split`, `method`, `aspect` and `subset`, with the columns of `score`. `fmax_low` and `fmax_high`
        are the 95% interval, and `fmax_sd` is the spread over seeds or folds; likewise for other metrics. `tied` marks
        the best and those not significantly below it, and `reused` those whose predictions came from the cache.
        `attrs["skipped"]` says why `all` left any method out.

    Raises:
        MethodFailed: If any method failed. Its `scores` holds the others' rows.

    Examples:
        >>> scores = run("prior[top=100]", resamples=100)
        >>> scores.query("subset == 'all'").aspect.tolist()
        ['MF', 'BP', 'CC']
    """
    import pandas as pd

    protocols = {
        each: protocol_named(
            protocol, each.protocol, step=step, average=average, propagation=propagation, roots=roots,
            max_terms=max_terms, norm=norm, headline=headline, spellings=spellings, pooled=pooled, cafaeval=cafaeval,
        )
        for each in load_splits(split)
    }  # fmt: skip
    chosen = resolve_methods(methods, everything=all or not methods)
    resources = Resources(jobs, scheduler, timeout, resume=resume)
    report = carry_out(Plan(chosen, protocols, checked_seeds(seed), resamples, resources, tune, out, replace, save))
    scores = pd.DataFrame(report.rows)
    scores.attrs["skipped"] = report.skipped
    if report.failed:
        raise MethodFailed(report.failed, scores)
    return scores


def load_splits(given: SplitSource | Sequence[SplitSource]) -> list[Split]:
    """The splits in a list, or in text such as "human,yeast". A folder may have a comma in its name."""
    splits: dict[str, Split] = {}
    for split in map(load_split, listed_splits(given)):
        if splits.setdefault(split.name, split).checksum != split.checksum:
            raise InputError(f"Two different splits are called {split.name}. Run them apart, each with its --out.")
    if not splits:
        raise InputError("Name at least one split.")
    return list(splits.values())


def carry_out(plan: Plan) -> Report:
    """Refuse what can be refused beforehand, then run and publish split by split."""
    if plan.tune and not tuning.grids(plan.methods):
        raise InputError("--tune chooses among a method's settings. List some, as in 'my.py[power=1,2,3]'.")
    saver = None if plan.save is None else Saver(plan.save, plan.methods, list(plan.protocols), plan.seeds, plan.tune)
    for split, protocol in plan.protocols.items():
        check_destination(plan.out, split, protocol, plan.replace)
    for split in plan.protocols:
        for part in (split, split.validation()) if plan.tune else (split,):
            forget(on_split(plan.methods, part), part, plan.seeds, plan.resources)

    report = Report([], {}, {})
    for split in plan.protocols:
        outcome = _on_split(plan, split, saver)
        report.boards.append(publish(outcome, plan.out, plan.replace))
        where = f" on {split.name}" if len(plan.protocols) > 1 else ""
        report.skipped.update({label + where: reason for label, reason in outcome.skipped.items()})
        report.failed.update({label + where: reason for label, reason in outcome.failed.items()})
    return report


def _on_split(plan: Plan, split: Split, saver: Saver | None) -> Outcome:
    protocol = plan.protocols[split]
    if plan.tune:
        methods, failed = tuning.tune(plan.methods, split, protocol, plan.seeds, plan.resources)
    else:
        methods, failed = tuning.with_grid_notes(plan.methods, split), {}
    outcome = Outcome(split, protocol)
    if methods or not failed:
        assessor = Assessor.for_leaderboard(split, protocol, plan.resamples, plan.resources.jobs)
        save = partial(saver.save, split) if saver else None
        outcome = evaluate(methods, assessor, plan.seeds, plan.resources, save)
    outcome.failed.update({f"{label} (validation)": reason for label, reason in failed.items()})
    return outcome
