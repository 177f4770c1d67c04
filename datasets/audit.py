"""How close a split's targets are to its training data: the places where an answer could leak."""

from typing import Any

import numpy as np

from cafabench.datasets.arrays import Floats, Mask
from cafabench.datasets.dates import is_later
from cafabench.datasets.split import SUBSETS, Split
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


def audit(split: Split, search: str | None = None) -> dict[str, Any]:
    """Sizes and leaks, of the first fold."""
    task, manifest = split.task(), split.manifest
    truth = split.table("truth").to_pandas()
    truth = truth[truth["protein"].isin(task.target_rows)].assign(
        aspect=lambda rows: task.ontology.aspect_of[rows["term"]]
    )
    annotated = truth[task.annotated[truth["protein"], truth["aspect"]]]
    sizes = truth.groupby(["subset", "aspect"])["protein"].nunique()

    owners: dict[str, set[int]] = {}
    for row, sequence in zip(task.training_rows, task.sequences(task.training_rows), strict=True):
        owners.setdefault(sequence, set()).add(row)
    twins = sum(
        bool(owners.get(sequence, set()) - {row})
        for row, sequence in zip(task.target_rows, task.sequences(), strict=True)
    )

    search, t0 = search or frozen_search(split), manifest["t0"]
    groups = identity_groups(nearest_identity(task, search)) if search else {}
    late = [one for one in manifest["evidence"] if t0 and (not one["date"] or is_later(one["date"], t0))]
    return {
        "training_proteins": len(task.training_rows),
        "training_annotations": task.labels.nnz,
        "targets": len(task.target_rows),
        "sizes": {
            SUBSETS[subset]: {
                aspect: int(sizes.get((subset, at), 0)) for at, aspect in enumerate(task.ontology.aspects)
            }
            for subset in np.unique(truth["subset"])
        },
        "targets_annotated_in_training": int(task.annotated[task.target_rows].any(axis=1).sum()),
        "targets_annotated_in_a_scored_aspect": annotated["protein"].nunique(),
        "targets_identical_to_another_training_protein": twins,
        "identity_search": search,
        "identity_to_nearest_training_protein": {name: int(mask.sum()) for name, mask in groups.items()},
        "later_or_undated_inputs": {one["name"]: one["admitted"] for one in late} | manifest.get("admitted", {}),
    }
