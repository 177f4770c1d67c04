"""The weighted mean of several methods' scores, taken after propagation.

Propagation must come first. Files usually leave out the ancestors that their terms imply, and a plain mean would read
those as zeros: two methods that are sure of different children of a term would seem half sure of the term itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.ontology import Ontology
from cafabench.metrics.propagation import propagate

BATCH = 2000  # proteins that are propagated at a time, when a file is written


def weighted_mean(propagated: Sequence[csr_array], weights: Sequence[float]) -> csr_array:
    """The `weights` sum to 1. A score that a method does not give counts as 0."""
    total = csr_array(propagated[0].shape)
    for scores, weight in zip(propagated, weights, strict=True):
        if weight > 0:
            total += weight * scores
    total.data = np.round(total.data, 12)  # so that a mean of 0.3 and 0.3 still passes the threshold 0.3
    return total


@dataclass(frozen=True, eq=False)
class Mixture:
    """Several methods' scores for the same proteins, not yet propagated."""

    ontology: Ontology
    proteins: list[str]
    members: list[csr_array]  # each is proteins by terms

    def propagated(self, rows: slice = slice(None)) -> list[csr_array]:
        return [propagate(self.ontology, scores[rows]) for scores in self.members]

    def mean(self, weights: Sequence[float]) -> csr_array:
        return weighted_mean(self.propagated(), weights)

    def batches(self, weights: Sequence[float]) -> Iterator[tuple[list[str], csr_array]]:
        """The mean, a few proteins at a time, since a whole submission with its ancestors takes gigabytes."""
        for start in range(0, len(self.proteins), BATCH):
            rows = slice(start, start + BATCH)
            yield self.proteins[rows], weighted_mean(self.propagated(rows), weights)
