"""Registering methods, and finding them: built in, or installed by other packages."""

from __future__ import annotations

import inspect
import re
import sys
import types
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from cafabench.datasets.dates import checked_date
from cafabench.runtime.errors import InputError, describe, log

if TYPE_CHECKING:
    from cafabench.datasets.task import Task
    from cafabench.predictors.plugins import Plugin

Function = TypeVar("Function", bound=Callable[..., Any])
_BUILT_IN = ("baselines", "smiss.methods", "gmup.methods", "esm", "stack.methods")
_registered: dict[str, Predictor] = {}


@dataclass(frozen=True)
class Need:
    what: str
    met: Callable[[Task], object]


@dataclass(frozen=True)
class Predictor:
    name: str
    function: Callable[..., Any]
    trained_on: str | None = None
    trained_until: str | None = None
    needs: Need | None = None
    explain: Callable[..., list[dict[str, Any]]] | None = None
    plugin: Plugin | None = None

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        after_task = list(inspect.signature(self.function).parameters.values())[1:]
        return {one.name: one for one in after_task if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)}

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.function) or "").partition("\n")[0]


def predictor(
    name: str,
    *,
    trained_on: str | None = None,
    trained_until: str | None = None,
    needs: Need | None = None,
    explain: Callable[..., list[dict[str, Any]]] | None = None,
) -> Callable[[Function], Function]:
    """Register `function(task, **parameters)` as a method.

    It returns a DataFrame with the columns protein, term and score, or a targets-by-terms matrix. A parameter called
    `search` names the homology search that it uses, which the runner then does beforehand, in shards.

    `trained_on` and `trained_until` (YYYY-MM) declare data from outside the task. `--all` leaves the method out
    if the task does not meet its `needs`. `explain(task, term, **parameters)` lists the evidence behind
    the score of the task's one target.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[^\[\]]{1,100}", name) or not name.isprintable():
        raise InputError('A method needs a name without square brackets, as in @predictor("my-method").')

    def register(function: Function) -> Function:
        taken = _registered.get(name)
        if taken and (taken.function.__module__, taken.function.__qualname__) != (
            function.__module__,
            function.__qualname__,
        ):
            raise InputError(f"There is already a method called {name}. Choose another name.")
        method = Predictor(name, function, trained_on, trained_until and checked_date(trained_until), needs, explain)
        _registered[name] = function.__dict__["cafabench_predictor"] = method
        return function

    return register


def predictor_of(function: object) -> Predictor | None:
    return function.__dict__.get("cafabench_predictor") if isinstance(function, types.FunctionType) else None


@cache
def _discover() -> None:
    from importlib.metadata import entry_points

    for module in _BUILT_IN:
        import_module(f"cafabench.predictors.{module}")
    for entry in entry_points(group="cafabench.predictors"):
        try:
            with redirect_stdout(sys.stderr):
                found = entry.load()
            if callable(found) and not predictor_of(found):
                predictor(entry.name)(found)
        except Exception as error:  # someone else's broken package must not stop ours
            log.warning("The installed method %s cannot be loaded: %s", entry.name, describe(error))


def installed() -> dict[str, Predictor]:
    """The built-in methods, those of installed packages, and any that this program has registered."""
    _discover()
    return _registered
