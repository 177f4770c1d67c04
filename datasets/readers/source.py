"""What a table can be: a file, perhaps with settings as in `FILE[protein=…]`, or a table in memory."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

import pyarrow as pa

from cafabench.runtime.cache import digest, file_digest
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

    @property
    def is_parquet(self) -> bool:
        return self.path.suffix.lower() in (".parquet", ".pq")

    def __str__(self) -> str:
        if self.member:
            return f"{self.path}/{self.member}"
        return "standard input" if str(self.path) == "-" else str(self.path)


@dataclass(frozen=True)
class PredictionFiles:
    """The file, or the several files, that hold one method's predictions."""

    files: tuple[TableFile, ...]
    by_author: bool = False  # they were joined for their AUTHOR and MODEL lines, and not on request

    def __str__(self) -> str:
        first, *others = self.files
        return f"{first} and {len(others)} more" if others else str(first)

    @property
    def paths(self) -> list[Path]:
        """The files on disk."""
        return list(dict.fromkeys(file.path for file in self.files))

    @property
    def has_folds(self) -> bool:
        return all("{fold}" in str(path) for path in self.paths)

    def for_fold(self, fold: int) -> PredictionFiles:
        """With the number in place of `{fold}`."""
        files = (replace(file, path=for_fold(file.path, fold)) for file in self.files)
        return replace(self, files=tuple(files))

    def checksum(self) -> str:
        """The SHA-256 of a single plain file; otherwise a digest of the files' contents and how they are read."""
        contents = {path: file_digest(path) for path in self.paths}
        first, *others = self.files
        if not (others or first.settings or first.member):
            return contents[first.path]
        return digest([(contents[file.path], file.member, file.settings) for file in self.files])


TableSource: TypeAlias = "FilePath | TableFile | pd.DataFrame | pd.Series | pa.Table"


def for_fold(path: Path, fold: int) -> Path:
    """`path` with a number in place of `{fold}`."""
    return Path(str(path).replace("{fold}", str(fold)))


def is_file(source: object) -> TypeGuard[FilePath | TableFile]:
    return isinstance(source, str | os.PathLike | TableFile)


def name_of(source: object, in_memory: str) -> str:
    """What messages call a table: its file or files, or else `in_memory`."""
    if isinstance(source, PredictionFiles):
        return str(source)
    return str(TableFile.of(source)) if is_file(source) else in_memory


def as_table(source: TableSource | Iterable[str] | Mapping[str, object], *names: str) -> TableSource:
    """A list as a table of one column, and a mapping or a Series as one of two. Tables stay as they are."""
    if is_file(source) or hasattr(source, "columns"):
        return source
    import pandas as pd

    rows = source.items() if len(names) == 2 and hasattr(source, "items") else source
    return pd.DataFrame(list(rows), columns=list(names))  # type: ignore[arg-type]
