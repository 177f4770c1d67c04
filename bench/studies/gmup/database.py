"""GMUP's evidence pairs, the annotations and both modes' predictions, as an SQLite database."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cafabench.datasets.task import Task
from cafabench.predictors.gmup.candidates import Candidates, candidates
from cafabench.predictors.gmup.nodes import MODES
from cafabench.runtime.errors import InputError
from cafabench.runtime.files import atomic

FORMAT = 2
_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE proteins (protein TEXT PRIMARY KEY, name TEXT, taxon INTEGER);
CREATE TABLE terms (term TEXT PRIMARY KEY, name TEXT, aspect TEXT);
CREATE TABLE ancestors (term TEXT, ancestor TEXT);  -- every term is also its own
CREATE TABLE annotations (protein TEXT, term TEXT, evidence TEXT);
CREATE TABLE pairs (protein TEXT, partner TEXT, source TEXT, kind TEXT);  -- in both directions
CREATE TABLE predictions (
    protein TEXT, term TEXT, mode TEXT, output REAL, precision REAL, unannotated INTEGER, cumulative_precision REAL
);
CREATE VIEW evidence_pairs AS SELECT pairs.protein, partner, term, source
    FROM pairs JOIN annotations ON annotations.protein = partner;
"""
_INDEXES = (
    ("ancestors", "ancestor"),
    ("annotations", "protein"),
    ("pairs", "protein"),
    ("predictions", "term"),
    ("predictions", "protein"),
)
# A temporary view hides the table of the same name, and leaves the file as it is.
_FORMAT_1_AS_2 = """
CREATE TEMP VIEW predictions AS
    SELECT protein, term, mode, output, NULL AS precision, unannotated, precision AS cumulative_precision
    FROM main.predictions
"""


def all_predictions(task: Task) -> Iterator[pd.DataFrame]:
    """For each mode, every protein's candidates: the columns of `Candidates`, `mode` and `unannotated`.

    `unannotated` says that the protein has no training annotation in the term's aspect.
    """
    for mode in MODES:
        rows = Candidates(*task.compute(candidates, mode=mode, everyone=True))
        unannotated = ~task.annotated[rows.protein, task.ontology.aspect_of[rows.term]]
        yield pd.DataFrame(rows._asdict()).assign(mode=mode, unannotated=unannotated)


def write_database(task: Task, path: Path) -> None:
    """Write a new database. An existing file is never replaced."""
    if path.exists():
        raise InputError(f"{path} exists already, and is never overwritten. Choose another name, or remove it.")
    ontology, annotations = task.ontology, task.training_table
    proteins, terms = np.array(task.proteins, object), np.array(task.terms, object)
    with atomic(path.absolute()) as draft, closing(sqlite3.connect(draft)) as database, database:

        def insert(table: str, *columns: ArrayLike) -> None:
            """A single value stands for a whole column."""
            values = (column.tolist() for column in np.broadcast_arrays(*map(np.asarray, columns)))
            marks = ", ".join("?" for _ in columns)
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", zip(*values, strict=True))

        database.executescript(_SCHEMA)
        for rows in all_predictions(task):
            rest = (rows[name] for name in ("mode", "output", "precision", "unannotated", "cumulative_precision"))
            insert("predictions", proteins[rows["protein"]], terms[rows["term"]], *rest)
        insert("proteins", proteins, task.protein_table["name"], task.taxa)
        insert("terms", terms, ontology.table["name"], ontology.aspect_names)
        insert("ancestors", *(terms[side] for side in ontology.ancestors.nonzero()))
        insert("annotations", proteins[annotations["protein"]], terms[annotations["term"]], annotations["evidence"])
        for network in task.networks:
            insert("pairs", *(proteins[side] for side in network.matrix.nonzero()), network.name, network.kind)
        for table, column in _INDEXES:
            database.execute(f"CREATE INDEX {table}_by_{column} ON {table} ({column})")


def open_gmup_database(path: str | Path) -> sqlite3.Connection:
    """Open a database that `bench study database` wrote, read-only and with today's columns.

    Format 1 held only the cumulative precision, in the column `precision`. Here it appears as `cumulative_precision`,
    and `precision` is NULL.

    Args:
        path: The SQLite file. It is not changed.

    Returns:
        A connection, for the caller to close.

    Raises:
        InputError: The file is missing, is no such database, or comes from a newer release.

    Examples:
        >>> open_gmup_database("absent.sqlite")
        Traceback (most recent call last):
        cafabench.runtime.errors.InputError: absent.sqlite cannot be read as a GMUP database: ...
    """
    remedy = "`bench study database` writes one."
    try:
        database = sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=ro", uri=True)
        (version,) = database.execute("PRAGMA user_version").fetchone()
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be read as a GMUP database: {error}. {remedy}") from None
    if not 1 <= version <= FORMAT:
        database.close()
        remedy = "Upgrade cafabench to read it." if version > FORMAT else remedy
        raise InputError(f"{path} has format {version}, and a GMUP database has 1 to {FORMAT}. {remedy}")
    if version == 1:
        database.execute(_FORMAT_1_AS_2)
    return database
