"""Declaring methods, and finding them: built in, or installed by other packages."""

from __future__ import annotations

import copy
import inspect
import re
import sys
import types
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cache, update_wrapper
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar, cast

from cafabench.datasets.dates import checked_date
from cafabench.runtime.errors import InputError, describe, log

if TYPE_CHECKING:
    from cafabench.datasets.task import Task
    from cafabench.predictors.reasons import Reason

Function = TypeVar("Function", bound=Callable[..., object])
_BUILT_IN = ("baselines", "smiss.methods", "gmup.methods", "esm", "stack.methods")
_DECLARED = "__cafabench_predictors__"


@dataclass(frozen=True)
class Need:
    """Something that a method cannot do without. `--all` skips the method where `met(task)` is false.

    Attributes:
        what: Completes the sentence "it needs ...".
        met: Tells whether a task has it.
    """

    what: str
    met: Callable[[Task], object]


@dataclass(frozen=True)
class Predictor:
    """A function, and what `@predictor` declares about it."""

    name: str
    function: Callable[..., object]
    trained_on: str | None = None
    trained_until: str | None = None
    needs: Need | None = None
    explain: Callable[..., Sequence[Reason]] | None = None

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        after_task = list(inspect.signature(self.function).parameters.values())[1:]
        variadic = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
        return {parameter.name: parameter for parameter in after_task if parameter.kind not in variadic}

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.function) or "").partition("\n")[0]


def predictor(
    name: str,
    *,
    trained_on: str | None = None,
    trained_until: str | None = None,
    needs: Need | None = None,
    explain: Callable[..., Sequence[Reason]] | None = None,
) -> Callable[[Function], Function]:
    """Make `function(task, **parameters)` a method.

    The function returns a DataFrame with the columns protein, term and score, or a targets-by-terms matrix. A parameter
    called `search` names the homology search that it uses, which the runner then does beforehand, in shards.

    Args:
        name: Its row in a leaderboard.
        trained_on: Any data from outside the task that it has seen.
        trained_until: The date of that data, as YYYY-MM.
        needs: What a task must have; otherwise `--all` leaves the method out.
        explain: `explain(task, term, **parameters)` lists the evidence behind a score of the task's one target.

    Returns:
        A decorator. The function can still be called as before.

    Examples:
        >>> import pandas
        >>> @predictor("commonest")
        ... def commonest(task, top: int = 100):
        ...     terms = task.annotations.term.value_counts().index[:top]
        ...     return pandas.DataFrame(0.5, index=task.targets, columns=terms)
    """
    check_name(name)
    until = checked_date(trained_until) if trained_until else None

    def declare(function: Function) -> Function:
        if predictor_of(function):  # a second name must not rename the first method
            function = cast(Function, _copy(function))
        method = vars(function)["cafabench_predictor"] = Predictor(name, function, trained_on, until, needs, explain)
        _running_module().setdefault(_DECLARED, []).append(method)
        return function

    return declare


def check_name(name: object) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[^\[\]]{1,100}", name) or not name.isprintable():
        raise InputError('A method needs a name without square brackets, as in @predictor("my-method").')


def _copy(function: Callable[..., object]) -> Callable[..., object]:
    if not isinstance(function, types.FunctionType):
        return copy.copy(function)
    twin = types.FunctionType(
        function.__code__, function.__globals__, argdefs=function.__defaults__, closure=function.__closure__
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    return update_wrapper(twin, function)


def _running_module() -> dict[str, list[Predictor]]:
    """The namespace of the innermost module whose top level is running. A method belongs to that module."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame.f_globals if frame else {}


def predictor_of(function: object) -> Predictor | None:
    """What was declared about a function, or about the one that it wraps."""
    method = getattr(function, "cafabench_predictor", None)
    return replace(method, function=function) if callable(function) and isinstance(method, Predictor) else None


def declared_by(module: object) -> list[Predictor]:
    """The methods that a module declares itself, as against those that it imports."""
    return list(getattr(module, "__dict__", {}).get(_DECLARED, ()))


@cache
def installed() -> dict[str, Predictor]:
    """The built-in methods, from the lightest, and those of installed packages."""
    from importlib.metadata import entry_points

    modules = (import_module(f"cafabench.predictors.{name}") for name in _BUILT_IN)
    methods = {method.name: method for module in modules for method in declared_by(module)}
    for entry in entry_points(group="cafabench.predictors"):
        try:
            with redirect_stdout(sys.stderr):
                loaded = entry.load()
        except Exception as error:  # someone else's broken package must not stop ours
            log.warning("The installed method %s cannot be loaded: %s", entry.name, describe(error))
            continue
        offered = [predictor_of(loaded) or Predictor(entry.name, loaded)] if callable(loaded) else declared_by(loaded)
        for method in offered:
            if methods.setdefault(method.name, method) != method:
                log.warning("%s offers a method called %s, but that name is taken.", entry.value, method.name)
    return methods
