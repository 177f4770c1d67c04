"""Passing terms to a target from the proteins that resemble it."""

from itertools import pairwise
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats
from cafabench.datasets.task import Hits, Task
from cafabench.metrics.propagation import spread

Search = Literal["blastp", "psiblast", "diamond", "pyhmmer"]


def vote(task: Task, neighbours: csr_array) -> csr_array:
    """Each term's share of a target's weighted neighbours, among those that are annotated in its aspect."""
    votes, totals = neighbours @ task.propagated, neighbours @ task.annotated
    rows = np.repeat(np.arange(votes.shape[0]), np.diff(votes.indptr))
    # Rounding keeps equal shares equal, whatever the order of the sums.
    votes.data = np.round(votes.data / totals[rows, task.ontology.aspect_of[votes.indices]], 12)
    return votes


def highest(task: Task, hits: Hits, values: Floats) -> csr_array:
    """For each term, the highest of the `values` of the hits that carry it."""
    first = np.searchsorted(hits.query, np.arange(hits.shape[0] + 1))
    return spread(values, first, task.labels[hits.protein], task.ontology)


def nearest(neighbours: csr_array, count: int) -> csr_array:
    """Each row's `count` heaviest neighbours. Of equal ones, the first proteins are kept."""
    kept = []
    for start, end in pairwise(neighbours.indptr):
        at, weights = np.arange(start, end), neighbours.data[start:end].astype(np.float32)  # ties survive rounding
        if len(at) > count:
            heavy = weights >= np.partition(weights, -count)[-count]
            at = at[heavy][np.lexsort((neighbours.indices[at[heavy]], -weights[heavy]))[:count]]
        kept.append(at)
    places = np.concatenate(kept)
    return csr_array(
        (neighbours.data[places], neighbours.indices[places], np.cumsum([0, *map(len, kept)])), neighbours.shape
    )


def without_self(task: Task, neighbours: csr_array) -> csr_array:
    others = neighbours.copy()
    others.data[others.indices == np.repeat(task.target_rows, np.diff(others.indptr))] = 0
    others.eliminate_zeros()
    return others
