"""The MIS score: the terms of homologues, and those that association rules add."""

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.task import Hits, Task
from cafabench.predictors.smiss import CERTAIN, strength
from cafabench.predictors.smiss.rules import Rules, mine


def hit_confidence(evalue: Floats) -> Floats:
    """Equation 1."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.clip(-np.log10(evalue) / 200 - 0.01, 0, 1).round(12))


def from_hits(task: Task, hits: Hits) -> csr_array:
    """Equation 2: the noisy-or over the hits that carry a term."""
    return hits.matrix(strength(hit_confidence(hits.evalue))) @ task.labels


def certain_terms(task: Task, hits: Hits) -> csr_array:
    """The terms of score 1: those of a hit with confidence 1."""
    sure = hits.where(hit_confidence(hits.evalue) == 1)
    return (sure.matrix(np.ones(len(sure.query))) @ task.labels).sign()


def _mined(task: Task, support: float, confidence: float, longest: int) -> tuple[csr_array, Ints]:
    rules = mine(task.labels[task.training_rows], support, confidence, longest)
    return rules.left, rules.right


def training_rules(task: Task, support: float, confidence: float, longest: int) -> Rules:
    return Rules(*task.origin.compute(_mined, support=support, confidence=confidence, longest=longest))


def mis_strength(task: Task, search: str, support: float, confidence: float, longest: int) -> csr_array:
    hits = task.hits(search)
    inferred = training_rules(task, support, confidence, longest).infer(certain_terms(task, hits))
    return from_hits(task, hits) + CERTAIN * inferred
