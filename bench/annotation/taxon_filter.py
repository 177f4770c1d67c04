"""Taking the terms that an organism cannot have out of its proteins' scores."""

from functools import cache

import numpy as np
from scipy.sparse import csr_array

from cafabench.annotation.live_terms import Translation
from cafabench.annotation.organisms import ARCHAEA, BACTERIA, domains
from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.entries import row_of_entries, values_at, where
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.task import Task
from cafabench.datasets.taxon_constraints import EUKARYOTA, TaxonConstraints
from cafabench.datasets.taxonomy import lineage
from cafabench.metrics.propagation import propagate

_ORGANELLE = "GO:0043226"
_EXPECTED_CARRIERS = 5  # finding none of so many is under 1% likely by chance


def eukaryotic_places(task: Task, translation: Translation, frequency: Floats) -> Mask:
    """The cellular components, such as the spindle, that are common and yet hold no prokaryotic training protein.

    GO's constraints leave many of these open.
    """
    ontology = translation.target
    prokaryotic = task.training_rows[np.isin(domains(task.taxa[task.training_rows]), [BACTERIA, ARCHAEA])]
    carriers = np.bincount(translation.apply(task.labels[prokaryotic]).indices, minlength=len(ontology))
    is_place = ontology.aspect_names == "CC"
    expected = frequency * carriers[is_place].max(initial=0)  # the root's carriers are all that have a place
    return np.asarray(ontology.ancestors @ (is_place & (carriers == 0) & (expected >= _EXPECTED_CARRIERS)) > 0)


class TaxonFilter:
    def __init__(self, ontology: Ontology, constraints: TaxonConstraints, eukaryotic: Mask) -> None:
        self._ontology = ontology
        self._constraints = constraints
        self._eukaryotic = eukaryotic
        self.forbidden = cache(self._forbidden)

    def _forbidden(self, taxon: int) -> Mask:
        """For each term. An unknown organism is denied what any cellular domain is, and every organelle."""
        if not lineage(taxon):
            forbidden = self.forbidden(BACTERIA) | self.forbidden(ARCHAEA) | self.forbidden(EUKARYOTA)
            if _ORGANELLE in self._ontology.index:
                forbidden[self._ontology.descendants(self._ontology.index[_ORGANELLE])] = True
            return forbidden
        forbidden = self._constraints.forbidden(self._ontology, taxon)
        return forbidden | self._eukaryotic if {BACTERIA, ARCHAEA} & set(lineage(taxon)) else forbidden

    def allows(self, scores: csr_array, organisms: Ints) -> Mask:
        """For each stored entry."""
        distinct, inverse = np.unique(organisms, return_inverse=True)
        forbidden = np.array([self.forbidden(taxon) for taxon in distinct.tolist()])
        return ~forbidden[inverse[row_of_entries(scores)], scores.indices]

    def apply(self, scores: csr_array, organisms: Ints) -> csr_array:
        """Propagated scores without the forbidden terms, and without what those lent to their ancestors.

        "Organelle" often scores high only because "nucleus" does. An ancestor with score s, whose best forbidden
        descendant has f, therefore keeps its probability given that the descendant is false: (s - f) / (1 - f).
        """
        allowed = self.allows(scores, organisms)
        if allowed.all():
            return scores
        kept = where(scores, allowed)
        lent = values_at(propagate(self._ontology, where(scores, ~allowed)), row_of_entries(kept), kept.indices)
        kept.data = np.divide(kept.data - lent, 1 - lent, out=np.zeros(kept.nnz), where=lent < 1)
        return propagate(self._ontology, where(kept, kept.data > 0))
