"""Whose code is it? Ours, an installed library's, or the user's own."""

import os
import site
import sys
import sysconfig
from collections.abc import Callable, Iterable
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path


@cache
def package_folders() -> dict[str, Path]:
    """The folder of each of our four packages. In a checkout they lie side by side."""
    names = "cafabench.datasets", "cafabench.metrics", "cafabench.predictors", "cafabench"
    specs = filter(None, map(find_spec, names))
    return {spec.name: Path(next(iter(spec.submodule_search_locations or ()))) for spec in specs}


@cache
def library_folders() -> tuple[Path, ...]:
    """Where Python and its libraries are installed, also where a cluster's modules add them to the import path."""
    added = (place for place in sys.path if os.path.isabs(place) and any(Path(place).glob("*.dist-info")))
    places = *site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"), *added
    return tuple(map(Path, dict.fromkeys(places)))


def is_ours(file: str) -> bool:
    return _is_under(file, package_folders().values())


def is_library(file: str) -> bool:
    """Whether a source file belongs to Python, to an installed library or to cafabench."""
    return _is_under(file, library_folders()) or is_ours(file)


def is_users(file: str) -> bool:
    """Whether it is a real file, and the user's own."""
    return os.path.isabs(file) and not is_library(file)


def _is_under(file: str, folders: Iterable[Path]) -> bool:
    return file.startswith(tuple(f"{folder}{os.sep}" for folder in folders))


def project_folder(file: Path) -> Path:
    """The folder from which a source file is imported: its own, or the one that holds its package."""
    folder = file.parent
    while (folder / "__init__.py").is_file() and folder != folder.parent:
        folder = folder.parent
    return folder


def users_modules() -> dict[str, str]:
    """The user's own loaded modules: the file of each or, for a package without `__init__.py`, its folder."""
    places = {}
    for name, module in list(sys.modules.items()):
        if isinstance(spec := getattr(module, "__dict__", {}).get("__spec__"), ModuleSpec) and name != "__main__":
            place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
            if is_users(place):
                places[name] = place
    return places


def source_file(function: Callable[..., object]) -> str:
    """The file that holds a function's code, whatever `functools.wraps` claims; "" for other callables."""
    return getattr(getattr(function, "__code__", None), "co_filename", "")


def is_built_in(function: Callable[..., object]) -> bool:
    return is_ours(source_file(function))
