"""`stack`, and `stack-esm`, which adds a protein language model's embeddings."""

import os

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.embeddings import revision
from cafabench.datasets.language_model import ESM2
from cafabench.datasets.task import Task
from cafabench.predictors import esm
from cafabench.predictors.parameters import require
from cafabench.predictors.reasons import Reason, carriers
from cafabench.predictors.registry import predictor
from cafabench.predictors.stack import trees
from cafabench.predictors.stack.evidence import usable_hits
from cafabench.predictors.stack.model import KINDS, Model, apply, opinions, train
from cafabench.predictors.stack.rehearsal import practice_rows
from cafabench.predictors.transfer import Search
from cafabench.runtime.errors import Unavailable


def _trained(task: Task, without: str, embeddings: str, search: str) -> Model:
    """One model serves all targets and new sequences. It learns from frozen DIAMOND hits, if any."""
    left_out = set(without.split("+")) - {"nothing"}
    require(left_out <= set(KINDS), f"The kinds of evidence are {'+'.join(KINDS)}")
    if not len(practice_rows(task)):
        raise Unavailable("The task has no practice proteins to learn from.")
    embeddings = os.path.abspath(embeddings) if os.path.isdir(embeddings) else embeddings
    search = "diamond" if "diamond" in task.training.frozen_hits else search
    return task.origin.compute(
        _train, without=tuple(sorted(left_out)), embeddings=embeddings, revision=revision(embeddings), search=search
    )


def _train(task: Task, without: tuple[str, ...], embeddings: str, revision: str, search: str) -> Model:
    """`revision` is there for the cache, whose key holds a step's arguments."""
    return train(task, without, embeddings, search)


def _explain(task: Task, term: int, without: str, search: str, embeddings: str = "") -> list[Reason]:
    """The hits; and for the term, or the descendant behind its score, each model's opinion and the trees' reasons."""
    model = _trained(task, without, embeddings, search)
    hits = usable_hits(task, search)
    reasons = carriers(task, hits, term, hits.bitscore)
    descendants = task.ontology.descendants(term)
    if len(known := np.intersect1d(task.labels[task.target_rows].indices, descendants)):
        return [Reason("annotation", task.terms[own], "a training annotation", 1.0) for own in known] + reasons

    (opinion,) = opinions(task, model, search)
    table = opinion.table
    terms = table.pairs.term
    below = np.flatnonzero(np.isin(terms, descendants))
    if not len(below):
        return reasons
    best = below[np.lexsort((terms[below], opinion.scores[below]))[-1]]  # of equals, the most general
    via = "" if terms[best] == term else f", for {task.terms[terms[best]]}"
    share = opinion.profile_share[best]
    for name, weight, chance in (("trees", 1 - share, opinion.of_trees), ("profile", share, opinion.of_profile)):
        if weight:
            detail = f"{weight:.0%} of {chance[best]:.3f}{via}"
            reasons.append(Reason("model", name, detail, float(weight * chance[best])))
    aspect = task.ontology.aspect_of[term]
    if forest := model["forests"].get((aspect, table.annotated[0, aspect])):
        added = trees.contributions(forest, table.features[[best]])[0]
        for (kind, name), value, log_odds in zip(table.names, table.features[best], added.tolist(), strict=True):
            reasons.append(Reason("feature", kind, f"{name} is {value:.3g}{via}", log_odds))
    return reasons


@predictor("stack", explain=_explain)
def stack(task: Task, without: str = "nothing", search: Search = "diamond") -> csr_array:
    """Boosted trees and a kernel regression over all the evidence that the task has.

    Args:
        task: The training data and the targets.
        without: Kinds of evidence to leave out, joined by `+`: homology, networks, electronic, known, species,
            sequence or profile.
        search: The program that finds the targets' homologues.

    Returns:
        Targets by terms: the probability that the target gains the term, or 1 if it has it already.
    """
    return apply(task, _trained(task, without, "", search), search)


@predictor("stack-esm", explain=_explain, trained_on=esm.TRAINED_ON, trained_until=esm.TRAINED_UNTIL, needs=esm.NEEDS)
def stack_esm(task: Task, without: str = "nothing", search: Search = "diamond", embeddings: str = ESM2) -> csr_array:
    """`stack`, with ESM-2's embeddings or your own as further evidence.

    Args:
        task: The training data and the targets.
        without: Kinds of evidence to leave out, as in `stack`.
        search: The program that finds the targets' homologues.
        embeddings: A model's name or folder, or a file of vectors.

    Returns:
        Targets by terms, as from `stack`.
    """
    return apply(task, _trained(task, without, embeddings, search), search)
