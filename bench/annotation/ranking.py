"""Which of a protein's terms are listed, and in what order."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.entries import row_of_entries, where
from cafabench.datasets.ontology import Ontology
from cafabench.metrics.propagation import propagate, without_implied


class Ranked(NamedTuple):
    """Rows in their order: by protein, then by aspect, then best first. Proteins and terms are positions."""

    protein: Ints
    term: Ints
    score: Floats


def by_score(ontology: Ontology, scores: csr_array, top: int) -> Ranked:
    """The `top` highest of propagated scores. A parent comes before its child, so no term loses an ancestor."""
    return _first(ontology, scores, scores.data, top, ties=-scores.indices)


def by_information(ontology: Ontology, scores: csr_array, frequency: Floats, top: int) -> Ranked:
    """The `top` terms that say most about each protein."""
    return _first(ontology, scores, information(scores, frequency), top, ties=scores.indices)


def information(scores: csr_array, frequency: Floats) -> Floats:
    """For each stored entry, how much it tells: the bits that its score gains over the term's frequency.

    The bits are weighted by the squared score, so that a sure term outranks a rarer one that is only a guess. A term
    near the root gains little however sure it is.
    """
    bits = np.log2(scores.data / np.maximum(frequency[scores.indices], 1e-6))
    return np.asarray(scores.data**2 * np.maximum(bits, 0) + 1e-9 * scores.data)


def highlights(ontology: Ontology, scores: csr_array, frequency: Floats, confident: Mask) -> csr_array:
    """The entries worth reading: a term gives way to a more informative descendant.

    If the term is `confident`, a mask over the stored entries, then only to a descendant that is confident too.
    """

    def unsurpassed(values: csr_array) -> csr_array:
        return without_implied(ontology, propagate(ontology, values))

    gains = csr_array((information(scores, frequency), scores.indices, scores.indptr), scores.shape)
    return scores.multiply((unsurpassed(gains) + unsurpassed(where(gains, confident))) > 0).tocsr()


def _first(ontology: Ontology, scores: csr_array, merit: Floats, top: int, ties: Ints) -> Ranked:
    protein = row_of_entries(scores)
    group = protein * len(ontology.aspects) + ontology.aspect_of[scores.indices]
    order = np.lexsort((ties, -merit, group))
    rank = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    kept = order[rank < top]
    return Ranked(protein[kept], scores.indices[kept], scores.data[kept])
