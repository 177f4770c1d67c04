"""Digests of code, values and files: the parts of a cache key."""

import hashlib
import io
import os
import re
import sys
import types
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

import cloudpickle

from cafabench.runtime.cache import digest, file_digest
from cafabench.runtime.places import is_library, library_folders, package_folders, project_folder

_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|.*)", re.MULTILINE)
_NUMERICAL = {"sklearn": "scikit-learn"} | {
    name: name for name in ("lightgbm", "numba", "numpy", "pandas", "pyarrow", "scipy")
}
"""The libraries whose version can move a number of ours: the module's name, and its distribution's."""


@cache
def code_digest(*modules: str) -> str:
    """A digest of all that can change what these modules of ours compute.

    That is their source, the source of the modules that they import, directly or not, and the versions of the
    numerical libraries that those import. The runtime layer computes nothing, and is left out.
    """
    folders = package_folders()
    files, libraries = _imported((file for name in modules for file in _files_of(name, folders)), folders)
    sources = [file_digest(file) for file in files if not file.is_relative_to(folders["cafabench"] / "runtime")]
    versions = [_version(_NUMERICAL[name]) for name in sorted(libraries & _NUMERICAL.keys())]
    return digest(sys.version_info[:2], sorted(sources), versions)


@cache
def source(*packages: str) -> str:
    """A digest of every file in these packages of ours, templates included."""
    folders = (file.parent for name in packages for file in _files_of(name, package_folders()))
    files = (file for folder in folders for file in folder.rglob("*") if "__pycache__" not in file.parts)
    return digest(sorted(file_digest(file) for file in files if file.is_file()))


@cache
def environment() -> str:
    """A digest of the code that users' methods build on: our tasks and methods, and every installed library."""
    libraries = sorted(info.name for folder in library_folders() for info in folder.glob("*.dist-info"))
    ours = code_digest("cafabench.datasets.split"), source("cafabench.metrics", "cafabench.predictors")
    return digest(sys.version, libraries, ours)


def user_code(file: Path) -> dict[str, str]:
    """The checksums of a user's source file, and of the modules from its own folder or package that it imports."""
    folders = {file.parent, project_folder(file)}
    return checksums(module for folder in folders for module in _imported([file], {"": folder})[0])


def named_files(parameters: Mapping[str, object], chosen: Collection[str] = ()) -> dict[str, str]:
    """The checksums of the files that parameters name, and of the files in the folders that they name.

    A bare word that the user has not `chosen`, such as the default "output", is not taken for a folder.
    """
    paths = []
    for name, value in parameters.items():
        if isinstance(value, str | Path) and value and os.path.exists(value):
            is_path = name in chosen or isinstance(value, Path) or os.sep in str(value)
            if is_path or os.path.isfile(value):
                paths.append(Path(value))
    return checksums(paths)


def checksums(paths: Iterable[Path]) -> dict[str, str]:
    """The checksum of each of these files, and of each file under these folders, by its absolute path."""
    files = {file.absolute() for path in paths for file in (path, *path.rglob("*")) if file.is_file()}
    return {str(file): file_digest(file) for file in sorted(files)}


def value_digest(value: object) -> str:
    """A digest of a value. Functions and classes of one name that come from different files stay apart."""
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    files = []

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, part: object) -> object:
            if isinstance(part, type | types.FunctionType):
                files.append(getattr(sys.modules.get(part.__module__), "__file__", None))
            return super().reducer_override(part)

    Pickler(pickled := io.BytesIO()).dump(value)
    return digest(hashlib.sha256(pickled.getbuffer()).hexdigest(), files)


def constants(function: Callable[..., object]) -> dict[str, str]:
    """The present values of the plain globals that a user's function reads, itself or through the user's others."""
    values = {}
    seen = set()
    todo = [function]
    while todo:
        if not isinstance(caller := todo.pop(), types.FunctionType) or caller in seen:
            continue
        seen.add(caller)
        for name in _names(caller.__code__) & caller.__globals__.keys():
            value = caller.__globals__[name]
            if isinstance(value, types.FunctionType) and not is_library(value.__code__.co_filename):
                todo.append(value)
            elif _is_plain(value):
                values[f"{caller.__module__}.{name}"] = digest(repr(value))
    return values


def _names(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if isinstance(inner, types.CodeType)))


def _is_plain(value: object, depth: int = 3) -> bool:
    if depth and isinstance(value, dict | list | tuple):
        return all(_is_plain(part, depth - 1) for part in (value.items() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | int | float | Path)


_version = cache(version)


def _imported(start: Iterable[Path], roots: Mapping[str, Path]) -> tuple[set[Path], set[str]]:
    """The files under `roots` that import statements lead to from `start`, and all top-level names that they import."""
    files: set[Path] = set()
    names: set[str] = set()
    todo = list(start)
    while todo:
        if (file := todo.pop()) not in files and file.is_file():
            files.add(file)
            for name in set(_imports(file.read_text(encoding="utf-8", errors="replace"))) - names:
                if dots := len(name) - len(name.lstrip(".")):
                    todo += _files_of(name[dots:], {"": file.parent.joinpath(*[".."] * (dots - 1)).resolve()})
                else:
                    names.add(name)
                    todo += _files_of(name, roots)
    return files, {name.partition(".")[0] for name in names}


def _imports(text: str) -> Iterator[str]:
    """What a source's import statements may name. Parsing every source would slow each start."""
    for package, names in _IMPORT.findall(text):
        if package:
            yield package
        prefix = package if not package or package.endswith(".") else f"{package}."
        yield from (prefix + name for name in re.findall(r"[\w.]+", names))


def _files_of(module: str, roots: Mapping[str, Path]) -> list[Path]:
    """A module's source file, if it has one. `roots` gives the folders of packages, the innermost first."""
    for package, folder in roots.items():
        if not package or f"{module}.".startswith(f"{package}."):
            stem = f"{folder}/{module.removeprefix(package).replace('.', '/')}"
            return [Path(file) for file in (f"{stem}.py", f"{stem}/__init__.py") if os.path.isfile(file)]
    return []
