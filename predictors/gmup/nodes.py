"""Which terms GMUP predicts, and how far a prediction is from the truth."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.entries import where
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.task import Task

Mode = Literal["normal", "aggressive"]
MODES: tuple[Mode, ...] = ("normal", "aggressive")


class Pruning(NamedTuple):
    """Where an aspect's normal-mode nodes lie, and how many the paper kept."""

    level: int
    nodes: int


PRUNING = {"MF": Pruning(level=3, nodes=84), "BP": Pruning(level=4, nodes=71), "CC": Pruning(level=4, nodes=40)}
"""An aspect that is not GO's is pruned as BP is."""

NAMED_NODES = (
    "GO:0003735",  # structural constituent of ribosome
    "GO:0006139",  # nucleic acid metabolism
    "GO:0019538",  # protein metabolism
    "GO:0009058",  # biosynthesis
    "GO:0006810",  # transport
    "GO:0005634",  # nucleus
    "GO:0005737",  # cytoplasm
    "GO:0030529",  # ribonucleoprotein complex
)
"""The categories that the paper's text names. Later releases of GO have several of them at another level."""

FEWEST_CARRIERS = 2  # with one, no training protein could ever be right about the term


def levels(ontology: Ontology) -> Floats:
    """Each term's level by the shortest path, with a root as level 1."""
    from scipy.sparse.csgraph import dijkstra  # here, since every run imports every method

    roots = np.flatnonzero(ontology.is_root)
    return np.asarray(1 + dijkstra(ontology.parents.T, indices=roots, unweighted=True, min_only=True))


def named_nodes(ontology: Ontology) -> Ints:
    """Those of the paper's named categories that the ontology has, under any id."""
    terms = ontology.vocabulary().find(list(NAMED_NODES))
    return terms[terms >= 0]


def normal_nodes(task: Task) -> Ints:
    """The pruned ontology: the categories that the paper names, then the commonest terms at its level."""
    carriers = np.bincount(task.propagated.indices, minlength=len(task.terms))
    level = levels(task.ontology)
    is_named = np.isin(np.arange(len(task.terms)), named_nodes(task.ontology))
    nodes = []
    for aspect in task.ontology.aspects:
        pruning = PRUNING.get(aspect, PRUNING["BP"])
        in_use = (task.ontology.aspect_names == aspect) & (carriers >= FEWEST_CARRIERS)
        eligible = np.flatnonzero(in_use & (is_named | (level == pruning.level)))
        named_then_commonest = np.lexsort((-carriers[eligible], ~is_named[eligible]))
        nodes.append(eligible[named_then_commonest[: pruning.nodes]])
    return np.sort(np.concatenate(nodes))


def offered(task: Task, mode: Mode) -> csr_array:
    """What each protein offers its partners: its most specific terms, or their ancestors in the pruned ontology."""
    if mode == "aggressive":
        parent_terms = task.labels @ task.ontology.parents
        return (task.labels > task.ontology.propagate(parent_terms)).astype(np.float32)
    return only_terms(task.propagated, normal_nodes(task))


def only_terms(labels: csr_array, terms: Ints | slice) -> csr_array:
    """A proteins-by-terms matrix with every other column emptied."""
    is_kept = np.zeros(labels.shape[1], bool)
    is_kept[terms] = True
    return where(labels, is_kept[labels.indices])


def variant_distances(ontology: Ontology, true_terms: Ints) -> Floats:
    """Inherited Node Scoring: 0 for a true term or an ancestor of one, else the shortest path to a true term."""
    from scipy.sparse.csgraph import dijkstra

    distance = dijkstra(ontology.parents, directed=False, indices=true_terms, unweighted=True, min_only=True)
    distance[ontology.ancestors[true_terms].indices] = 0
    return np.asarray(distance)
