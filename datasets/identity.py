"""How similar each target is to the nearest training protein."""

import numpy as np

from cafabench.datasets.arrays import Floats, Mask
from cafabench.datasets.split import Split
from cafabench.datasets.task import Task

IDENTITY = {"under 30%": (0, 0.3), "30-50%": (0.3, 0.5), "50-80%": (0.5, 0.8), "80% and over": (0.8, 2)}


def nearest_identity(task: Task, search: str) -> Floats:
    """Each target's identity to the training protein, other than itself, with the highest bit score. NaN for none."""
    hits = task.hits(search)
    hits = hits.where(hits.protein != task.target_rows[hits.query])
    order = np.lexsort((hits.identity, hits.bitscore))
    identity = np.full(len(task.target_rows), np.nan)
    identity[hits.query[order]] = hits.identity[order]  # the last one written is the best
    return identity


def identity_groups(identity: Floats) -> dict[str, Mask]:
    return {"no hit": np.isnan(identity)} | {
        name: (low <= identity) & (identity < high) for name, (low, high) in IDENTITY.items()
    }


def frozen_search(split: Split) -> str | None:
    """The frozen search that measures identity best."""
    return next(
        (name for name in ("blastp", "diamond", "pyhmmer", "psiblast") if name in split.manifest["searches"]), None
    )
