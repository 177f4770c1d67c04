"""Guarding scores: run methods afresh, and compare with `expected.json`."""

import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cafabench.datasets.cache import cache_folder, write_text
from cafabench.datasets.catalog import load_split
from cafabench.datasets.errors import InputError, MethodFailed
from cafabench.metrics.protocols import Protocol, protocol_named
from cafabench.predictors.registry import installed
from cafabench.runner.dispatch import Resources
from cafabench.runner.entrants import entrants
from cafabench.runner.outcome import Outcome, obtain
from cafabench.running import flattened

FORMAT = 1
TOLERANCE = 1e-6
METRICS = ("n", "fmax", "coverage", "wfmax", "smin", "aupr", "auc")


@dataclass(frozen=True)
class Change:
    method: str
    where: str  # the aspect and subset
    what: str
    expected: Any
    found: Any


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
    expected: dict[str, Any] = _read(path) if path.exists() or not update else {**setting, "methods": {}}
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
    chosen = entrants(named or listed, everything=update and not named)
    files = {one.origin for one in chosen if not one.chosen} - {""}
    due = [
        label for label, one in expected["methods"].items() if not named or (one["file"] in files and "[" not in label)
    ]
    outcome = Outcome(frozen, rules, seed, 0)
    if chosen:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_folder(), prefix="check-") as fresh:
            outcome = obtain(chosen, frozen, rules, seed, Resources(jobs, None, timeout, Path(fresh)), resamples=0)
    found = {
        result.entrant.label: {
            "file": result.entrant.origin,
            "scores": {
                f"{row['aspect']} {row['subset']}": {name: row[name] for name in METRICS} for row in result.scores
            },
        }
        for result in outcome.results
    }

    if not update:
        if changes := list(_changes(expected["methods"], found, due, outcome.failed)):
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
        if moved or list(_changes(expected["methods"], kept | found, list(expected["methods"]), {})):
            write_text(path, json.dumps({"format": FORMAT, **setting, "methods": kept | found}, indent=1) + "\n")
    return list(found)


def _read(path: Path) -> dict[str, Any]:
    try:
        expected: dict[str, Any] = json.loads(path.read_bytes())
        newer = expected["format"] > FORMAT
        whole = {"split", "protocol", "seed"} <= expected.keys() and all(
            isinstance(one["file"], str)
            and all(isinstance(value, int | float | None) for row in one["scores"].values() for value in row.values())
            for one in expected["methods"].values()
        )
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Create it with `bench check --update`.") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        newer = whole = False
    if newer:
        raise InputError(f"{path} has format {expected['format']}. Upgrade cafabench to read it.")
    if not whole:
        raise InputError(f"{path} is damaged. Restore it, or remove it and run `bench check --update`.")
    return expected


def _brief(setting: Any) -> Any:
    return ", ".join(map(str, setting.values())) if isinstance(setting, dict) else setting


def _changes(
    expected: dict[str, Any], found: dict[str, Any], due: list[str], failed: dict[str, str]
) -> Iterator[Change]:
    for label in dict.fromkeys([*due, *found, *failed]):
        if label not in found:
            yield Change(label, "", "method", "scores", f"failed: {failed[label]}" if label in failed else "missing")
        elif label not in expected:
            yield Change(label, "", "method", "missing", "scores")
        else:
            before, after = expected[label]["scores"], found[label]["scores"]
            for where in dict.fromkeys([*before, *after]):
                if where not in before or where not in after:
                    yield Change(
                        label, where, "aspect", *("scores" if where in side else "missing" for side in (before, after))
                    )
                    continue
                for metric in METRICS:
                    old, new = before[where].get(metric), after[where].get(metric)
                    if old != new and (old is None or new is None or not abs(old - new) <= TOLERANCE):
                        yield Change(label, where, metric, old, new)
