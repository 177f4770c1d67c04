"""Methods in a user's file. Each file sees the modules of its own folder, and no other plug-in's."""

import sys
import types
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path

from cafabench.predictors.registry import Predictor, declared_by
from cafabench.runtime.cache import digest
from cafabench.runtime.errors import InputError, describe, mention_traceback, save_traceback
from cafabench.runtime.places import library_folders, users_modules


@dataclass(frozen=True)
class Plugin:
    """A file of methods. Its text travels with it, so that any worker can run it."""

    path: Path
    source: bytes
    modules: dict[str, types.ModuleType] = field(default_factory=dict, compare=False)  # those that only it may see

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
            with self.imports(), redirect_stdout(sys.stderr):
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
    def imports(self) -> Iterator[None]:
        """Within this, the file's folder is searched first, and modules of the same names from elsewhere are hidden."""
        folder = str(self.path.parent)
        path_before = list(sys.path)
        bytecode_before = sys.dont_write_bytecode
        invalidate_caches()
        hidden = _take_out(name for name in users_modules() if _provides([folder], name))
        others = set(sys.modules)
        sys.modules.update(self.modules)
        # A file that is named after the library it uses, such as xgboost.py, must not import itself.
        named_after_library = _provides(list(map(str, library_folders())), self.path.stem)
        sys.path.insert(len(sys.path) if named_after_library else 0, folder)
        sys.dont_write_bytecode = True  # Python's bytecode cache can miss a quick edit
        try:
            yield
        finally:
            own_folders = [folder, *(str(place) for place in sys.path if place not in path_before)]
            loaded = users_modules().keys() - others
            self.modules.update(_take_out(name for name in loaded if _provides(own_folders, name)))
            sys.modules.update(hidden)
            sys.path[:] = path_before
            sys.dont_write_bytecode = bytecode_before


def _provides(folders: list[str], module: str) -> bool:
    return PathFinder.find_spec(module.partition(".")[0], folders) is not None


def _take_out(names: Iterable[str]) -> dict[str, types.ModuleType]:
    return {name: sys.modules.pop(name) for name in list(names)}
