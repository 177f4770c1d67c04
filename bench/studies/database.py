"""GMUP's evidence pairs, the annotations and both modes' predictions, as an SQLite database."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, get_args

import numpy as np

from cafabench.datasets.task import Task
from cafabench.predictors.gmup.methods import candidates
from cafabench.predictors.gmup.nodes import Mode
from cafabench.runtime.errors import InputError
from cafabench.runtime.files import atomic

FORMAT = 1
_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE proteins (protein TEXT PRIMARY KEY, name TEXT, taxon INTEGER);
CREATE TABLE terms (term TEXT PRIMARY KEY, name TEXT, aspect TEXT);
CREATE TABLE ancestors (term TEXT, ancestor TEXT);  -- every term is also its own
CREATE TABLE annotations (protein TEXT, term TEXT, evidence TEXT);
CREATE TABLE pairs (protein TEXT, partner TEXT, source TEXT, kind TEXT);  -- in both directions
CREATE TABLE predictions (protein TEXT, term TEXT, mode TEXT, output REAL, precision REAL, unannotated INTEGER);
CREATE VIEW evidence_pairs AS SELECT pairs.protein, partner, term, source
    FROM pairs JOIN annotations ON annotations.protein = partner;
"""
_INDEXES = (
    "ancestors (ancestor)",
    "annotations (protein)",
    "pairs (protein)",
    "predictions (term)",
    "predictions (protein)",
)


def write_database(task: Task, path: Path) -> None:
    """`unannotated` is 1 where the protein has no training annotation in the term's aspect."""
    if path.exists():
        raise InputError(f"{path} exists already, and is never overwritten. Choose another name, or remove it.")
    predictions = {mode: task.compute(candidates, mode=mode, everyone=True) for mode in get_args(Mode)}
    ontology, rows = task.ontology, task.training_table.to_pydict()
    proteins, terms = np.array(task.proteins, object), np.array(task.terms, object)
    with atomic(path.absolute()) as draft, closing(sqlite3.connect(draft)) as database, database:

        def insert(table: str, *columns: Any) -> None:
            lists = (column.tolist() for column in np.broadcast_arrays(*map(np.asarray, columns)))
            database.executemany(
                f"INSERT INTO {table} VALUES ({','.join('?' * len(columns))})", zip(*lists, strict=True)
            )

        database.executescript(_SCHEMA)
        insert("proteins", proteins, task.protein_table["name"], task.taxa)
        insert("terms", terms, ontology.table["name"], ontology.aspect_names)
        insert("ancestors", *(terms[side] for side in ontology.ancestors.nonzero()))
        insert("annotations", proteins[rows["protein"]], terms[rows["term"]], rows["evidence"])
        for network in task.networks:
            insert("pairs", *(proteins[side] for side in network.matrix.nonzero()), network.name, network.kind)
        for mode, found in predictions.items():
            unannotated = ~task.annotated[found["protein"], ontology.aspect_of[found["term"]]]
            insert(
                "predictions",
                proteins[found["protein"]],
                terms[found["term"]],
                mode,
                found["output"],
                found["precision"],
                unannotated,
            )
        for at, columns in enumerate(_INDEXES):
            database.execute(f"CREATE INDEX index_{at} ON {columns}")
