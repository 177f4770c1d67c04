"""Predictions from files, tables and matrices, as integers. Rows that cannot be scored are only counted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, Ints, Triples, to_numpy
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.columns import PROTEIN, SCORE, term_column
from cafabench.datasets.readers.tables import is_path, stream_table
from cafabench.datasets.readers.terms import ALMOST_NOTHING, account_for_terms
from cafabench.datasets.vocabulary import Vocabulary
from cafabench.runtime.errors import InputError, log

MAX_ROWS = 2_000_000_000


@dataclass(frozen=True)
class Matrix:
    """A sparse or dense proteins-by-terms array, with the ids of its rows and columns."""

    values: Any
    rows: list[str]
    columns: list[str]

    def blocks(self, name: str) -> Iterator[Triples]:
        """The entries that are not zero."""
        values = self.values.tocsr() if hasattr(self.values, "tocsr") else np.asarray(self.values)
        if values.shape != (len(self.rows), len(self.columns)) or values.dtype.kind not in "biuf":
            wanted = f"{len(self.rows)} proteins by {len(self.columns)} terms"
            raise InputError(f"{name} has shape {values.shape} and type {values.dtype}. It needs numbers for {wanted}.")
        if isinstance(values, np.ndarray):
            step = max(1, (1 << 22) // max(1, values.shape[1]))
            for start in range(0, len(values), step):
                row, column = np.nonzero(block := values[start : start + step])
                yield self._checked(name, row + start, column, block[row, column])
        else:
            row = np.repeat(np.arange(values.shape[0], dtype=np.int32), np.diff(values.indptr))
            kept = slice(None) if values.data.all() else values.data != 0
            yield self._checked(name, row[kept], values.indices[kept], values.data[kept])

    def _checked(self, name: str, row: Ints, column: Ints, score: Floats) -> Triples:
        if SCORE.excludes(score):
            at = np.argmin((score >= 0) & (score <= 1))
            pair = f"{self.rows[row[at]]} and {self.columns[column[at]]}"
            raise InputError(f"{name}: the score {score[at]} of {pair} is not between 0 and 1. Rescale or correct it.")
        return row, column, score


def as_matrix(source: Any, rows: Sequence[str] | None, columns: Sequence[str] | None) -> Matrix | None:
    """`source` as a matrix if it is one. So is a DataFrame of numbers with a column for each term."""
    if hasattr(source, "iloc"):
        wide = len(source.columns) and all(kind.kind in "biuf" for kind in source.dtypes)
        if not wide or any(column.headed(list(source.columns)) is not None for column in (PROTEIN, SCORE)):
            return None
        source, rows, columns = source.to_numpy(float), source.index, source.columns
    elif hasattr(source, "columns") or not (hasattr(source, "tocsr") or hasattr(source, "__array__")):
        return None
    if rows is None or columns is None:
        raise InputError("Say what a matrix holds, with rows= (protein ids) and columns= (term ids).")
    return Matrix(source, list(map(str, rows)), list(map(str, columns)))


def read_predictions(
    source: Any,
    ontology: Ontology,
    proteins: Vocabulary,
    terms: Vocabulary,
    name: str = "the predictions",
    jobs: int | None = None,
) -> list[Triples]:
    """Blocks of predictions in their source's order, with positions from `proteins` and `terms`."""
    name = str(source) if is_path(source) else name
    example: list[str] = []

    def keep(protein: Ints, term: Ints, score: Floats) -> tuple[Triples, Counter[str]]:
        counts = Counter(rows=len(score), proteins=int((protein < 0).sum()), terms=int((term < 0).sum()))
        if counts["proteins"] or counts["terms"]:
            known = (protein >= 0) & (term >= 0)
            protein, term, score = protein[known], term[known], score[known]
        return (protein, term, score), counts

    def match(block: pa.Table) -> tuple[Triples, Counter[str]]:
        if not example and len(block):
            example.extend(block[column][0].as_py() for column in ("protein", "term"))
        return keep(proteins.find(block["protein"]), terms.find(block["term"]), to_numpy(block["score"]))

    parts: Iterator[tuple[Triples, Counter[str]]]
    if isinstance(source, Matrix):
        rows, columns = source.rows, source.columns
        example, protein_of, term_of = rows[:1] + columns[:1], proteins.find(rows), terms.find(columns)
        parts = (keep(protein_of[row], term_of[column], score) for row, column, score in source.blocks(name))
    else:
        parts = stream_table(source, [PROTEIN, term_column(ontology), SCORE], match, name, jobs)

    blocks, total = [], Counter[str]()
    for block, counts in parts:
        blocks.append(block)
        total.update(counts, kept=len(block[0]))
        if total["kept"] > MAX_ROWS:
            raise InputError(f"{name} has more than {MAX_ROWS:,} rows to score. Keep each protein's best terms.")

    if (
        total["proteins"] > (1 - ALMOST_NOTHING) * total["rows"]
        and _reached(blocks, len(proteins.names)) < ALMOST_NOTHING
    ):
        sides = f"it has {example[0]}, the benchmark has {proteins.names[0]}"
        raise InputError(f"Almost no protein of {name} is in the benchmark: {sides}. Was it made for another split?")
    account_for_terms(name, total["rows"], total["terms"], example and example[-1], ontology)
    if outside := total["proteins"]:
        log.info(
            "%s: left out %s of %s rows, for proteins outside the benchmark.",
            name,
            f"{outside:,}",
            f"{total['rows']:,}",
        )
    return blocks


def _reached(blocks: list[Triples], proteins: int) -> float:
    """The share of the benchmark's proteins that have a row."""
    seen = np.zeros(proteins, bool)
    for protein, _, _ in blocks:
        seen[protein] = True
    return float(seen.mean())
