"""`stack`, and `stack-esm`, which adds a protein language model's embeddings."""

import os

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.language_model import ESM2
from cafabench.datasets.task import Task
from cafabench.predictors import esm
from cafabench.predictors.parameters import require
from cafabench.predictors.reasons import Reason, carriers
from cafabench.predictors.registry import predictor
from cafabench.predictors.stack import trees
from cafabench.predictors.stack.evidence import usable_hits
from cafabench.predictors.stack.model import KINDS, Model, apply, opinions, train
from cafabench.predictors.transfer import Search
from cafabench.runtime.errors import Unavailable


def _trained(task: Task, without: str, embeddings: str, search: str) -> Model:
    """One model serves all targets and new sequences. It learns from frozen DIAMOND hits, if any."""
    left_out = set(without.split("+")) - {"nothing"}
    require(left_out <= set(KINDS), f"The kinds of evidence are {'+'.join(KINDS)}")
    if not len(np.intersect1d(task.practice_rows, task.training_rows)):
        raise Unavailable("The task has no practice proteins to learn from.")
    kinds = tuple(kind for kind in KINDS if kind not in left_out)
    embeddings = os.path.abspath(embeddings) if os.path.isdir(embeddings) else embeddings
    return task.origin.compute(
        train,
        kinds=kinds,
        embeddings=embeddings,
        search="diamond" if "diamond" in task.training.frozen_hits else search,
    )


def _explain(task: Task, term: int, without: str, search: str, embeddings: str = "") -> list[Reason]:
    """The hits; and for the term, or the descendant behind its score, each model's opinion and the trees' reasons."""
    model, hits = _trained(task, without, embeddings, search), usable_hits(task, search)
    found, rows = opinions(task, model, search), carriers(task, hits, term, hits.bitscore)
    table = found.table
    if not (below := np.isin(table.term, task.ontology.descendants(term))).any():
        return rows
    best = np.argmax(below * (1 + found.scores + 1e-9 * (table.term == term)))
    via = "" if table.term[best] == term else f", for {task.terms[table.term[best]]}"
    share = found.profile_share[best]
    for name, weight, chance in (("trees", 1 - share, found.of_trees), ("profile", share, found.of_profile)):
        if weight:
            rows.append(Reason("model", name, f"{weight:.0%} of {chance[best]:.3f}{via}", weight * chance[best]))
    added = trees.contributions(model["trees"][task.ontology.aspect_of[term]], table.features[[best]])[0]
    for (kind, name), value, gain in zip(table.names, table.features[best], added, strict=False):
        rows.append(Reason("feature", kind, f"{name} is {value:.3g}{via}", gain))
    return rows


@predictor("stack", explain=_explain)
def stack(task: Task, without: str = "nothing", search: Search = "diamond") -> csr_array:
    """Boosted trees and a kernel regression over all the evidence that the task has."""
    return apply(task, _trained(task, without, "", search), search)


@predictor("stack-esm", explain=_explain, **esm.DECLARED)
def stack_esm(task: Task, without: str = "nothing", search: Search = "diamond", embeddings: str = ESM2) -> csr_array:
    """`stack`, with ESM-2's embeddings or your own as further evidence."""
    return apply(task, _trained(task, without, embeddings, search), search)
