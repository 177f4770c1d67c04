"""What a protein's place in the taxonomy says, before any evidence about the protein itself."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.task import Task
from cafabench.datasets.taxonomy import ROOT, lineage

CLOSE, BROAD = 50, 2000  # the least numbers of training proteins in a target's two clades
SMOOTHING = 20  # a clade's frequencies start from this many proteins' worth of the next wider one's
LARGE = 0.005  # a clade with this share of the training proteins is an input to the regressions


def _clades_of(taxon: int) -> tuple[int, ...]:
    """From the narrowest. A taxon that our taxonomy lacks is still its own clade, and 0 is none."""
    return lineage(taxon) or ((taxon, ROOT) if taxon else (ROOT,))


def _sizes(task: Task) -> Counter[int]:
    """The number of training proteins in each clade."""
    sizes: Counter[int] = Counter()
    for taxon, count in Counter(task.taxa[task.training_rows].tolist()).items():
        for clade in _clades_of(taxon):
            sizes[clade] += count
    return sizes


def membership(taxa: Ints, clades: Ints) -> Floats:
    """Taxa by clades: 1 where the taxon lies in the clade."""
    distinct, position = np.unique(taxa, return_inverse=True)
    wanted = clades.tolist()
    lineages = (set(_clades_of(taxon)) for taxon in distinct.tolist())
    return np.array([[clade in above for clade in wanted] for above in lineages], np.float32)[position]


def large_clades(task: Task) -> Ints:
    """The clades with many training proteins. Of nested ones with nearly the same proteins, the narrowest."""
    sizes, large = _sizes(task), set()
    for taxon in np.unique(task.taxa[task.training_rows]).tolist():
        least = LARGE * len(task.training_rows)
        for clade in _clades_of(taxon):
            if sizes[clade] >= least:
                large.add(clade)
                least = 1.25 * sizes[clade]
    return np.array(sorted(large))


@dataclass(frozen=True)
class Frequencies:
    """How common each term is around each target. Targets with the same clades share a group."""

    overall: Floats  # for each term
    broad: Floats  # groups by terms; near 0 for a term that the clade cannot have
    close: Floats  # groups by terms
    group: Ints  # for each target


def frequencies(task: Task, carried: csr_array, taxa: Ints) -> Frequencies:
    """For targets of these `taxa`. `carried` is the propagated training annotations."""
    sizes = _sizes(task)

    def narrowest(taxon: int, least: int) -> int:
        return next((clade for clade in _clades_of(taxon) if sizes[clade] >= least), ROOT)

    pairs = [(narrowest(taxon, BROAD), narrowest(taxon, CLOSE)) for taxon in taxa.tolist()]
    groups, group = np.unique(pairs, axis=0, return_inverse=True)
    clades = np.union1d(groups, ROOT)
    members = csr_array(membership(task.taxa, clades).T)
    carriers = (members @ carried).toarray()
    annotated = (members @ task.annotated)[:, task.ontology.aspect_of]

    def smoothed(clade: Ints | int, wider: Floats | float) -> Floats:
        row = np.searchsorted(clades, clade)
        return np.asarray((carriers[row] + SMOOTHING * wider) / (annotated[row] + SMOOTHING))

    overall = smoothed(ROOT, 0.0)
    broad = smoothed(groups[:, 0], overall)
    return Frequencies(overall, broad, smoothed(groups[:, 1], broad), group.ravel())
