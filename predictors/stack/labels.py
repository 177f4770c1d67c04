"""Annotations as the models read them."""

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.task import Task
from cafabench.runtime.compiled import compiled

FIRST = 2  # annotations in an aspect
COMMON = 0.004  # the least frequency of a term that the regressions model


def by_aspect(ontology: Ontology) -> csr_array:
    """Terms by aspects. A product with it sums each aspect's terms."""
    return csr_array(np.eye(len(ontology.aspects))[ontology.aspect_of])


def early_terms(ontology: Ontology, labels: csr_array) -> csr_array:
    """Proteins by terms: the chance that `FIRST` of a protein's annotations, drawn at random, imply the term.

    A target gains only a few annotations. Read like this, a famous protein counts no more than an obscure one.
    """
    implying = labels @ ontology.ancestors
    annotations = (labels @ by_aspect(ontology)).toarray()
    chance = _chance_of_drawing(
        implying.data.astype(float), implying.indptr, ontology.aspect_of[implying.indices], annotations
    )
    return csr_array((chance, implying.indices, implying.indptr), implying.shape)


@compiled
def _chance_of_drawing(implying: Floats, starts: Ints, aspects: Ints, annotations: Floats) -> Floats:
    chance = np.empty(len(implying))
    for protein in range(len(annotations)):
        for entry in range(starts[protein], starts[protein + 1]):
            total = annotations[protein, aspects[entry]]
            missed = 1.0
            for drawn in range(FIRST):
                missed *= max(total - implying[entry] - drawn, 0) / max(total - drawn, 1)
            chance[entry] = 1 - missed
    return chance


def common_terms(task: Task) -> Ints:
    """The terms that enough training proteins carry for a regression to learn them."""
    return np.flatnonzero((task.frequency >= COMMON) & ~task.ontology.is_root)
