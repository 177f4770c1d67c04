"""`expected.json`: reading it, and finding where scores differ from it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cafabench.runtime.errors import InputError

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


def read_expected(path: Path) -> dict[str, Any]:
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


def differences(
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
