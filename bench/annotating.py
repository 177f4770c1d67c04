"""Annotating new sequences, and explaining a score."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.catalog import load_split
from cafabench.datasets.errors import InputError, MethodFailed, log
from cafabench.datasets.readers.fasta import read_fasta
from cafabench.datasets.readers.text import FilePath
from cafabench.datasets.search.programs import PROGRAMS
from cafabench.datasets.task import Task
from cafabench.datasets.vocabulary import accession
from cafabench.metrics.propagation import propagate, without_implied
from cafabench.predictors.output import as_scores
from cafabench.predictors.registry import describe
from cafabench.runner.entrants import Entrant, entrants

BATCH = 5000  # sequences at a time, which bounds memory
_CHUNK = 250


def _method(spec: Any, new_sequences: bool) -> Entrant:
    """For new sequences, a method that searches uses the fastest program there is, unless told which."""
    found = entrants([spec])
    if len(found) != 1 or not found[0].method:
        raise InputError(f"{spec} must stand for one method, such as smiss or stack.")
    if new_sequences and found[0].search and "search" not in found[0].chosen:
        fastest = next(name for name in ("diamond", "blastp", "pyhmmer") if PROGRAMS[name].installed)
        return replace(found[0], chosen=found[0].chosen | {"search": fastest})
    return found[0]


def _scores(entrant: Entrant, task: Task) -> Any:
    assert entrant.method
    try:
        return as_scores(task, entrant.method.function(task, **entrant.chosen))
    except (InputError, OSError):
        raise
    except Exception as error:
        raise MethodFailed({entrant.label: describe(error)}) from error


def _in_species(proteins: pa.Table, taxon: int | None) -> pa.Table:
    return proteins if taxon is None else proteins.set_column(2, "taxon", pa.array([taxon] * len(proteins), pa.int32()))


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
    proteins, entrant = _in_species(read_fasta(fasta), taxon), _method(method, True)
    base = load_split(split).task(seed=seed)
    ontology, frames = base.ontology, []
    for start in range(0, len(proteins), BATCH):
        scores = _scores(entrant, base.for_sequences(proteins.slice(start, BATCH)))
        for first in range(0, scores.shape[0], _CHUNK):
            found = propagate(ontology, scores[first : first + _CHUNK])
            found = (found if ancestors else without_implied(ontology, found)).tocoo()
            rows = pd.DataFrame({"row": start + first + found.row, "at": found.col, "score": found.data})
            rows = rows.assign(part=ontology.aspect_of[found.col])[
                (found.data >= min_score) & ~ontology.is_root[found.col]
            ]
            rows = rows.iloc[np.lexsort((base.frequency[rows["at"]], -rows["score"], rows["part"], rows["row"]))]
            frames.append(rows.groupby(["row", "part"]).head(top))
    rows = pd.concat(frames)
    if silent := len(proteins) - rows["row"].nunique():
        log.warning("%s predicts nothing for %d of %d sequences.", entrant.label, silent, len(proteins))
    table = pa.table(
        {
            "protein": proteins["protein"].take(rows["row"].to_numpy()),
            "aspect": pa.array(list(ontology.aspects)).take(rows["part"].to_numpy()),
            **{name: ontology.table[name].take(rows["at"].to_numpy()) for name in ("term", "name")},
            "score": rows["score"].to_numpy(),
        }
    )
    return table.to_pandas().assign(method=entrant.label, search=entrant.search or "none")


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
    proteins = task.protein_table if fasta is None else _in_species(read_fasta(fasta), taxon)
    if not len(one := proteins.filter(pc.field("protein") == protein)):
        raise InputError(f"{protein} is not in {fasta or frozen.name}. Give its sequence with --fasta.")
    task = task.for_sequences(one)
    entrant = _method(method, new_sequences=task.target_rows[0] not in task.origin.target_rows)
    if not entrant.method or not entrant.method.explain:
        raise InputError(f"{entrant.label} does not explain its scores. A plug-in can, with @predictor(explain=...).")
    evidence = entrant.method.explain(task, column, **entrant.parameters)
    table = pd.DataFrame(evidence, columns=["evidence", "source", "detail", "value"])
    table = table.sort_values("value", key=abs, ascending=False, kind="stable", ignore_index=True)
    about = {
        "protein": protein,
        "term": task.terms[column],
        "name": task.ontology.names[column],
        "method": entrant.label,
    }
    table.attrs = about | {
        "score": float(propagate(task.ontology, _scores(entrant, task))[0, column]),
        "search": entrant.search or "none",
    }
    return table
