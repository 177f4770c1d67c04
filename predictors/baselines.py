"""The baselines of the CAFA challenges."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats
from cafabench.datasets.task import Hits, Task
from cafabench.predictors.parameters import require
from cafabench.predictors.reasons import Reason, carriers
from cafabench.predictors.registry import predictor
from cafabench.predictors.transfer import Search, highest, vote

SMALLEST_EVALUE = 1e-180  # BLAST prints anything smaller as 0


def _share(task: Task, term: int, **_: Any) -> list[Reason]:
    detail = f"{task.propagated[:, [term]].nnz:,} carry the term"
    return [Reason("prior", "training proteins", detail, task.frequency[term])]


@predictor("prior", explain=_share)
def prior(task: Task, top: int | None = None, floor: float = 0.001) -> csr_array:
    """Every target gets each term's share of the training proteins."""
    require(top is None or top > 0, "top must be positive")
    commonest = np.argsort(-task.frequency, kind="stable")[:top]
    shares = np.zeros((1, len(task.terms)))
    shares[0, commonest] = task.frequency[commonest] * (task.frequency[commonest] >= floor)
    return csr_array(shares)[np.zeros(len(task.targets), int)]


def _hits_by(value: Callable[[Hits], Floats]) -> Callable[..., list[Reason]]:
    return lambda task, term, search: carriers(task, hits := task.hits(search), term, value(hits))


def _surprise(hits: Hits) -> Floats:
    return -np.log(np.maximum(hits.evalue, SMALLEST_EVALUE))


@predictor("blast", explain=_hits_by(lambda hits: hits.identity))
def blast(task: Task, search: Search = "blastp") -> csr_array:
    """A term gets the highest identity among the hits that carry it."""
    hits = task.hits(search)
    return highest(task, hits, hits.identity)


@predictor("gotcha", explain=_hits_by(_surprise))
def gotcha(task: Task, search: Search = "blastp") -> csr_array:
    """Hits vote for their terms with the weight -ln E."""
    hits = task.hits(search)
    return vote(task, hits.matrix(_surprise(hits)))


@predictor("blast-knn", explain=_hits_by(lambda hits: hits.bitscore))
def blast_knn(task: Task, search: Search = "blastp") -> csr_array:
    """Hits vote for their terms with their bit scores."""
    hits = task.hits(search)
    return vote(task, hits.matrix(hits.bitscore))
