"""Which terms GMUP predicts, and how far a prediction is from the truth."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.task import Task

Mode = Literal["normal", "aggressive"]
LEVELS = {"MF": 3}  # and 4 for any other aspect
WELL_REPRESENTED = 0.005  # of the training proteins annotated in the aspect


def levels(ontology: Ontology) -> Floats:
    """Each term's level by the shortest path, with a root as level 1."""
    roots = np.flatnonzero(ontology.is_root)
    return np.asarray(1 + dijkstra(ontology.parents.T, indices=roots, unweighted=True, min_only=True))


def normal_nodes(task: Task) -> Ints:
    """The pruned ontology: the well-represented terms at one level of each aspect."""
    wanted = np.array([LEVELS.get(aspect, 4) for aspect in task.ontology.aspects])[task.ontology.aspect_of]
    return np.flatnonzero((levels(task.ontology) == wanted) & (task.frequency >= WELL_REPRESENTED))


def offered(task: Task, mode: Mode) -> csr_array:
    """What each protein offers its partners: its most specific terms, or their ancestors in the pruned ontology."""
    if mode == "aggressive":
        return (task.propagated > task.propagated @ task.ontology.parents).astype(np.float32)
    kept = task.propagated.multiply(np.isin(np.arange(len(task.terms)), normal_nodes(task))).tocsr()
    kept.eliminate_zeros()
    return kept


def variant_distances(ontology: Ontology, true_terms: Ints) -> Floats:
    """Inherited Node Scoring: 0 for a true term or an ancestor of one, else the shortest path to a true term."""
    distance = dijkstra(ontology.parents, directed=False, indices=true_terms, unweighted=True, min_only=True)
    distance[ontology.ancestors[true_terms].indices] = 0
    return np.asarray(distance)
