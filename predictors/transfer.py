"""Passing terms to a target from the proteins that resemble it."""

from collections.abc import Iterable
from itertools import pairwise, starmap
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.entries import row_of_entries
from cafabench.datasets.search.hits import Hits
from cafabench.datasets.task import Task
from cafabench.metrics.propagation import spread

Search = Literal["blastp", "psiblast", "diamond", "diamond-quick", "pyhmmer"]


def vote(task: Task, neighbours: csr_array) -> csr_array:
    """Each term's share of a target's weighted neighbours, among those that are annotated in its aspect."""
    votes = neighbours @ task.propagated
    totals = neighbours @ task.annotated
    rows = row_of_entries(votes)
    # Rounding keeps equal shares equal, whatever the order of the sums.
    votes.data = np.round(votes.data / totals[rows, task.ontology.aspect_of[votes.indices]], 12)
    return votes


def highest(task: Task, hits: Hits, values: Floats) -> csr_array:
    """For each term, the highest of the `values` of the hits that carry it."""
    first = np.searchsorted(hits.query, np.arange(hits.shape[0] + 1))
    return spread(values, first, task.labels[hits.protein], task.ontology)


def heaviest(proteins: Ints, weights: Floats, count: int) -> tuple[Ints, Floats]:
    """The `count` proteins of highest weight above 0, with their weights. Of equal ones, the first are kept."""
    rounded = weights.astype(np.float32, copy=False)  # so that ties survive the order of sums
    sample = rounded[:: 1 + len(rounded) // (50 * count)]  # enough to rule out nearly all
    least = np.partition(sample, -count)[-count] if len(sample) > count else 0
    heavy = np.flatnonzero(rounded >= least if least > 0 else rounded > 0)
    kept = heavy[np.lexsort((proteins[heavy], -rounded[heavy]))[:count]]
    return proteins[kept], weights[kept]


def from_rows(rows: Iterable[tuple[Ints, Floats]], width: int) -> csr_array:
    """A matrix from each row's columns and values."""
    columns, values = zip(*rows, strict=True)
    start = np.cumsum([0, *map(len, columns)])
    index = np.int32 if start[-1] < 2**31 else np.int64
    arrays = np.concatenate(values), np.concatenate(columns, dtype=index), start.astype(index)
    return csr_array(arrays, (len(columns), width))


def nearest(neighbours: csr_array, count: int) -> csr_array:
    """Each row's `count` heaviest neighbours."""
    spans = starmap(slice, pairwise(neighbours.indptr))
    return from_rows(
        (heaviest(neighbours.indices[span], neighbours.data[span], count) for span in spans), neighbours.shape[1]
    )


def without_self(task: Task, neighbours: csr_array) -> csr_array:
    """Targets by proteins, where no target is its own neighbour."""
    others = neighbours.copy()
    others.data[others.indices == task.target_rows[row_of_entries(others)]] = 0
    others.eliminate_zeros()
    return others
