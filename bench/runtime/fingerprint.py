"""What a computed result depends on, so that changed code never meets a stale entry."""

import os
import site
import sys
import sysconfig
import time
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cafabench.runtime.cache import cache_folder, digest, file_digest

_STARTED = time.time()
_opened: set[str] = set()


@cache
def _own_folders() -> tuple[Path, ...]:
    specs = (find_spec(f"cafabench{part}") for part in ("", ".datasets", ".metrics", ".predictors"))
    return tuple(Path(place) for spec in specs if spec for place in spec.submodule_search_locations or ())


@cache
def environment() -> str:
    """A digest of cafabench's source, and of every installed library's version and time of installation."""
    files = {file for folder in _own_folders() for pattern in ("*.py", "*.jinja") for file in folder.rglob(pattern)}
    places = {*site.getsitepackages(), site.getusersitepackages()}
    libraries = [(info.name, int(info.stat().st_mtime)) for place in places for info in Path(place).glob("*.dist-info")]
    return digest(sys.version, sorted(map(file_digest, files)), sorted(libraries))


def named_files(parameters: Mapping[str, Any], chosen: Collection[str] = ()) -> dict[str, str]:
    """The checksums of the files that parameters name, and of the files in the folders that they name.

    A bare word that the user has not `chosen`, such as the default "output", is not taken for a folder.
    """
    files: list[Path] = []
    for name, value in parameters.items():
        if isinstance(value, str | Path) and value and os.path.exists(value):
            meant = name in chosen or isinstance(value, Path) or os.sep in value
            files += Path(value).rglob("*") if meant and os.path.isdir(value) else [Path(value)]
    return _checksums(str(file.absolute()) for file in files)


def watch_reads() -> None:
    """From now on, count every file that Python opens for reading among the user's files."""

    def record(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | Path) and isinstance(arguments[2], int):
            path = os.path.abspath(arguments[0])
            if arguments[2] & (os.O_WRONLY | os.O_RDWR) == 0 and not path.endswith((".pyc", ".nbi", ".nbc")):
                _opened.add(path)

    sys.addaudithook(record)


def depend_on(files: Iterable[str]) -> None:
    _opened.update(files)


def user_files() -> dict[str, str]:
    """The checksums of the modules loaded, and the files read, that belong to no library."""
    libraries: list[str | Path] = [
        *site.getsitepackages(),
        site.getusersitepackages(),
        sysconfig.get_path("stdlib"),
        *_own_folders(),
    ]
    libraries += [cache_folder(), "/proc", "/sys", "/dev"]
    system = tuple(f"{Path(place).absolute()}{os.sep}" for place in libraries)
    modules = (vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__"))
    found = _checksums(file for file in {*modules, *_opened} if isinstance(file, str) and not file.startswith(system))
    # Code that was edited while it ran matches no version of itself.
    return found | {file: "" for file in found if file.endswith(".py") and os.path.getmtime(file) > _STARTED}


def unchanged(files: Mapping[str, str]) -> bool:
    return _checksums(files) == files


def _checksums(files: Iterable[str]) -> dict[str, str]:
    return {file: file_digest(Path(file)) for file in sorted(files) if os.path.isfile(file)}
