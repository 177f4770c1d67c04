"""The hits, rules, neighbours and fragments behind one SMISS score."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cafabench.datasets.arrays import Ints
from cafabench.datasets.task import Hits, Task
from cafabench.predictors.reasons import Reason, carriers
from cafabench.predictors.smiss import probability
from cafabench.predictors.smiss.mis import certain_terms, hit_confidence, training_rules
from cafabench.predictors.smiss.net import Choice, assign_networks, best_hits, transitions
from cafabench.predictors.smiss.seq import shared_fragments


def explain(task: Task, term: int, **parameters: Any) -> list[Reason]:
    """These methods score direct terms, so the evidence covers the term and its descendants."""
    below = task.ontology.descendants(term)
    hits, rows = task.hits(parameters["search"]), []
    if parameters.get("mis", 1):
        rows += carriers(task, hits, term, hit_confidence(hits.evalue))
        rules = training_rules(task, parameters["support"], parameters["confidence"], parameters["longest"])
        for rule in rules.firing(certain_terms(task, hits)).indices:
            if rules.right[rule] in below:
                left = " and ".join(task.terms[at] for at in rules.left[[rule]].indices)
                rows.append(Reason("rule", left, f"implies {task.terms[rules.right[rule]]}", 1.0))
    if parameters.get("net"):
        rows += _neighbours(task, hits, below, parameters["network"])
    if parameters.get("seq"):
        (shared,) = shared_fragments(task, parameters["length"], probability)
        carrying = np.flatnonzero(task.propagated[:, [term]].toarray()[task.training_rows, 0] * shared)
        for protein, value in zip(task.training_rows[carrying], shared[carrying], strict=True):
            rows.append(Reason("fragments", task.proteins[protein], "shares fragments with the target", value))
    return rows


def _neighbours(task: Task, hits: Hits, below: Ints, choice: Choice) -> Iterator[Reason]:
    best = best_hits(hits)
    for name, network, users in assign_networks(task, best.protein, choice):
        neighbours = network[best.protein[users]].indices
        terms = np.unique(task.labels[neighbours].indices)
        toward = np.zeros(len(task.terms))
        toward[terms] = transitions(task.labels, network, terms)[:, below].max(axis=1).toarray().ravel()
        for neighbour in neighbours:
            if value := toward[task.labels[[neighbour]].indices].max(initial=0):
                detail = f"next to the best hit, {task.proteins[best.protein[0]]}, in {name}"
                yield Reason("partner", task.proteins[neighbour], detail, value * hit_confidence(best.evalue)[0])
