"""The hits, rules, neighbours and fragments behind one SMISS score."""

from collections.abc import Iterator

import numpy as np

from cafabench.datasets.arrays import Ints
from cafabench.datasets.search.hits import Hits
from cafabench.datasets.task import Task
from cafabench.predictors.reasons import Reason, carriers
from cafabench.predictors.smiss import probability
from cafabench.predictors.smiss.mis import certain_terms, hit_confidence, training_rules
from cafabench.predictors.smiss.net import Choice, assign_networks, best_hits, transitions
from cafabench.predictors.smiss.rules import Rules
from cafabench.predictors.smiss.seq import shared_fragments


def explain(
    task: Task,
    term: int,
    search: str,
    support: float,
    confidence: float,
    longest: int,
    mis: float = 1,
    net: float = 0,
    seq: float = 0,
    network: Choice = "paper",
    length: int = 0,
    **_ranking: object,
) -> list[Reason]:
    """These methods score direct terms, so the evidence covers the term and its descendants.

    The defaults stand for the parameters that `mis` and `mis-net` lack.
    """
    below = task.ontology.descendants(term)
    hits = task.hits(search)
    reasons: list[Reason] = []
    if mis:
        reasons += carriers(task, hits, term, hit_confidence(hits.evalue))
        reasons += _rules(task, hits, below, training_rules(task, support, confidence, longest))
    if net:
        reasons += _neighbours(task, hits, below, network)
    if seq:
        reasons += _fragments(task, term, length)
    return reasons


def _rules(task: Task, hits: Hits, below: Ints, rules: Rules) -> Iterator[Reason]:
    firing = rules.firing(certain_terms(task, hits)).indices
    for rule in firing[np.isin(rules.right[firing], below)]:
        left = " and ".join(task.terms[term] for term in rules.left[[rule]].indices)
        yield Reason("rule", left, f"implies {task.terms[rules.right[rule]]}", 1.0)


def _neighbours(task: Task, hits: Hits, below: Ints, choice: Choice) -> Iterator[Reason]:
    best = best_hits(hits)
    for name, network, users in assign_networks(task, best.protein, choice):
        neighbours = network[best.protein[users]].indices
        terms = np.unique(task.labels[neighbours].indices)
        toward = np.zeros(len(task.terms))  # for each term i, the highest P(j | i) of a term j in `below`
        toward[terms] = transitions(task.labels, network, terms)[:, below].max(axis=1).toarray().ravel()
        for neighbour in neighbours:
            if chance := toward[task.labels[[neighbour]].indices].max(initial=0):
                detail = f"next to the best hit, {task.proteins[best.protein[0]]}, in {name}"
                yield Reason("partner", task.proteins[neighbour], detail, chance * hit_confidence(best.evalue)[0])


def _fragments(task: Task, term: int, length: int) -> Iterator[Reason]:
    (shared,) = shared_fragments(task, length, probability)
    carries_term = task.propagated[:, [term]].toarray()[task.training_rows, 0] > 0
    for nth in np.flatnonzero(carries_term & (shared > 0)):
        protein = task.proteins[task.training_rows[nth]]
        yield Reason("fragments", protein, "shares fragments with the target", shared[nth])
