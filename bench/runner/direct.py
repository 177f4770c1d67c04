"""Calling one method in this process, as `predict` and `explain` do."""

from dataclasses import replace

from scipy.sparse import csr_array

from cafabench.datasets.search.programs import fastest_program
from cafabench.datasets.task import Task
from cafabench.predictors.output import as_scores
from cafabench.runner.methods import Method
from cafabench.runner.specs import Spec, resolve_one
from cafabench.runtime.errors import InputError, MethodFailed, describe, mention_traceback, save_traceback
from cafabench.runtime.seeding import seeded


def one_predictor(spec: Spec, new_sequences: bool) -> Method:
    """For new sequences, a method that searches uses the fastest program there is, unless told which."""
    method = resolve_one(spec)
    if not method.predictor:
        raise InputError(f"{spec} holds predictions. Name a method that can run, such as smiss or stack.")
    if new_sequences and method.search and "search" not in method.chosen:
        return replace(method, chosen={**method.chosen, "search": fastest_program().name})
    return method


def scores_of(method: Method, task: Task) -> csr_array:
    """The method's checked predictions, as a matrix of targets by terms."""
    assert method.predictor
    try:
        with method.isolated(), seeded(task.seed):
            return as_scores(task, method.predictor.function(task, **method.chosen))
    except (InputError, OSError):
        raise
    except Exception as error:
        mention_traceback(method.label, save_traceback())
        raise MethodFailed({method.label: describe(error)}) from error
