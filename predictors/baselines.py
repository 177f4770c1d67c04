"""The baselines of the CAFA challenges."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats
from cafabench.datasets.search.hits import Hits
from cafabench.datasets.task import Task
from cafabench.predictors.parameters import require
from cafabench.predictors.reasons import Reason, carriers
from cafabench.predictors.registry import Need, predictor
from cafabench.predictors.transfer import Search, highest, vote
from cafabench.runtime.errors import Unavailable

SMALLEST_EVALUE = 1e-180  # BLAST prints anything smaller as 0


def _explain_prior(task: Task, term: int, top: int | None, floor: float) -> list[Reason]:
    detail = f"{task.propagated[:, [term]].nnz:,} carry the term"
    return [Reason("prior", "training proteins", detail, task.frequency[term])]


@predictor("prior", explain=_explain_prior)
def prior(task: Task, top: int | None = None, floor: float = 0.001) -> csr_array:
    """Every target gets each term's share of the training proteins.

    Args:
        task: The training data and the targets.
        top: How many of the commonest terms to predict. None sets no limit.
        floor: Terms with a smaller share are left out.

    Returns:
        Targets by terms.

    Examples:
        >>> task = cafabench.load_split("human").task()
        >>> prior(task, top=10)[[0]].nnz
        10
    """
    require(top is None or top > 0, "top must be positive")
    commonest = np.argsort(-task.frequency, kind="stable")[:top]
    kept = commonest[task.frequency[commonest] >= floor]
    shares = np.zeros((1, len(task.terms)))
    shares[0, kept] = task.frequency[kept]
    return csr_array(shares)[np.zeros(len(task.target_rows), int)]


def _explain_electronic(task: Task, term: int) -> list[Reason]:
    own_terms = np.intersect1d(task.electronic[task.target_rows].indices, task.ontology.descendants(term))
    return [Reason("electronic", task.terms[own], task.ontology.names[own], 1.0) for own in own_terms]


def _has_electronic(task: Task) -> bool:
    return bool(task.electronic[task.target_rows].nnz)


@predictor(
    "electronic", needs=Need("electronic annotations of the targets", _has_electronic), explain=_explain_electronic
)
def electronic(task: Task) -> csr_array:
    """A target gets its own non-experimental annotations at t0, each with the score 1.

    Args:
        task: The training data and the targets.

    Returns:
        Targets by terms, not propagated.

    Examples:
        >>> task = cafabench.load_split("human").task()
        >>> set(electronic(task).data.tolist())
        {1.0}
    """
    if not _has_electronic(task.origin):
        raise Unavailable("The split has no electronic annotations of its targets. Use a temporal one, such as human.")
    return task.electronic[task.target_rows]


def _explain_hits(value: Callable[[Hits], Floats]) -> Callable[[Task, int, str], list[Reason]]:
    def explain(task: Task, term: int, search: str) -> list[Reason]:
        hits = task.hits(search)
        return carriers(task, hits, term, value(hits))

    return explain


def _surprise(hits: Hits) -> Floats:
    return -np.log(np.maximum(hits.evalue, SMALLEST_EVALUE))


@predictor("blast", explain=_explain_hits(lambda hits: hits.identity))
def blast(task: Task, search: Search = "blastp") -> csr_array:
    """A term gets the highest identity among the hits that carry it.

    Args:
        task: The training data and the targets.
        search: The homology search.

    Returns:
        Targets by terms, propagated.

    Examples:
        >>> task = cafabench.load_split("human").task()
        >>> blast(task, search="diamond").shape == (len(task.targets), len(task.terms))
        True
    """
    hits = task.hits(search)
    return highest(task, hits, hits.identity)


@predictor("gotcha", explain=_explain_hits(_surprise))
def gotcha(task: Task, search: Search = "blastp") -> csr_array:
    """GOtcha's I-score: hits vote for their terms with the weight -ln E.

    Args:
        task: The training data and the targets.
        search: The homology search.

    Returns:
        Targets by terms, propagated.

    Examples:
        >>> task = cafabench.load_split("human").task()
        >>> gotcha(task, search="diamond").shape == (len(task.targets), len(task.terms))
        True
    """
    hits = task.hits(search)
    return vote(task, hits.matrix(_surprise(hits)))


@predictor("blast-knn", explain=_explain_hits(lambda hits: hits.bitscore))
def blast_knn(task: Task, search: Search = "blastp") -> csr_array:
    """Hits vote for their terms with their bit scores.

    Args:
        task: The training data and the targets.
        search: The homology search.

    Returns:
        Targets by terms, propagated.

    Examples:
        >>> task = cafabench.load_split("human").task()
        >>> blast_knn(task, search="diamond").shape == (len(task.targets), len(task.terms))
        True
    """
    hits = task.hits(search)
    return vote(task, hits.matrix(hits.bitscore))
