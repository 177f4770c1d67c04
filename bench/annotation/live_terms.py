"""From the ontology that a split was frozen with to the one that annotations are given in."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Ints
from cafabench.datasets.entries import where
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.obo import as_ontology
from cafabench.datasets.readers.source import FilePath
from cafabench.datasets.recipes.bundled import newest_ontology
from cafabench.metrics.propagation import propagate, without_implied
from cafabench.runtime.errors import InputError

_GO_ROOTS = ("GO:0003674", "GO:0008150", "GO:0005575")


def is_go(ontology: Ontology) -> bool:
    return any(root in ontology.index for root in _GO_ROOTS)


@dataclass(frozen=True, eq=False)
class Translation:
    source: Ontology
    target: Ontology

    @classmethod
    def of(cls, source: Ontology, target: FilePath | Ontology | None) -> "Translation":
        """Without a `target`, GO goes to the newest release that we carry, and any other ontology stays as it is."""
        if target is None:
            return cls(source, max(source, newest_ontology(), key=_release_date) if is_go(source) else source)
        translation = cls(source, as_ontology(target))
        if (translation.positions < 0).all():
            raise InputError(
                f"The ontology given has none of the split's terms, such as {source.terms[0]}. Is it the right file?"
            )
        return translation

    @cached_property
    def positions(self) -> Ints:
        """For each source term, the position in the target of itself or its replacement, or -1."""
        return self.target.vocabulary().find(self.source.table["term"])

    def apply(self, scores: csr_array) -> csr_array:
        """Proteins-by-terms scores or labels in the target, and propagated there.

        A dead term's score goes to its replacement, or without one to those of its ancestors that live.
        """
        dead = where(scores, self.positions[scores.indices] < 0)
        return self._moved(scores).maximum(self._moved(propagate(self.source, dead)))

    def of_scores(self, scores: csr_array) -> csr_array:
        """`apply` for a method's scores, which it may have propagated along edges that GO has since removed."""
        return self.apply(without_implied(self.source, propagate(self.source, scores)))

    def _moved(self, scores: csr_array) -> csr_array:
        live = where(scores, self.positions[scores.indices] >= 0)
        moved = live.data, self.positions[live.indices].astype(np.int32), live.indptr
        return propagate(self.target, csr_array(moved, (scores.shape[0], len(self.target))))


def _release_date(ontology: Ontology) -> str:
    return max(re.findall(r"\d{4}-\d\d-\d\d", ontology.version), default="")
