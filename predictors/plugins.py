"""Methods in a user's file. Each file sees the modules of its own folder, and no other plug-in's."""

import os
import sys
import types
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import dataclass, field
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path

from cafabench.predictors.registry import Predictor, declared_by
from cafabench.runtime.cache import digest
from cafabench.runtime.errors import InputError, describe, mention_traceback, save_traceback
from cafabench.runtime.places import library_folders, users_modules


@dataclass
class _Private:
    """What a plug-in has changed in this process, which no other method may see."""

    modules: dict[str, types.ModuleType] = field(default_factory=dict)
    import_path: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    folder: str | None = None

    @contextmanager
    def variables_set(self) -> Iterator[None]:
        before = dict(os.environ)
        os.environ.update(self.variables)
        try:
            yield
        finally:
            self.variables = dict(os.environ.items() - before.items())
            for name in self.variables:
                del os.environ[name]
            os.environ.update(before)

    @contextmanager
    def folder_entered(self) -> Iterator[None]:
        before = os.getcwd()
        with chdir(self.folder or before):
            yield
            self.folder = None if os.getcwd() == before else os.getcwd()


@dataclass(frozen=True)
class Plugin:
    """A file of methods. Its text travels with it, so that any worker can run it."""

    path: Path
    source: bytes
    _private: _Private = field(default_factory=_Private, compare=False, repr=False)

    @classmethod
    def read(cls, path: Path) -> "Plugin":
        try:
            return cls(path.resolve(), path.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None

    def __reduce__(self) -> tuple[type, tuple[Path, bytes]]:
        return Plugin, (self.path, self.source)

    @property
    def module_name(self) -> str:
        return f"plugin_{digest(str(self.path))[:12]}"

    def methods(self) -> list[Predictor]:
        """Run the file, and return the methods that it declares."""
        module = types.ModuleType(self.module_name)
        try:
            with self.isolated(), redirect_stdout(sys.stderr):
                sys.modules[module.__name__] = module
                self.execute(vars(module))
        except (Exception, SystemExit) as error:
            mention_traceback(self.path.name, save_traceback())
            raise InputError(f"{self.path} cannot be loaded: {describe(error)}") from error
        if not (methods := declared_by(module)):
            raise InputError(f'{self.path} declares no method. Put @predictor("name") above a function in this file.')
        return methods

    def execute(self, namespace: dict[str, object]) -> None:
        """Run the file's text in a module's namespace."""
        namespace["__file__"] = str(self.path)
        exec(compile(self.source, self.path, "exec", dont_inherit=True), namespace)

    def write_loader(self, folder: Path) -> None:
        """Write a module that stands for this file, so that the processes of a pool can import its functions."""
        lines = [
            "from pathlib import Path",
            f"from {__name__} import Plugin",
            f"Plugin(Path({str(self.path)!r}), {self.source!r}).execute(globals())",
        ]
        (folder / f"{self.module_name}.py").write_text("\n".join(lines), encoding="utf-8")

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Within this, the file's code finds the process as it left it. Afterwards the process is as it was before."""
        with self._private.variables_set(), self._private.folder_entered(), self._own_modules():
            yield

    @contextmanager
    def _own_modules(self) -> Iterator[None]:
        """The file's folder is searched first, and modules of the same names from elsewhere are hidden."""
        private = self._private
        folders = private.import_path or [str(self.path.parent)]
        path_before = list(sys.path)
        bytecode_before = sys.dont_write_bytecode
        invalidate_caches()
        hidden = _take_out(name for name in users_modules() if _provides(folders, name))
        others = set(sys.modules)
        sys.modules.update(private.modules)
        # A file that is named after the library it uses, such as xgboost.py, must not import itself.
        named_after_library = _provides(list(map(str, library_folders())), self.path.stem)
        sys.path[:] = [*path_before, *folders] if named_after_library else [*folders, *path_before]
        sys.dont_write_bytecode = True  # Python's bytecode cache can miss a quick edit
        try:
            yield
        finally:
            private.import_path = [str(place) for place in sys.path if place in folders or place not in path_before]
            loaded = users_modules().keys() - others
            private.modules |= _take_out(name for name in loaded if _provides(private.import_path, name))
            sys.modules.update(hidden)
            sys.path[:] = path_before
            sys.dont_write_bytecode = bytecode_before


def _provides(folders: list[str], module: str) -> bool:
    return PathFinder.find_spec(module.partition(".")[0], folders) is not None


def _take_out(names: Iterable[str]) -> dict[str, types.ModuleType]:
    return {name: sys.modules.pop(name) for name in list(names)}
