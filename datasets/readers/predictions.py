"""Predictions from files, tables and matrices, as integers. Rows that cannot be scored are only counted."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, Ints, Triples, to_numpy
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.account import Account
from cafabench.datasets.readers.columns import PROTEIN, SCORE, term_column
from cafabench.datasets.readers.matrices import DenseScores, Matrix, as_matrix
from cafabench.datasets.readers.tables import is_path, stream_table
from cafabench.datasets.readers.terms import ALMOST_NOTHING, account_for_terms
from cafabench.datasets.vocabulary import Vocabulary
from cafabench.runtime.errors import InputError, log

MAX_ROWS = 2_000_000_000


__all__ = ["Reading", "as_matrix", "match_predictions", "read_predictions"]


@dataclass(frozen=True, eq=False)
class Reading:
    """Predictions as positions, and what became of their rows."""

    scores: list[Triples] | DenseScores  # iterating over either gives blocks, in the source's order
    account: Account


def read_predictions(
    source: Any, ontology: Ontology, proteins: Vocabulary, terms: Vocabulary, name: str = "the predictions"
) -> list[Triples]:
    return list(match_predictions(source, ontology, proteins, terms, name).scores)


def match_predictions(
    source: Any,
    ontology: Ontology,
    proteins: Vocabulary,
    terms: Vocabulary,
    name: str = "the predictions",
    jobs: int | None = None,
) -> Reading:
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
    left_out = {"protein outside the benchmark": outside, "unknown term": total["rows"] - total["kept"] - outside}
    return Reading(blocks, Account(total["rows"], left_out))


def _reached(blocks: list[Triples], proteins: int) -> float:
    """The share of the benchmark's proteins that have a row."""
    seen = np.zeros(proteins, bool)
    for protein, _, _ in blocks:
        seen[protein] = True
    return float(seen.mean())
