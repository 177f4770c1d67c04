"""Finding sets of predictions, and naming them."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cafabench.datasets.readers.tables import is_path
from cafabench.runtime.errors import InputError

_ENDINGS = (".gz", ".xz", ".bz2", ".zst", ".zip", ".parquet", ".tsv", ".csv", ".txt")


def files_in(folder: Path) -> list[Path]:
    """The files under a folder, without the hidden ones that systems and editors leave."""
    visible = (
        path for path in sorted(folder.rglob("*")) if not any(part[0] == "." for part in path.relative_to(folder).parts)
    )
    if files := [path for path in visible if path.is_file()]:
        return files
    raise InputError(f"{folder} is not a folder with prediction files. Check the path and the order of the arguments.")


def method_name(path: Path) -> str:
    """A prediction file's name without its endings."""
    while path.suffix.lower() in _ENDINGS:
        path = path.with_suffix("")
    return path.as_posix()


def named(predictions: Any) -> dict[str, Any]:
    """Each set of predictions under its method's name: a mapping's key, or its file's name."""
    if isinstance(predictions, Mapping):
        return dict(predictions)
    found: list[tuple[str, Any]] = []
    for source in predictions if isinstance(predictions, list | tuple) else [predictions]:
        if not is_path(source):
            found.append(
                (f"predictions-{len(found) + 1}" if isinstance(predictions, list | tuple) else "predictions", source)
            )
        elif Path(source).is_dir():
            found += [(method_name(path.relative_to(source)), path) for path in files_in(Path(source))]
        else:
            found.append((method_name(Path(Path(source).name)), source))
    names = [name for name, _ in found]
    return {name if names.count(name) == 1 else str(source): source for name, source in found}
