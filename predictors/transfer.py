"""Passing terms to a target from the proteins that resemble it."""

from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats
from cafabench.datasets.task import Hits, Task

Search = Literal["blastp", "psiblast", "diamond", "pyhmmer"]


def vote(task: Task, neighbours: csr_array) -> csr_array:
    """Each term's share of a target's weighted neighbours, among those that are annotated in its aspect."""
    votes, totals = neighbours @ task.propagated, neighbours @ task.annotated
    rows = np.repeat(np.arange(votes.shape[0]), np.diff(votes.indptr))
    # Rounding keeps equal shares equal, whatever the order of the sums.
    votes.data = np.round(votes.data / totals[rows, task.ontology.aspect_of[votes.indices]], 12)
    return votes


def carriers(task: Task, hits: Hits, term: int, values: Floats, direct: bool = False) -> list[dict[str, Any]]:
    """The hits that carry a term, each with its value, as `bench explain` shows them."""
    carrying = (task.labels if direct else task.propagated)[hits.protein][:, [term]].nonzero()[0]
    return [
        {
            "evidence": "hit",
            "source": task.proteins[hits.protein[at]],
            "detail": f"E {hits.evalue[at]:.0e}, {hits.bitscore[at]:.0f} bits, {hits.identity[at]:.0%} identical",
            "value": float(values[at]),
        }
        for at in carrying
    ]
