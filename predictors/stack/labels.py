"""What the models learn to predict: a protein's first few annotations, which is all that a new target will have."""

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Ints
from cafabench.datasets.task import Task

FIRST = 2  # annotations in an aspect
_ALL = slice(None)


def early_terms(task: Task, rows: Ints | slice = _ALL) -> csr_array:
    """Proteins by terms: the chance that `FIRST` of the protein's annotations, drawn at random, imply the term."""
    implying = (task.labels[rows] @ task.ontology.ancestors).astype(float)
    owner = np.repeat(np.arange(implying.shape[0]), np.diff(implying.indptr))
    annotations = task.annotation_counts[rows][owner, task.ontology.aspect_of[implying.indices]]
    missed = np.ones(implying.nnz)
    for drawn in range(FIRST):
        missed *= np.maximum(annotations - implying.data - drawn, 0) / np.maximum(annotations - drawn, 1)
    implying.data = 1 - missed
    return implying
