"""Annotating new sequences."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cafabench.datasets.catalog import load_split
from cafabench.datasets.readers.fasta import read_fasta
from cafabench.datasets.readers.text import FilePath
from cafabench.metrics.propagation import propagate, without_implied
from cafabench.runner.direct import one_method, scores_of
from cafabench.runtime.errors import log

BATCH = 5000  # sequences at a time, which bounds memory
_CHUNK = 250


def predict(
    fasta: FilePath,
    method: Any = "stack",
    *,
    split: Any = "human",
    top: int = 500,
    min_score: float = 0.01,
    ancestors: bool = False,
    taxon: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """GO terms for each sequence, learned from a split's training data: at most `top` for each protein and aspect.

    A term whose score a descendant implies is listed only with `ancestors`. Of equal scores, the rarer term is first.
    """
    proteins, chosen = read_fasta(fasta, taxon), one_method(method, True)
    task = load_split(split).task(seed=seed).for_sequences(proteins)
    ontology, targets, frames = task.ontology, task.target_rows, []
    for start in range(0, len(proteins), BATCH):
        task = task.with_targets(targets[start : start + BATCH])
        scores = scores_of(chosen, task)
        for first in range(0, scores.shape[0], _CHUNK):
            found = propagate(ontology, scores[first : first + _CHUNK])
            found = (found if ancestors else without_implied(ontology, found)).tocoo()
            rows = pd.DataFrame({"row": start + first + found.row, "at": found.col, "score": found.data})
            rows = rows.assign(part=ontology.aspect_of[found.col])[
                (found.data >= min_score) & ~ontology.is_root[found.col]
            ]
            rows = rows.iloc[np.lexsort((task.frequency[rows["at"]], -rows["score"], rows["part"], rows["row"]))]
            frames.append(rows.groupby(["row", "part"]).head(top))
    rows = pd.concat(frames)
    if silent := len(proteins) - rows["row"].nunique():
        log.warning("%s predicts nothing for %d of %d sequences.", chosen.label, silent, len(proteins))
    table = pa.table(
        {
            "protein": proteins["protein"].take(rows["row"].to_numpy()),
            "aspect": pa.array(list(ontology.aspects)).take(rows["part"].to_numpy()),
            **{name: ontology.table[name].take(rows["at"].to_numpy()) for name in ("term", "name")},
            "score": rows["score"].to_numpy(),
        }
    )
    return table.to_pandas().assign(method=chosen.label, search=chosen.search or "none")
