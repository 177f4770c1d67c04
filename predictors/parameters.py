"""A method's parameters, from the text on a command line."""

import inspect
import json
import types
from typing import Any, Literal, Union, get_args, get_origin

from cafabench.predictors.registry import Predictor
from cafabench.runtime.errors import InputError

_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def require(holds: bool, rule: str) -> None:
    """Refuse a parameter's value."""
    if not holds:
        raise InputError(f"{rule}. Correct the parameter.")


def convert(method: Predictor, name: str, text: str) -> Any:
    """A value of the parameter's annotated type, or else of its default's."""
    if name not in method.parameters:
        raise InputError(f"{method.name} has no parameter {name}. It has: {', '.join(method.parameters) or 'none'}.")
    parameter = method.parameters[name]
    kind = parameter.annotation
    if isinstance(kind, str):
        try:
            kind = inspect.get_annotations(method.function, eval_str=True)[name]
        except NameError:
            kind = parameter.empty
    if kind is parameter.empty and isinstance(parameter.default, str | float | bool):
        kind = type(parameter.default)
    members = get_args(kind) if get_origin(kind) in (Union, types.UnionType) else (kind,)
    for member in sorted(members, key=lambda member: member is str):
        try:
            return _as(member, text)
        except (KeyError, ValueError):
            continue
    wanted = (", ".join(map(str, get_args(member))) or member.__name__ for member in members)
    raise InputError(f"{method.name}: {name} cannot be {text!r}. It takes {' or '.join(wanted)}.")


def _as(kind: Any, text: str) -> Any:
    if get_origin(kind) is Literal:
        return {str(choice): choice for choice in get_args(kind)}[text]
    if kind is bool:
        return _TRUTH[text.lower()]
    if kind is type(None):
        return {"none": None}[text.lower()]
    if kind in (int, float, str) or getattr(kind, "__name__", "") == "Path":
        return kind(text)
    try:
        return json.loads(text)
    except ValueError:
        return text
