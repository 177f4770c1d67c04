"""The groups of proteins and terms for which scores are also given apart."""

from collections.abc import Iterator

import numpy as np

from cafabench.datasets.arrays import Ints
from cafabench.datasets.audit import identity_groups, nearest_identity
from cafabench.datasets.task import Task
from cafabench.metrics.benchmark import Benchmark

SMALLEST = 10  # proteins, for a species to be shown
FREQUENCY = {"under 1%": (0, 0.01), "1-10%": (0.01, 0.1), "10% and over": (0.1, 2)}


def strata(task: Task, benchmarks: list[Benchmark], search: str | None) -> Iterator[tuple[str, str, Benchmark]]:
    """Each kind of stratum, the stratum, and its benchmark."""
    taxa: Ints = task.taxa[task.target_rows]
    groups = {
        "identity": identity_groups(nearest_identity(task, search)) if search else {},
        "species": {f"taxon {taxon}": taxa == taxon for taxon in np.unique(taxa)} if len(set(taxa)) > 1 else {},
    }
    for whole in benchmarks:
        if whole.subset == benchmarks[0].subset:
            found = [
                (kind, name, whole.among(whole.subset, mask)) for kind in groups for name, mask in groups[kind].items()
            ]
            for name, (low, high) in FREQUENCY.items():
                found.append(
                    ("term frequency", name, whole.on_terms((low <= task.frequency) & (task.frequency < high)))
                )
            yield from (stratum for stratum in found if stratum[2].size >= (SMALLEST if stratum[0] == "species" else 1))
