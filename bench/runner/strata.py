"""The groups of proteins and terms for which scores are also given apart."""

from collections.abc import Iterator

import numpy as np

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.task import Task
from cafabench.metrics.benchmark import Benchmark

SMALLEST = 10  # proteins
IDENTITY = {"under 30%": (0, 0.3), "30-50%": (0.3, 0.5), "50-80%": (0.5, 0.8), "80% and over": (0.8, 2)}
FREQUENCY = {"under 1%": (0, 0.01), "1-10%": (0.01, 0.1), "10% and over": (0.1, 2)}


def nearest_identity(task: Task, search: str) -> Floats:
    """Each target's identity to the training protein, other than itself, with the highest bit score. NaN for none."""
    hits = task.hits(search)
    hits = hits.where(hits.protein != task.target_rows[hits.query])
    order = np.lexsort((hits.identity, hits.bitscore))
    identity = np.full(len(task.target_rows), np.nan)
    identity[hits.query[order]] = hits.identity[order]  # the last one written is the best
    return identity


def identity_groups(identity: Floats) -> dict[str, Mask]:
    return {"no hit": np.isnan(identity)} | {name: (low <= identity) & (identity < high) for name, (low, high) in IDENTITY.items()}


def strata(task: Task, benchmarks: list[Benchmark], search: str | None) -> Iterator[tuple[str, str, Benchmark]]:
    """Each kind of stratum, the stratum, and its benchmark."""
    taxa: Ints = task.taxa[task.target_rows]
    groups = {
        "identity": identity_groups(nearest_identity(task, search)) if search else {},
        "species": {f"taxon {taxon}": taxa == taxon for taxon in np.unique(taxa)} if len(set(taxa)) > 1 else {},
    }
    for whole in benchmarks:
        if whole.subset == benchmarks[0].subset:
            found = [(kind, name, whole.among(whole.subset, mask)) for kind in groups for name, mask in groups[kind].items()]
            for name, (low, high) in FREQUENCY.items():
                found.append(("term frequency", name, whole.on_terms((low <= task.frequency) & (task.frequency < high))))
            yield from (stratum for stratum in found if stratum[2].size >= SMALLEST)
