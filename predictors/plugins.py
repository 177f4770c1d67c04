"""Methods in a user's file."""

from __future__ import annotations

import sys
import types
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

from cafabench.predictors.registry import Predictor, installed, predictor_of
from cafabench.runtime.cache import digest
from cafabench.runtime.errors import InputError, describe


@dataclass(frozen=True)
class Plugin:
    """A file of methods. Its text travels with it, so that any worker can run it."""

    path: Path
    source: bytes

    def load(self) -> list[Predictor]:
        module = types.ModuleType(f"plugin_{digest(str(self.path))[:12]}")
        module.__file__, sys.modules[module.__name__] = str(self.path), module
        if str(self.path.parent) not in sys.path:
            sys.path.append(str(self.path.parent))
        registered = installed()
        before = dict(registered)
        # Python's own bytecode cache can miss a quick edit to a module beside the plug-in.
        sys.dont_write_bytecode, setting = True, sys.dont_write_bytecode
        try:
            with redirect_stdout(sys.stderr):
                exec(compile(self.source, self.path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.path} cannot be loaded: {describe(error)}") from None
        finally:
            sys.dont_write_bytecode = setting
            added = [method for name, method in registered.items() if before.get(name) is not method]
            registered.clear()
            registered.update(before)
        imported = [
            found for value in vars(module).values() if (found := predictor_of(value)) and found.name not in before
        ]
        if not (methods := {method.name: replace(method, plugin=self) for method in (*added, *imported)}):
            raise InputError(f'{self.path} registers no method. Put @predictor("name") above its function.')
        return list(methods.values())
