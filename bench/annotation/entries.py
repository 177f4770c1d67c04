"""The stored entries of a sparse proteins-by-terms matrix."""

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask


def protein_of(scores: csr_array) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(scores.shape[0]), np.diff(scores.indptr))


def values_at(scores: csr_array, proteins: Ints, terms: Ints) -> Floats:
    return scores[proteins, terms] if len(terms) else np.zeros(0)


def where(scores: csr_array, keep: Mask) -> csr_array:
    """The stored entries that `keep` marks."""
    before = np.concatenate([[0], np.cumsum(keep)])
    return csr_array((scores.data[keep], scores.indices[keep], before[scores.indptr]), scores.shape)
