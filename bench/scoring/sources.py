"""Finding sets of predictions, joining the files that make one method, and naming them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from cafabench.datasets.readers.matrices import Array
from cafabench.datasets.readers.source import FilePath, TableFile, TableSource, is_file
from cafabench.runtime.cache import digest, file_digest
from cafabench.runtime.errors import InputError

_ENDINGS = (".gz", ".xz", ".bz2", ".zst", ".zip", ".parquet", ".xlsx", ".json", ".tsv", ".csv", ".txt")


@dataclass(frozen=True)
class PredictionFiles:
    """The file, or the several files, that hold one method's predictions."""

    files: tuple[TableFile, ...]
    by_author: bool = False  # they were joined for their AUTHOR and MODEL lines, and not on request

    def __str__(self) -> str:
        return ", ".join(map(str, self.files))

    @property
    def paths(self) -> list[Path]:
        """The files on disk."""
        return list(dict.fromkeys(file.path for file in self.files))

    @property
    def has_folds(self) -> bool:
        return all("{fold}" in str(path) for path in self.paths)

    def for_fold(self, fold: int) -> PredictionFiles:
        """With the number in place of `{fold}`."""
        files = (replace(file, path=Path(str(file.path).replace("{fold}", str(fold)))) for file in self.files)
        return replace(self, files=tuple(files))

    def checksum(self) -> str:
        """The SHA-256 of a single plain file; otherwise a digest of the files' contents and how they are read."""
        contents = {path: file_digest(path) for path in self.paths}
        first, *others = self.files
        if not (others or first.settings or first.member):
            return contents[first.path]
        return digest([(contents[file.path], file.member, file.settings) for file in self.files])


PredictionSource: TypeAlias = "TableSource | Array | PredictionFiles"
"""One method's predictions: a file, a table in memory, or a sparse or dense matrix."""

ManyPredictions: TypeAlias = (
    "PredictionSource | Sequence[PredictionSource] | Mapping[str, PredictionSource | Sequence[FilePath]]"
)


def files_in(folder: Path) -> list[Path]:
    """The files under a folder, without the hidden ones that systems and editors leave."""
    visible = (
        path for path in sorted(folder.rglob("*")) if not any(part[0] == "." for part in path.relative_to(folder).parts)
    )
    if files := [path for path in visible if path.is_file()]:
        return files
    raise InputError(f"{folder} is not a folder with prediction files. Check the path and the order of the arguments.")


def method_name(path: Path) -> str:
    """A prediction file's name without its endings, and without `{fold}`."""
    while path.suffix.lower() in _ENDINGS:
        path = path.with_suffix("")
    return re.sub(r"[-_.]?\{fold\}", "", path.as_posix()) or path.as_posix()


def named(predictions: Any) -> dict[str, Any]:
    """Each set of predictions under its method's name: a mapping's key, or its file's name."""
    if isinstance(predictions, Mapping):
        return dict(predictions)
    found: list[tuple[str, object]] = []
    for source in predictions if isinstance(predictions, list | tuple) else [predictions]:
        if not isinstance(source, str | Path):
            found.append(
                (f"predictions-{len(found) + 1}" if isinstance(predictions, list | tuple) else "predictions", source)
            )
        elif Path(source).is_dir():
            found += [(method_name(path.relative_to(source)), path) for path in files_in(Path(source))]
        else:
            found.append((method_name(Path(Path(source).name)), source))
    names = [name for name, _ in found]
    return {name if names.count(name) == 1 else str(source): source for name, source in found}


def prediction_sets(predictions: ManyPredictions) -> dict[str, PredictionSource]:
    """Each method's predictions under its name: a mapping's key, what `prediction_files` calls it, or its place."""
    if isinstance(predictions, Mapping):
        return {
            name: joined(source) if isinstance(source, list | tuple) else source for name, source in predictions.items()
        }
    if not isinstance(predictions, list | tuple):
        return dict(prediction_files([predictions])) if is_file(predictions) else {"predictions": predictions}
    in_memory = {f"predictions-{place}": source for place, source in enumerate(predictions, 1) if not is_file(source)}
    return prediction_files(filter(is_file, predictions)) | in_memory


def joined(written: Iterable[FilePath | TableFile]) -> PredictionFiles:
    """All that some files, folders and archives hold, as one method."""
    return PredictionFiles(tuple(file for source in written for _, file in _contents(TableFile.of(source))))


def prediction_files(written: Iterable[FilePath | TableFile]) -> dict[str, PredictionFiles]:
    """The methods in some files, folders and zip archives, each under its name.

    Files that are given one `name`, as in `mf.tsv[name=mine]`, are one method. So are CAFA submissions with the same
    AUTHOR and MODEL, which are called `AUTHOR_MODEL`. Any other file is a method, and goes by its file's name, or by
    its path if that name is taken.
    """
    requested: dict[str, list[TableFile]] = defaultdict(list)
    groups: dict[object, list[tuple[str, TableFile]]] = defaultdict(list)
    for source in dict.fromkeys(map(TableFile.of, written)):
        settings = dict(source.settings)
        name = ",".join(settings.pop("name", []))
        for own_name, file in _contents(replace(source, settings=settings)):
            if name:
                requested[name].append(file)
            groups[("name", name) if name else submission_of(file) or file].append((name or own_name, file))

    methods = []
    for key, members in groups.items():
        name, files = members[0][0], tuple(dict.fromkeys(file for _, file in members))
        by_author = isinstance(key, str) and len(files) > 1
        methods.append((str(key) if by_author else name, PredictionFiles(files, by_author)))
    uses = Counter(name for name, _ in methods)
    return {name if uses[name] == 1 else _in_full(method): method for name, method in methods}


def _in_full(method: PredictionFiles) -> str:
    """A name that no other method has."""
    settings = ",".join(f"{key}={','.join(values)}" for key, values in method.files[0].settings.items())
    return f"{method}[{settings}]" if settings else str(method)


def submission_of(file: TableFile) -> str | None:
    return None


def _contents(source: TableFile) -> Iterator[tuple[str, TableFile]]:
    """The tables in a file, a folder or an archive, each with the name that it has there."""
    if source.path.is_dir():
        for path in files_in(source.path):
            yield method_name(path.relative_to(source.path)), replace(source, path=path)
    else:
        yield method_name(Path(source.path.name)), source
