"""Explaining one score."""

from __future__ import annotations

from typing import Any

import pandas as pd
import pyarrow.compute as pc

from cafabench.datasets.catalog import load_split
from cafabench.datasets.readers.fasta import read_fasta
from cafabench.datasets.readers.text import FilePath
from cafabench.datasets.vocabulary import accession
from cafabench.metrics.propagation import propagate
from cafabench.runner.direct import one_method, scores_of
from cafabench.runtime.errors import InputError


def explain(
    protein: str,
    term: str,
    method: Any = "stack",
    *,
    split: Any = "human",
    fasta: FilePath | None = None,
    taxon: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The evidence behind one score, strongest first. The protein is in `fasta`, or else in the split.

    The score itself, and the search used, are in the table's `attrs`.
    """
    frozen, protein = load_split(split), accession(protein)
    task = frozen.task(seed=seed)
    if (column := int(task.ontology.vocabulary().find([term])[0])) < 0:
        raise InputError(f"{term} is not in the ontology of {frozen.name}, which has terms such as {task.terms[0]}.")
    proteins = task.protein_table if fasta is None else read_fasta(fasta, taxon)
    if not len(one := proteins.filter(pc.field("protein") == protein)):
        raise InputError(f"{protein} is not in {fasta or frozen.name}. Give its sequence with --fasta.")
    task = task.for_sequences(one)
    chosen = one_method(method, new_sequences=task.target_rows[0] not in task.origin.target_rows)
    if not chosen.predictor or not chosen.predictor.explain:
        raise InputError(f"{chosen.label} does not explain its scores. A plug-in can, with @predictor(explain=...).")
    evidence = chosen.predictor.explain(task, column, **chosen.parameters)
    table = pd.DataFrame(evidence, columns=["evidence", "source", "detail", "value"])
    table = table.sort_values("value", key=abs, ascending=False, kind="stable", ignore_index=True)
    about = {
        "protein": protein,
        "term": task.terms[column],
        "name": task.ontology.names[column],
        "method": chosen.label,
    }
    table.attrs = about | {
        "score": float(propagate(task.ontology, scores_of(chosen, task))[0, column]),
        "search": chosen.search or "none",
    }
    return table
