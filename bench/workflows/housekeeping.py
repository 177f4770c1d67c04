"""What the cache holds, and clearing it. `BENCH_CACHE` may be a user's own folder, so only our files are touched."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cafabench.runtime.cache import cache_folder, file_digest

_KEY = "[0-9a-f]{32}"


@dataclass(frozen=True)
class Kind:
    """A folder of the cache, and how to tell the files that we wrote there."""

    pattern: str  # of their paths within the folder
    confirm: Callable[[Path], bool] = lambda file: True  # where a user's file might have such a path too
    slow: bool = False  # to make again


def _is_entry(file: Path) -> bool:
    with file.open("rb") as content:
        return content.read(2) == (b"" if file.suffix == ".lock" else b"PK")


def _is_download(file: Path) -> bool:
    """We put the start of a download's checksum before its name."""
    return file_digest(file).startswith(file.name[:8])


def _is_of_built_split(file: Path) -> bool:
    """We call a split's folder by its name and a digest; a user's folder has the split's own name."""
    top = cache_folder("splits", file.relative_to(cache_folder("splits")).parts[0])
    try:
        name = json.loads((top.with_suffix("") / "manifest.json").read_bytes())["name"]
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return top.stem.rpartition("-")[0] in (name, name.rpartition(":")[2])  # or `validation`, of `human:validation`


_ENTRIES = Kind(rf"{_KEY}(\.lock)?", _is_entry)
KINDS = {
    "predictions": _ENTRIES,
    "steps": _ENTRIES,
    "scores": _ENTRIES,
    "calibrations": _ENTRIES,
    "ontologies": _ENTRIES,
    "runs": Kind(rf"cafabench-{_KEY}/.*"),
    "tracebacks": Kind(rf"{_KEY}\.txt"),
    "compiled": Kind(r"\w+_[0-9a-f]{40}/.*\.nb[ic]"),
    "searches": Kind(rf"[\w-]+-{_KEY}/.*", slow=True),
    "embeddings": Kind(rf"{_KEY}/({_KEY}\.zip|lock)", slow=True),
    "splits": Kind(r"[\w-]+-[0-9a-f]{8,32}(\.lock|/.*)", _is_of_built_split, slow=True),
    "downloads": Kind(r"[0-9a-f]{8}-[^/]+", _is_download, slow=True),
}


def our_files(name: str) -> Iterator[Path]:
    """The files of one kind, with the drafts that a killed process left."""
    kind = KINDS[name]
    for file in cache_folder(name).rglob("*"):
        relative = file.relative_to(cache_folder(name)).as_posix()
        is_draft = re.search(rf"(^|/)\.partial-{_KEY}/", relative)
        if file.is_file() and (is_draft or (re.fullmatch(kind.pattern, relative) and kind.confirm(file))):
            yield file


def clear(name: str) -> None:
    """Remove our files of one kind, and the folders that this leaves empty."""
    for file in list(our_files(name)):
        file.unlink(missing_ok=True)
        with suppress(OSError):  # the first folder that holds something else ends it
            for folder in file.relative_to(cache_folder(name)).parents[:-1]:
                (cache_folder(name) / folder).rmdir()
    with suppress(OSError):
        cache_folder(name).rmdir()
