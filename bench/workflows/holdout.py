"""A task that a method can score by itself, for early stopping and other choices made while it trains."""

from collections.abc import Sequence

import numpy as np

from cafabench.datasets.arrays import Ints
from cafabench.datasets.task import Task
from cafabench.metrics.protocols import Protocol
from cafabench.runtime.errors import InputError
from cafabench.scoring.evaluator import Evaluator


def hold_out(
    task: Task, rows: Ints | Sequence[int] | None = None, protocol: str | Protocol = "cafa"
) -> tuple[Task, Evaluator]:
    """Set some training proteins aside: a task with them as its targets, and the evaluator for that task.

    Args:
        task: The task that the method was given.
        rows: The training proteins to hold out, as positions in `task.proteins`. By default every other one of
            `task.practice_rows`, which resemble the targets.
        protocol: The rules of scoring, or their name.

    Returns:
        The smaller task, in which those proteins have no annotations; and an `Evaluator` whose truth is the annotations
        that they had. It takes whatever a method returns for that task.

    Examples:
        >>> from cafabench.methods import prior
        >>> practice, evaluate = hold_out(cafabench.load_split("human").task())
        >>> evaluate(prior(practice, top=50), auc=False).aspect.tolist()
        ['MF', 'BP', 'CC']
    """
    held = np.intersect1d(task.practice_rows, task.training_rows)[::2] if rows is None else np.asarray(rows)
    if held.dtype.kind not in "iu" or not len(held) or not np.isin(held, task.training_rows).all():
        raise InputError("Hold out some training proteins: give `rows` from task.training_rows.")
    practice = task.holding_out(held)
    weights = dict(zip(task.terms, practice.weights.tolist(), strict=True))
    evaluator = Evaluator(
        task.ontology, task.labels[held], ia=weights, rows=practice.targets, columns=task.terms, protocol=protocol
    )
    return practice, evaluator
