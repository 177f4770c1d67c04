"""Finding sets of predictions, joining the files that make one method, and naming them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

from cafabench.datasets.readers.lines import keyword
from cafabench.datasets.readers.matrices import Array
from cafabench.datasets.readers.source import FilePath, PredictionFiles, TableFile, TableSource, is_file
from cafabench.datasets.readers.text import SPREADSHEETS, archive_members, open_text
from cafabench.runtime.errors import InputError

_ENDINGS = (".gz", ".xz", ".bz2", ".zst", ".zip", ".parquet", ".xlsx", ".json", ".tsv", ".csv", ".txt")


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


def one_method(written: FilePath | TableFile) -> PredictionFiles:
    """The method in a file, a folder or an archive."""
    methods = prediction_files([written])
    if len(methods) > 1:
        raise InputError(
            f"{written} holds {len(methods)} methods, such as {' and '.join(list(methods)[:2])}, where one is needed. "
            f"Give one of them, or join them, as in '{TableFile.of(written)}[name=mine]'."
        )
    return next(iter(methods.values()))


def joined(written: Iterable[FilePath | TableFile]) -> PredictionFiles:
    """All that some files, folders and archives hold, as one method."""
    return PredictionFiles(tuple(file for source in written for _, file in _contents(TableFile.of(source))))


def prediction_files(written: Iterable[FilePath | TableFile]) -> dict[str, PredictionFiles]:
    """The methods in some files, folders and zip archives, each under its name.

    Files that are given one `name`, as in `mf.tsv[name=mine]`, are one method. So are CAFA submissions with the same
    AUTHOR and MODEL, which are called `AUTHOR_MODEL`. Any other file is a method, and goes by its file's name, or by
    its path if that name is taken.
    """
    tables: list[_Table] = []
    for source in dict.fromkeys(map(TableFile.of, written)):
        settings = dict(source.settings)
        given = ",".join(settings.pop("name", []))
        tables += [
            _Table(file, given or own, bool(given)) for own, file in _contents(replace(source, settings=settings))
        ]

    groups: dict[object, list[_Table]] = defaultdict(list)
    for table in dict.fromkeys(tables):
        submission = None if table.was_named or len(tables) == 1 else _submission(table.file)
        groups[table.name if table.was_named else submission or table.file].append(table)

    methods = []
    for key, members in groups.items():
        files = tuple(table.file for table in members)
        if isinstance(key, tuple) and len(files) > 1:
            methods.append(("_".join(key), PredictionFiles(files, by_author=True)))
        else:
            methods.append((members[0].name, PredictionFiles(files)))
    uses = Counter(name for name, _ in methods)
    return {name if uses[name] == 1 else _in_full(method): method for name, method in methods}


class _Table(NamedTuple):
    file: TableFile
    name: str
    was_named: bool  # by the user


def _in_full(method: PredictionFiles) -> str:
    """A name that no other method has."""
    settings = ",".join(f"{key}={','.join(values)}" for key, values in method.files[0].settings.items())
    return f"{method}[{settings}]" if settings else str(method)


def _submission(file: TableFile) -> tuple[str, str] | None:
    """The AUTHOR and MODEL of a CAFA submission. A pipe can be read only once, so it is never one."""
    if not file.path.is_file() or file.is_parquet or file.path.suffix.lower() in SPREADSHEETS:
        return None
    with open_text(file) as text:
        keywords = dict(filter(None, map(keyword, text.head[:10])))
    return (keywords["AUTHOR"], keywords.get("MODEL", "1")) if "AUTHOR" in keywords else None


def _contents(source: TableFile) -> Iterator[tuple[str, TableFile]]:
    """The tables in a file, a folder or an archive, each with the name that it has there."""
    is_folder = source.path.is_dir()
    for path in files_in(source.path) if is_folder else [source.path]:
        name = method_name(path.relative_to(source.path) if is_folder else Path(path.name))
        members = archive_members(path) if path.is_file() else []
        if len(members) > 1:
            yield from (
                (f"{name}/{method_name(Path(member))}", TableFile(path, source.settings, member)) for member in members
            )
        else:
            yield name, replace(source, path=path)
