"""Calling one method in this process, as `predict` and `explain` do."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from cafabench.datasets.search.programs import PROGRAMS
from cafabench.datasets.task import Task
from cafabench.predictors.output import as_scores
from cafabench.runner.methods import Method, resolve_methods
from cafabench.runtime.errors import InputError, MethodFailed, describe


def one_method(spec: Any, new_sequences: bool) -> Method:
    """For new sequences, a method that searches uses the fastest program there is, unless told which."""
    found = resolve_methods([spec])
    if len(found) != 1 or not found[0].predictor:
        raise InputError(f"{spec} must stand for one method, such as smiss or stack.")
    if new_sequences and found[0].search and "search" not in found[0].chosen:
        fastest = next(name for name in ("diamond", "blastp", "pyhmmer") if PROGRAMS[name].installed)
        return replace(found[0], chosen=found[0].chosen | {"search": fastest})
    return found[0]


def scores_of(method: Method, task: Task) -> Any:
    assert method.predictor
    try:
        return as_scores(task, method.predictor.function(task, **method.chosen))
    except (InputError, OSError):
        raise
    except Exception as error:
        raise MethodFailed({method.label: describe(error)}) from error
