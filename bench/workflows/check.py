"""Guarding scores: run methods afresh, and compare with `expected.json`."""

import json
import os
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cafabench.datasets.catalog import load_split
from cafabench.leaderboard.results import Outcome
from cafabench.metrics.protocols import Protocol, protocol_named
from cafabench.predictors.registry import installed
from cafabench.runner.dispatch import Resources
from cafabench.runner.methods import flattened, resolve_methods
from cafabench.runtime.cache import cache_folder
from cafabench.runtime.errors import InputError, MethodFailed
from cafabench.runtime.files import write_text
from cafabench.workflows.evaluation import evaluate_methods
from cafabench.workflows.expectations import FORMAT, METRICS, Change, differences, read_expected


class ScoresChanged(AssertionError):
    """The scores are not the expected ones. pytest reports this as a failed assertion."""

    def __init__(self, changes: list[Change]) -> None:
        lines = (f"{one.method} {one.where} {one.what}: expected {one.expected}, found {one.found}" for one in changes)
        super().__init__("\n".join(["Scores differ from expected.json:", *lines]))
        self.changes = changes


def check(
    *methods: Any,
    split: Any = "human",
    out: str | os.PathLike[str] = "leaderboard",
    update: bool = False,
    protocol: str | Protocol = "cafa",
    seed: int = 0,
    jobs: int | None = None,
    timeout: float | None = None,
) -> list[str]:
    """Raise `ScoresChanged` unless the methods score as in `out/<split>/expected.json`; `update` writes that file.

    With no method named, every method in the file is due. Returns the names of those that ran.
    """
    named, frozen, rules = flattened(methods), load_split(split), protocol_named(protocol)
    path = Path(out) / frozen.name / "expected.json"
    setting = {"split": frozen.checksum, "protocol": asdict(rules), "seed": seed}
    expected: dict[str, Any] = read_expected(path) if path.exists() or not update else {**setting, "methods": {}}
    moved = [
        Change("", "", name, _brief(expected[name]), _brief(now))
        for name, now in setting.items()
        if expected[name] != now
    ]
    if moved and not update:
        raise ScoresChanged(moved)

    # The file never chooses code to load: a plug-in runs only if it is named.
    listed = [
        label for label, one in expected["methods"].items() if not one["file"] and label.split("[")[0] in installed()
    ]
    chosen = resolve_methods(named or listed, everything=update and not named)
    files = {one.origin for one in chosen if not one.chosen} - {""}
    due = [
        label for label, one in expected["methods"].items() if not named or (one["file"] in files and "[" not in label)
    ]
    outcome = Outcome(frozen, rules, seed, 0)
    if chosen:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_folder(), prefix="check-") as fresh:
            outcome = evaluate_methods(
                chosen, frozen, rules, seed, Resources(jobs, None, timeout, Path(fresh)), resamples=0
            )
    found = {
        result.method.label: {
            "file": result.method.origin,
            "scores": {
                f"{row['aspect']} {row['subset']}": {name: row[name] for name in METRICS} for row in result.scores
            },
        }
        for result in outcome.results
    }

    if not update:
        if changes := list(differences(expected["methods"], found, due, outcome.failed)):
            raise ScoresChanged(changes)
    elif outcome.failed:
        raise MethodFailed(outcome.failed)
    else:
        # Methods that did not run keep their entries, unless their file, or cafabench, no longer has them.
        gone = [label for label in due if named or not expected["methods"][label]["file"]]
        kept = {label: one for label, one in expected["methods"].items() if label not in gone}
        if moved and (stale := kept.keys() - found.keys()):
            raise InputError(
                f"The {moved[0].what} has changed, so {', '.join(sorted(stale))} must be updated too. "
                f"Name them, or remove {path}."
            )
        if moved or list(differences(expected["methods"], kept | found, list(expected["methods"]), {})):
            write_text(path, json.dumps({"format": FORMAT, **setting, "methods": kept | found}, indent=1) + "\n")
    return list(found)


def _brief(setting: Any) -> Any:
    return ", ".join(map(str, setting.values())) if isinstance(setting, dict) else setting
