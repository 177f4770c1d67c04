"""The MIS score: the terms of homologues, and those that association rules add."""

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats
from cafabench.datasets.search.hits import Hits
from cafabench.datasets.task import Task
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


def _mined(task: Task, support: float, confidence: float, longest: int) -> Rules:
    return mine(task.labels[task.training_rows], support, confidence, longest)


def training_rules(task: Task, support: float, confidence: float, longest: int) -> Rules:
    """The rules of the training proteins. They are mined once, whatever the targets."""
    return Rules(*task.origin.compute(_mined, support=float(support), confidence=float(confidence), longest=longest))


def mis_strength(task: Task, search: str, support: float, confidence: float, longest: int) -> csr_array:
    """Targets by terms: the strength of the MIS score. A term that a rule infers counts as one more certain hit."""
    hits = task.hits(search)
    inferred = training_rules(task, support, confidence, longest).infer(certain_terms(task, hits))
    return from_hits(task, hits) + CERTAIN * inferred
