"""How a run's results join those that a leaderboard already has."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import PurePath

from cafabench.leaderboard.board import Board
from cafabench.leaderboard.records import Provenance, Result


def grown(run: Board, earlier: Sequence[Result], failed: Mapping[str, str]) -> Board:
    """The board of one run's results, joined by the `earlier` ones. `failed` gives reasons by label."""
    new = _labelled_apart(earlier, run.results)
    reused = {result.label: result.provenance.reused for result in new}
    return replace(run, results=_merged(earlier, new, failed), reused=reused)


def _labelled_apart(earlier: Sequence[Result], new: Sequence[Result]) -> list[Result]:
    """The new results, renamed where a label already belongs to another file's row or to an installed method's.

    So `bob/scores.tsv` does not take the row of `alice/scores.tsv`. A label that the user chose always holds.
    """
    owners = {result.label: result.provenance for result in earlier}

    def apart(result: Result) -> Result:
        owner = owners.get(result.label)
        if owner is None or result.provenance.named or _same_source(owner, result.provenance):
            return result
        label = f"{result.label} ({result.provenance.file or 'installed'})"
        return replace(result, label=label, provenance=replace(result.provenance, name=label))

    return [apart(result) for result in new]


def _merged(earlier: Sequence[Result], new: Sequence[Result], failed: Mapping[str, str]) -> list[Result]:
    """Each new result replaces the earlier one of its label, and a failed method's earlier result is marked."""
    results = {result.label: result for result in earlier}
    for label in failed.keys() & results.keys():
        results[label] = replace(results[label], provenance=replace(results[label].provenance, failed=failed[label]))
    for result in new:
        if (before := results.get(result.label)) and _essence(before) == _essence(result):
            # Time and memory differ from run to run. The files should change only when a result does.
            results[result.label] = replace(before, provenance=replace(before.provenance, failed=None))
        else:
            results[result.label] = result
    for label, result in results.items():
        if new and result.assessment.draws != new[0].assessment.draws:
            results[label] = replace(result, assessment=result.assessment.untested())
    return list(results.values())


def _same_source(first: Provenance, second: Provenance) -> bool:
    """Whether two results come from one file, which may have been compressed, moved or named from another folder."""
    if first.sha256 and first.sha256 == second.sha256:
        return True
    if not (first.file and second.file):
        return not (first.file or second.file)
    names = (
        [path.name.partition(".")[0], *(folder for folder in reversed(path.parent.parts) if folder != "..")]
        for path in (PurePath(first.file), PurePath(second.file))
    )
    return all(ours == theirs for ours, theirs in zip(*names, strict=False))


def _essence(result: Result) -> object:
    """All of a result but what it cost, and the last digits, which depend on the machine."""
    assessment = result.assessment
    values = {
        cell: {name: None if value is None else round(value, 9) for name, value in numbers.items()}
        for cell, numbers in assessment.values.items()
    }
    provenance = replace(result.provenance, seconds=None, memory_mb=None, reused=False, versions={}, failed=None)
    return (
        values,
        assessment.account,
        assessment.draws,
        assessment.resamples,
        json.dumps(asdict(provenance), default=str),
    )
