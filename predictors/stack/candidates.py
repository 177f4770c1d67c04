"""The protein-term pairs worth scoring, and the table of their features."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.task import Task, incidence
from cafabench.predictors.stack.evidence import Feature
from cafabench.predictors.stack.priors import traits

COMMON = 0.04  # a term this frequent in its species is a candidate for every protein


@dataclass(frozen=True)
class Candidates:
    target: Ints  # a position among the task's targets
    term: Ints
    features: Floats  # candidates by features
    names: list[tuple[str, str]]  # each feature's kind and name
    pattern: csr_array  # targets by terms

    def values_of(self, matrix: csr_array) -> Floats:
        return _at(matrix, self.pattern)


def candidates(
    task: Task, features: Sequence[Feature], frequencies: Iterable[tuple[Mask, Floats, Floats]], wanted: Mask
) -> Candidates:
    """`wanted` is targets by aspects."""
    groups, overall, in_species = map(np.array, zip(*frequencies, strict=True))
    group_of, aspect_of = groups.argmax(axis=0), task.ontology.aspect_of
    nominated = csr_array(in_species >= COMMON)[group_of]
    for feature in features:
        if np.isfinite(feature.nominates):
            nominated = nominated + (feature.values >= feature.nominates)
    nominated.sort_indices()
    target, term = nominated.nonzero()
    keep = wanted[target, aspect_of[term]] & ~task.ontology.is_root[term]
    target, term = target[keep], term[keep]
    pattern = incidence(target, term, nominated.shape)

    of_terms = traits(task)
    table = np.empty((len(term), 2 + len(of_terms) + len(features)), np.float32, order="F")
    table[:, 0], table[:, 1] = overall[group_of[target], term], in_species[group_of[target], term]
    for at, trait in enumerate(of_terms.values(), 2):
        table[:, at] = trait[term]
    for at, feature in enumerate(features, 2 + len(of_terms)):
        values = feature.values
        # Rounding hides the last bits, which depend on the processor and would move the trees' thresholds.
        table[:, at] = np.round(
            values[target, aspect_of[term]] if isinstance(values, np.ndarray) else _at(values, pattern), 5
        )
    names = [
        ("prior", "frequency"),
        ("species", "frequency in the species"),
        *(("prior", name) for name in of_terms),
        *((one.kind, one.name) for one in features),
    ]
    return Candidates(target, term, table, names, pattern)


def _at(values: csr_array, pattern: csr_array) -> Floats:
    """The values at a pattern's places, in its order."""
    found = np.zeros(pattern.nnz)
    _gather(
        values.indptr,
        values.indices,
        values.data.astype(float, copy=False),
        pattern.indptr,
        pattern.indices,
        np.zeros(values.shape[1]),
        found,
    )
    return found


@njit(nogil=True, cache=True)
def _gather(
    start: Ints, columns: Ints, values: Floats, wanted_start: Ints, wanted: Ints, row: Floats, found: Floats
) -> None:
    for n in range(len(start) - 1):
        for i in range(start[n], start[n + 1]):
            row[columns[i]] = values[i]
        for i in range(wanted_start[n], wanted_start[n + 1]):
            found[i] = row[wanted[i]]
        for i in range(start[n], start[n + 1]):
            row[columns[i]] = 0
