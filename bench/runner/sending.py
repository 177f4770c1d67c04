"""Sending a function of the calling program to another process, in the state that it has now."""

import io
import pickle
import sys
import types
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle

from cafabench.predictors.registry import Predictor, installed
from cafabench.runtime.errors import InputError
from cafabench.runtime.places import is_users, project_folder, source_file, users_modules


def pack(predictor: Predictor) -> bytes:
    """The function, with the present value of every global that it uses from the user's modules.

    Importing those modules anew would lose what the program has changed since, such as `model.RATE = 0.1`.
    """
    modules = [] if predictor in installed().values() else _project_modules(predictor.function)
    copied: list[object] = []

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, part: Any) -> object:
            is_named = isinstance(part, type | types.FunctionType) and part.__module__ in modules
            if is_named and getattr(sys.modules[part.__module__], part.__qualname__, None) is part:
                copied.append(part)
            return super().reducer_override(part)

    pickler = Pickler(packed := io.BytesIO())
    with ExitStack() as stack:
        for name in set(modules) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            pickler.dump(predictor.function)
        except (TypeError, ValueError, RuntimeError, pickle.PicklingError) as error:
            raise InputError(
                f"{predictor.name} uses a global that cannot be sent to its own process ({error}). "
                "Create that inside the function, or name the method's file in place of the function."
            ) from error
        pickler.dump(copied)
    return packed.getvalue()


def unpack(packed: bytes) -> Callable[..., object]:
    """The function that `pack` was given. Its bytes come from the process that started this one, never from a file."""
    unpickler = pickle.Unpickler(io.BytesIO(packed))
    function = unpickler.load()
    # A pool sends a function by its name, and refuses if that name leads to another object.
    for part in unpickler.load():
        with suppress(ImportError):
            setattr(import_module(part.__module__), part.__qualname__, part)
    return function


def _project_modules(function: Callable[..., object]) -> list[str]:
    """The user's loaded modules that lie beside the function's, or under the working folder."""
    file = source_file(function)
    folders = [Path.cwd(), project_folder(Path(file))] if is_users(file) else [Path.cwd()]
    return [
        name
        for name, place in users_modules().items()
        if place.endswith(".py") and any(map(Path(place).is_relative_to, folders))
    ]
