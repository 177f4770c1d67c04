"""GMUP's two modes as methods, and the evidence behind their scores."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.task import Task
from cafabench.predictors.gmup.candidates import (
    BALANCE,
    HIDDEN,
    Candidates,
    Searchable,
    candidates,
    chosen_sources,
    with_codes,
)
from cafabench.predictors.gmup.nodes import Mode, offered
from cafabench.predictors.reasons import Reason
from cafabench.predictors.registry import Need, predictor

Score = Literal["output", "precision", "cumulative_precision"]
PAIRS = Need("pair evidence", lambda task: task.networks)
_DETAILS = """
    Args:
        task: The training data and the targets. It needs pair evidence.
        hidden: The number of hidden units, or `search` for the best on held-out training proteins.
        balance: How many times a right case counts in training, or `search`.
        classifier: `network`, `svm`, or the name of a scikit-learn classifier.
        codes: The evidence codes of the training annotations to use, as in `IDA+IMP`.
        sources: The sources of pairs to use, as in `gavin+krogan`.
        score: The network's `output`; the chance that the prediction is right (`precision`); or the paper's
            estimate, the share that is right of all predictions with at least that output (`cumulative_precision`).

    Returns:
        Targets by terms. A target without an annotated partner has no scores.

    Examples:
        >>> task = cafabench.load_split("human").task()
        >>> {name}(task, sources="genetic").shape == (len(task.targets), len(task.terms))
        True
    """


def _register(mode: Mode, summary: str) -> Callable[..., csr_array]:
    """The modes differ only in their candidates, so one definition serves both."""

    def trained(task: Task, **settings: int | str) -> Candidates:
        """For new sequences the split's own model serves, and it is kept for the next call."""
        return Candidates(*task.origin.compute(candidates, mode=mode, everyone=task.origin is not task, **settings))

    def explain(
        task: Task,
        term: int,
        hidden: Searchable,
        balance: Searchable,
        classifier: str,
        codes: str,
        sources: str,
        score: Score,
    ) -> list[Reason]:
        rows = trained(task, hidden=hidden, balance=balance, classifier=classifier, codes=codes, sources=sources)
        return _partners(task, term, mode, codes, sources) + _estimate(task, term, rows)

    def gmup(
        task: Task,
        hidden: Searchable = HIDDEN,
        balance: Searchable = BALANCE,
        classifier: str = "network",
        codes: str = "all",
        sources: str = "all",
        score: Score = "output",
    ) -> csr_array:
        rows = trained(task, hidden=hidden, balance=balance, classifier=classifier, codes=codes, sources=sources)
        shape = len(task.taxa), len(task.terms)
        return csr_array((getattr(rows, score), (rows.protein, rows.term)), shape)[task.target_rows]

    gmup.__name__ = gmup.__qualname__ = f"gmup_{mode}"
    gmup.__doc__ = f"{summary}\n{_DETAILS.format(name=gmup.__name__)}"
    return predictor(f"gmup-{mode}", needs=PAIRS, explain=explain)(gmup)


gmup_normal = _register("normal", "A neural network over partners' terms, at one broad level of the ontology.")
gmup_aggressive = _register("aggressive", "A neural network over partners' most specific terms.")


def _partners(task: Task, term: int, mode: Mode, codes: str, sources: str) -> list[Reason]:
    """The target's partners that offer the term or a descendant, once for each source."""
    below = task.ontology.descendants(term)
    offers = offered(with_codes(task, codes), mode)[:, below]
    reasons = []
    for network in chosen_sources(task, sources):
        partners = network.matrix[task.target_rows].indices
        for row, column in zip(*offers[partners].nonzero(), strict=True):
            detail = f"{network.name}: carries {task.terms[below[column]]}"
            reasons.append(Reason("partner", task.proteins[partners[row]], detail, 1.0))
    return reasons


def _estimate(task: Task, term: int, rows: Candidates) -> list[Reason]:
    """The precision of the target's surest candidate at or below the term, if it has one."""
    relevant = np.flatnonzero(
        (rows.protein == task.target_rows[0]) & np.isin(rows.term, task.ontology.descendants(term))
    )
    if not len(relevant):
        return []
    surest = relevant[rows.precision[relevant].argmax()]
    detail = f"the chance that {task.terms[rows.term[surest]]} is right, at output {rows.output[surest]:.3f}"
    return [Reason("precision", "held-out proteins", detail, float(rows.precision[surest]))]
