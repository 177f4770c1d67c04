"""The embeddings of a task's proteins: from a user's file, or from a language model."""

import zipfile
from pathlib import Path

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.language_model import ESM2, embed, has_all, revision_of
from cafabench.datasets.readers.vectors import read_vectors
from cafabench.datasets.task import Task
from cafabench.datasets.vocabulary import accession
from cafabench.runtime.errors import InputError


def embeddings(task: Task, rows: Ints, source: str = ESM2) -> Floats:
    """A row for each of the proteins at `rows`. `source` is a file, or a model's name or folder."""
    if _is_file(source):
        return _from_file(Path(source), [task.proteins[row] for row in rows])
    return embed(task.sequences(rows), source)


def revision(source: str) -> str:
    """What a cache key needs besides the source's name and files: a model may change on the hub."""
    return "" if not source or _is_file(source) or Path(source).is_dir() else revision_of(source)


def needed_rows(task: Task) -> Ints:
    """The training proteins and the targets."""
    return np.union1d(task.training_rows, task.target_rows)


def are_cached(task: Task) -> bool:
    return has_all(task.sequences(needed_rows(task)))


def _is_file(source: str) -> bool:
    return Path(source).is_file() or Path(source).suffix in (".npz", ".tsv", ".csv", ".gz")


def _from_file(path: Path, proteins: list[str]) -> Floats:
    if path.suffix != ".npz":
        ids, vectors = read_vectors(path)
    else:
        try:
            with np.load(path) as arrays:
                ids, vectors = arrays["ids"].astype(str).tolist(), arrays["embeddings"].astype(float)
        except (OSError, KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"Cannot read {path} ({error}). It needs the arrays `ids` (text) and `embeddings`."
            ) from None
    if vectors.ndim != 2 or len(vectors) != len(ids) or not np.isfinite(vectors).all():
        raise InputError(f"{path} needs one row of finite numbers for each id. Check the step that wrote it.")
    row = {accession(name): position for position, name in enumerate(ids)}
    if missing := [protein for protein in proteins if protein not in row]:
        raise InputError(
            f"{path} lacks {len(missing):,} proteins, such as {missing[0]}. Embed all training proteins and targets."
        )
    return vectors[[row[protein] for protein in proteins]]
