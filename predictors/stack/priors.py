"""What is known of a term before any evidence about the protein."""

from collections.abc import Iterator

import numpy as np

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.task import Task

FOLDS = 8
SMOOTHING = 20  # a species' frequencies start from this many proteins' worth of everyone's


def traits(task: Task) -> dict[str, Floats]:
    """Each term's place in the ontology, and how curators use it. Coarse steps hide what any one protein adds."""
    ancestors, size = task.ontology.ancestors, len(task.terms)
    direct, carriers = (np.bincount(labels.indices, minlength=size) for labels in (task.labels, task.propagated))
    found = {
        "information accretion": task.weights,
        "number of ancestors": np.diff(ancestors.indptr) - 1,
        "log number of descendants": np.log(np.bincount(ancestors.indices, minlength=size)),
        "share of direct annotations": direct / (carriers + 1),
    }
    return {name: np.round(values * 4) / 4 for name, values in found.items()}


def frequencies(task: Task, taxa: Ints, practising: bool) -> Iterator[tuple[Mask, Floats, Floats]]:
    """Groups of targets, each with the terms' frequencies overall and in its species, which `taxa` gives.

    A practice protein's come from the other folds. Leaving out only itself would lower the frequency of exactly its
    own terms, and trees would learn to read that.
    """
    aspect_of = task.ontology.aspect_of
    fold = np.arange(len(taxa)) % FOLDS if practising else np.zeros(len(taxa), int)

    def counts(rows: np.ndarray) -> Floats:
        return np.stack(
            [
                np.bincount(task.propagated[rows].indices, minlength=len(aspect_of)),
                task.annotated[rows].sum(axis=0)[aspect_of],
            ]
        )

    everyone = counts(task.training_rows)
    overall = [everyone - practising * counts(task.target_rows[fold == at]) for at in np.unique(fold)]
    for taxon in np.unique(taxa):
        species = counts(np.flatnonzero((task.taxa == taxon) & (taxon > 0)))
        for at in np.unique(fold[taxa == taxon]):
            group, frequency = (taxa == taxon) & (fold == at), overall[at][0] / np.maximum(overall[at][1], 1)
            carriers, annotated = species - (practising and taxon > 0) * counts(task.target_rows[group])
            yield group, frequency, (carriers + SMOOTHING * frequency) / (annotated + SMOOTHING)
