"""A unit of work: one method, with its parameters and one seed, on one fold. Also what it leaves behind."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from cafabench.datasets.readers.account import Account
from cafabench.predictors.output import Scores
from cafabench.predictors.plugins import Plugin
from cafabench.runtime import store
from cafabench.runtime.errors import InputError


@dataclass(frozen=True)
class Unit:
    """All that a process needs to run it, on any machine."""

    name: str
    code: Plugin | bytes  # the method's file, or its packed function
    parameters: Mapping[str, object]  # those that were given
    inputs: str  # `Method.inputs` when the run began
    split: Path
    fold: int
    seed: int
    entry: Path  # where its predictions go, in the folder of this run
    kept: Path  # where a later run looks for them
    environment: Mapping[str, str]
    directory: Path
    import_path: tuple[str, ...]


@dataclass(frozen=True)
class Failure:
    reason: str
    unavailable: bool = False  # it lacks some evidence or program, rather than being at fault
    traceback: str = ""  # the file that holds it


@dataclass(frozen=True)
class Stored:
    """A unit's predictions on disk, and how they came about."""

    path: Path
    checksum: str
    seconds: float
    memory_mb: int
    account: Account  # of the rows that the method returned
    reused: bool = False

    @classmethod
    def save(cls, path: Path, scores: Scores, account: Account, seconds: float, memory_mb: int) -> None:
        about = {"checksum": _checksum(scores), "seconds": seconds, "memory_mb": memory_mb, "account": asdict(account)}
        store.save(path, {"about": about, "scores": scores})

    @classmethod
    def at(cls, path: Path, reused: bool = False) -> Self | None:
        """The predictions at `path`, if they are there and whole."""
        if not (about := store.load(path, "about")):
            return None
        return cls(path, about["checksum"], about["seconds"], about["memory_mb"], Account(**about["account"]), reused)

    def scores(self) -> Scores:
        if not (entry := store.load(self.path)):
            raise InputError("Stored predictions vanished during the run. Was the cache cleared? Run again.")
        return entry["scores"]


def _checksum(scores: Scores) -> str:
    checksum = hashlib.sha256(f"{scores.shape} {scores.dtype}".encode())
    for part in [scores] if isinstance(scores, np.ndarray) else (scores.indptr, scores.indices, scores.data):
        checksum.update(np.ascontiguousarray(part).data)
    return checksum.hexdigest()
