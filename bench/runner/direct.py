"""Calling one method in this process, as `predict` and `explain` do."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from cafabench.datasets.errors import InputError, MethodFailed, describe
from cafabench.datasets.search.programs import PROGRAMS
from cafabench.datasets.task import Task
from cafabench.predictors.output import as_scores
from cafabench.runner.entrants import Entrant, entrants


def one_method(spec: Any, new_sequences: bool) -> Entrant:
    """For new sequences, a method that searches uses the fastest program there is, unless told which."""
    found = entrants([spec])
    if len(found) != 1 or not found[0].method:
        raise InputError(f"{spec} must stand for one method, such as smiss or stack.")
    if new_sequences and found[0].search and "search" not in found[0].chosen:
        fastest = next(name for name in ("diamond", "blastp", "pyhmmer") if PROGRAMS[name].installed)
        return replace(found[0], chosen=found[0].chosen | {"search": fastest})
    return found[0]


def scores_of(entrant: Entrant, task: Task) -> Any:
    assert entrant.method
    try:
        return as_scores(task, entrant.method.function(task, **entrant.chosen))
    except (InputError, OSError):
        raise
    except Exception as error:
        raise MethodFailed({entrant.label: describe(error)}) from error
