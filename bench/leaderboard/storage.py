"""A leaderboard on disk: `results.json`, and `resamples.npz` for curves and paired tests. All else derives from them.

Version 2 of `results.json` keeps seeds and versions with each method, and adds `means`. `released.py` reads version 1.
"""

import hashlib
import json
import platform
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from cafabench.datasets.readers.account import Account
from cafabench.leaderboard.arrays import Arrays, packed, unpacked
from cafabench.leaderboard.board import Board
from cafabench.leaderboard.facts import SplitFacts
from cafabench.leaderboard.means import mean_values
from cafabench.leaderboard.records import Assessment, Cell, Provenance, Result, Row, Values, numbers_of
from cafabench.leaderboard.released import upgraded
from cafabench.metrics.protocols import Protocol
from cafabench.runtime.errors import InputError

FORMAT = 2
RESULTS, RESAMPLES = "results.json", "resamples.npz"


@dataclass(frozen=True)
class _Measurement:
    """What a method's entry holds beside its provenance."""

    account: Account = field(default_factory=Account)
    resamples: int = 0
    draws: str = ""
    arrays: str = ""  # a digest of its arrays, which is their folder in `resamples.npz`


@dataclass(frozen=True)
class _Document:
    """The parts of `results.json` that are read back. The others are there for people."""

    split: SplitFacts
    protocol: dict[str, Any]
    methods: dict[str, Row]
    scores: list[Row]
    means: list[Row]
    strata: list[Row]


def as_stored(result: Result) -> Result:
    """A new result with the versions that scored it, rounded as it will be read back, so its tests never change."""
    assessment = unpacked(result.assessment, packed(result.assessment, np.int8))
    return Result(result.label, assessment, replace(result.provenance, versions=_versions()))


@cache
def _versions() -> dict[str, str]:
    libraries = ("cafabench", "numpy", "scipy", "numba", "pyarrow", "scikit-learn", "lightgbm")
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}


def encoded(board: Board, about: Mapping[str, object]) -> tuple[str, Arrays]:
    """The text of `results.json` and the arrays of `resamples.npz`. `about` is added for people who read the JSON."""
    methods: dict[str, Row] = {}
    arrays: Arrays = {}
    means, strata = [], []
    for result in board.ranked:
        assessment = result.assessment
        own_arrays = packed(assessment, np.int8)
        key = hashlib.sha256(b"".join(array.tobytes() for array in own_arrays.values())).hexdigest()[:16]
        arrays |= {f"{key}/{name}": array for name, array in own_arrays.items()}
        measurement = _Measurement(assessment.account, assessment.resamples, assessment.draws, key)
        methods[result.label] = asdict(result.provenance) | asdict(measurement)
        for cell, values in assessment.values.items():
            if cell.kind:
                strata.append({"method": result.label} | cell.row(values))
            elif cell.is_mean:
                means.append(board.row(result, cell))
    setting = {"format": FORMAT, "split": asdict(board.split), "protocol": asdict(board.protocol)}
    tables = {"scores": board.rows, "means": means, "strata": strata, "published": board.published_rows}
    return _one_record_a_line({**setting, **about, "methods": methods, **tables}), dict(sorted(arrays.items()))


def _one_record_a_line(document: Mapping[str, object]) -> str:
    """JSON in which a changed row is a changed line."""
    entries = []
    for name, value in document.items():
        if value and isinstance(value, list):
            text = "[\n  " + ",\n  ".join(json.dumps(record) for record in value) + "\n ]"
        else:
            text = json.dumps(value, indent=1, default=str).replace("\n", "\n ")
        entries.append(f' "{name}": {text}')
    return "{\n" + ",\n".join(entries) + "\n}\n"


def read_board(folder: Path, with_resamples: bool = True) -> Board:
    """The leaderboard in `folder`, from any release. Rows whose resamples are absent are untested.

    Reading is quicker without the resamples, and enough for scores and intervals.
    """
    path = folder / RESULTS
    try:
        stored = json.loads(path.read_bytes())
        is_newer = stored["format"] > FORMAT
        if not is_newer:
            document = msgspec.convert(upgraded(stored) if stored["format"] == 1 else stored, _Document)
            protocol = Protocol(**document.protocol)
            results = _results(document, protocol)
    except FileNotFoundError:
        raise InputError(f"There is no leaderboard in {folder}. `bench run` makes one.") from None
    except (ValueError, LookupError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise InputError(
            f"{path} is damaged, or is not a leaderboard ({error}). Restore it, or start afresh with --replace."
        ) from None
    if is_newer:
        raise InputError(f"{path} has format {stored['format']}. Upgrade cafabench to read it.")
    if not with_resamples:
        return Board(document.split, protocol, [result for result, _ in results], folder=folder)
    arrays, complete = _read_arrays(folder / RESAMPLES), []
    for result, key in results:
        assessment = unpacked(result.assessment, arrays[key]) if key in arrays else result.assessment.untested()
        complete.append(replace(result, assessment=assessment))
    return Board(document.split, protocol, complete, folder=folder)


def _results(document: _Document, protocol: Protocol) -> list[tuple[Result, str]]:
    """Each result without its resamples, and the key to those."""
    values: dict[str, dict[Cell, Values]] = {label: {} for label in document.methods}
    for row in (*document.scores, *document.means, *document.strata):
        cell = Cell(*msgspec.convert([row.get(name, "") for name in Cell._fields], list[str]))
        values[row["method"]][cell] = msgspec.convert(numbers_of(row), dict[str, int | float | None])
    if not values or not all(any(cell.is_plain for cell in cells) for cells in values.values()):
        raise ValueError("a method has no scores")
    results = []
    for label, entry in document.methods.items():
        cells = values[label] if document.means else values[label] | mean_values(values[label], protocol)
        measurement = msgspec.convert(entry, _Measurement)
        assessment = Assessment(cells, measurement.account, draws=measurement.draws)
        results.append((Result(label, assessment, msgspec.convert(entry, Provenance)), measurement.arrays))
    return results


def _read_arrays(path: Path) -> dict[str, Arrays]:
    folders: dict[str, Arrays] = {}
    try:
        with np.load(path, allow_pickle=False) as archive:
            for entry, array in archive.items():
                key, name = entry.split("/")
                folders.setdefault(key, {})[name] = array
    except FileNotFoundError:
        return {}
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{path} is damaged. Restore it, or delete it: its rows then stay, untested.") from None
    return folders
