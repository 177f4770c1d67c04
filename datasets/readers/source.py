"""What a table can be: a file, perhaps with settings as in `FILE[protein=…]`, or a table in memory."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

import pyarrow as pa

from cafabench.runtime.notation import parse

if TYPE_CHECKING:
    import pandas as pd

FilePath: TypeAlias = str | os.PathLike[str]
Settings: TypeAlias = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class TableFile:
    """A file that holds a table, and what the user said about its format and columns."""

    path: Path
    settings: Settings = field(default_factory=dict, hash=False)
    member: str | None = None  # its name inside the zip archive at `path`

    @classmethod
    def of(cls, written: FilePath | TableFile) -> TableFile:
        """From a path, or from `path[key=value,…]`."""
        if isinstance(written, TableFile):
            return written
        path, settings = parse(os.fspath(written))
        return cls(Path(path), settings)

    def __str__(self) -> str:
        if self.member:
            return f"{self.path}/{self.member}"
        return "standard input" if str(self.path) == "-" else str(self.path)


TableSource: TypeAlias = "FilePath | TableFile | pd.DataFrame | pd.Series | pa.Table"


def is_file(source: object) -> TypeGuard[FilePath | TableFile]:
    return isinstance(source, str | os.PathLike | TableFile)


def name_of(source: object, in_memory: str) -> str:
    """What messages call a table: its file, or else `in_memory`."""
    return str(TableFile.of(source)) if is_file(source) else in_memory
