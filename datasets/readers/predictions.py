"""Predictions from files, tables and matrices, as integers. Rows that cannot be scored are only counted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, Ints, Mask, Triples, distinct, text_array, to_numpy
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.account import Account
from cafabench.datasets.readers.cells import TermCells
from cafabench.datasets.readers.columns import PROTEIN, SCORE
from cafabench.datasets.readers.formats import TERM_FORMATS
from cafabench.datasets.readers.layout import Schema
from cafabench.datasets.readers.matching import OUTSIDE, Matching, Proteins
from cafabench.datasets.readers.matrices import DenseScores, Matrix, as_matrix
from cafabench.datasets.readers.memory import most_in_memory
from cafabench.datasets.readers.rows import RULE_COLUMNS, TermRows, term_rows
from cafabench.datasets.readers.shapes import TermTable
from cafabench.datasets.readers.source import PredictionFiles, TableSource, name_of
from cafabench.datasets.readers.tables import NoRows, stream_table
from cafabench.datasets.readers.terms import ALMOST_NOTHING, UNKNOWN_TERM, require_terms
from cafabench.datasets.vocabulary import Vocabulary, accessions
from cafabench.runtime.errors import InputError

MAX_ROWS = 2_000_000_000
BYTES_PER_ROW = 60  # of address space, while rows are both in their blocks and grouped by protein
_NAME = "the predictions"

Predicted: TypeAlias = "TableSource | PredictionFiles | Matrix"
FindProteins: TypeAlias = Callable[[pa.Array | pa.ChunkedArray], Ints]
Reduced = TypeVar("Reduced")


@dataclass(frozen=True, eq=False)
class Reading:
    """Predictions as positions, and what became of their rows."""

    scores: list[Triples] | DenseScores  # iterating over either gives blocks, in the source's order
    account: Account
    highest: float = 0  # of the scores


@dataclass(frozen=True, eq=False)
class _Block:
    """The rows of a block that can be scored, and what is known of the others."""

    triples: Triples
    account: Account
    unknown_terms: int  # also in rows that were left out for their protein
    highest: float
    example: tuple[str, ...]  # a protein and a term as they were written, if it has rows


def match_predictions(
    source: Predicted,
    ontology: Ontology,
    proteins: Vocabulary | Proteins,
    terms: Vocabulary,
    name: str = _NAME,
    jobs: int | None = None,
    batch: bool = False,
) -> Reading:
    """One method's predictions, with positions from `proteins` and `terms`.

    Predictions that match almost nothing are refused, unless they are only one `batch` of many.
    """
    name = name_of(source, name)
    matching = Matching(proteins if isinstance(proteins, Proteins) else Proteins(proteins), name)
    dense = None
    if not isinstance(source, Matrix):
        files = _read(source, TermCells(ontology, terms), name, lambda rows: _of_rows(rows, matching.find), jobs)
        blocks = _gathered(files, source, matching, ontology)
    elif source.is_dense:
        dense, blocks = _of_dense(source.checked(name), matching, terms)
    else:
        blocks = list(_of_matrix(source.checked(name), matching.find, terms))
    if isinstance(source, PredictionFiles) and not any(block.account.rows for block in blocks):
        raise InputError(
            f"{name} gives no protein any term. Check the step that wrote it, and its options for GO terms."
        )
    if not (dense or matching.is_settled):
        blocks = _settled(blocks, matching)

    reading = _reading(blocks, ontology, name, batch)
    reading = replace(reading, scores=dense) if dense else reading
    if not batch:
        _require_proteins(reading, _example(blocks), matching)
    return reading


def read_all_predictions(
    sources: Iterable[Predicted], ontology: Ontology, jobs: int | None = None
) -> tuple[list[str], list[Reading]]:
    """Several methods' predictions without a benchmark: their proteins in order of appearance, and each one's rows."""
    positions: dict[str, int] = {}
    terms = ontology.vocabulary()

    def number(column: pa.Array | pa.ChunkedArray) -> Ints:
        names, indices = distinct(column)
        used, firsts = np.unique(indices, return_index=True)
        spelled = accessions(names).to_pylist()
        numbers = np.zeros(len(names), np.int32)
        for index in used[np.argsort(firsts)].tolist():
            numbers[index] = positions.setdefault(spelled[index], len(positions))
        return numbers[indices]

    readings = []
    for source in sources:
        name = name_of(source, _NAME)
        if matrix := source if isinstance(source, Matrix) else as_matrix(source, None, None):
            blocks = list(_of_matrix(matrix.checked(name), number, terms))
        else:
            files = _read(source, TermCells(ontology, terms), name, lambda rows: rows, jobs)
            blocks = [_of_rows(rows, number) for file in files for rows in file]
        readings.append(_reading(blocks, ontology, name))
        readings[-1].account.report(name)
    return list(positions), readings


def _read(
    source: "TableSource | PredictionFiles",
    cells: TermCells,
    name: str,
    reduce: Callable[[TermRows], Reduced],
    jobs: int | None,
) -> Iterator[Iterator[Reduced]]:
    """The blocks of each of a method's tables."""
    columns = PROTEIN, cells.column, replace(SCORE, optional=True)
    schema = Schema(name, columns, RULE_COLUMNS, TERM_FORMATS, TermTable(cells))

    def blocks(table: TableSource) -> Iterator[Reduced]:
        try:
            yield from stream_table(table, schema, lambda block, layout: reduce(term_rows(block, layout, cells)), jobs)
        except NoRows:  # a team may have nothing to say about one species
            if not (isinstance(source, PredictionFiles) and source.by_author):
                raise

    return map(blocks, source.files if isinstance(source, PredictionFiles) else [source])


def _gathered(
    files: Iterable[Iterable[_Block]], source: Predicted, matching: Matching, ontology: Ontology
) -> list[_Block]:
    """All blocks of all files. Files that were joined unasked must not be rival runs on the same proteins."""
    blocks: list[_Block] = []
    kept = 0
    most = min(MAX_ROWS, most_in_memory(BYTES_PER_ROW))
    earlier = np.zeros((len(matching.proteins), len(ontology.aspects)), bool)
    for place, file in enumerate(files):
        start = len(blocks)
        for block in file:
            blocks.append(block)
            if (kept := kept + len(block.triples[0])) > most:
                raise InputError(
                    f"{matching.name} has more than {most:,} rows to score, the limit for this much memory. "
                    "Keep each protein's best terms."
                )
        if isinstance(source, PredictionFiles) and source.by_author:
            covered = _covered(blocks[start:], ontology, matching.size)[: len(earlier)]
            if 2 * np.count_nonzero(covered & earlier) > np.count_nonzero(covered):
                raise InputError(
                    f"{source.files[place]} has the AUTHOR and MODEL of {source.files[0]}, but predicts the same "
                    "proteins again. Give each run its own MODEL, or a name of its own, as in 'FILE[name=second]'."
                )
            earlier |= covered
    return blocks


def _covered(blocks: Sequence[_Block], ontology: Ontology, proteins: int) -> Mask:
    """Proteins by aspects: which have a row."""
    covered = np.zeros((proteins, len(ontology.aspects)), bool)
    for protein, term, _ in (block.triples for block in blocks):
        covered[protein, ontology.aspect_of[term]] = True
    return covered


def _of_rows(rows: TermRows, find_proteins: FindProteins) -> _Block:
    table = rows.table
    score = to_numpy(table["score"]) if "score" in table.column_names else np.ones(len(table))
    example = (table["protein"][0].as_py(), table["term"][0].as_py()) if len(table) else ()
    block = _block(find_proteins(table["protein"]), to_numpy(table["position"]), score, example)
    return replace(block, account=block.account + Account(rows.left_out.total(), rows.left_out))


def _of_matrix(matrix: Matrix, find_proteins: FindProteins, terms: Vocabulary) -> Iterator[_Block]:
    protein_of, term_of = find_proteins(text_array(matrix.rows)), terms.find(matrix.columns)
    for row, column, score in matrix.entries():
        yield _block(protein_of[row], term_of[column], score, (*matrix.rows[:1], *matrix.columns[:1]))


def _block(protein: Ints, term: Ints, score: Floats, example: tuple[str, ...]) -> _Block:
    rows = len(score)
    outside, unknown = int(np.count_nonzero(protein < 0)), int(np.count_nonzero(term < 0))
    if outside or unknown:
        kept = (protein >= 0) & (term >= 0)
        protein, term, score = protein[kept], term[kept], score[kept]
    account = Account(rows, {OUTSIDE: outside, UNKNOWN_TERM: rows - outside - len(score)})
    return _Block((protein, term, score), account, unknown, float(score.max(initial=0)), example if rows else ())


def _of_dense(matrix: Matrix, matching: Matching, terms: Vocabulary) -> tuple[DenseScores, list[_Block]]:
    """The array as it is, and a block without rows that accounts for its entries."""
    protein_of, term_of = matching.find(matrix.rows), terms.find(matrix.columns)
    entries, unknown = matrix.entries_per_row(), matrix.entries_per_row(np.flatnonzero(term_of < 0))
    inside = protein_of >= 0
    account = Account(int(entries.sum()), {OUTSIDE: entries[~inside].sum(), UNKNOWN_TERM: unknown[inside].sum()})
    if not matching.is_settled:
        rows = np.bincount(protein_of[inside], (entries - unknown)[inside], matching.size).astype(np.int64)
        # A row of zeros under a protein's own id still speaks for it.
        rows[protein_of[inside & (protein_of < len(matching.proteins))]] += 1
        final, settled = matching.settle(rows)
        protein_of = np.append(final, np.int32(-1))[protein_of]
        account += settled
    nothing = np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0)
    example = (*matrix.rows[:1], *matrix.columns[:1])
    summary = _Block(nothing, account, int(unknown.sum()), float(matrix.values.max(initial=0)), example)
    return DenseScores(matrix.values, protein_of, term_of), [summary]


def _settled(blocks: list[_Block], matching: Matching) -> list[_Block]:
    """The blocks with their provisional proteins matched or left out. The list is changed in place, to spare memory."""
    rows = np.zeros(matching.size, np.int64)
    for block in blocks:
        rows += np.bincount(block.triples[0], minlength=matching.size)
    final, account = matching.settle(rows)
    for index, block in enumerate(blocks):
        protein, term, score = block.triples
        kept = (protein := final[protein]) >= 0
        blocks[index] = replace(block, triples=(protein[kept], term[kept], score[kept]))
    blocks[0] = replace(blocks[0], account=blocks[0].account + account)
    return blocks


def _example(blocks: Sequence[_Block]) -> tuple[str, ...]:
    return next((block.example for block in blocks if block.example), ("nothing", "nothing"))


def _reading(blocks: Sequence[_Block], ontology: Ontology, name: str, batch: bool = False) -> Reading:
    account = sum((block.account for block in blocks), Account())
    if not batch:
        require_terms(name, account.rows, sum(block.unknown_terms for block in blocks), _example(blocks)[1], ontology)
    return Reading([block.triples for block in blocks], account, max((block.highest for block in blocks), default=0))


def _require_proteins(reading: Reading, example: tuple[str, ...], matching: Matching) -> None:
    """Refuse predictions of which almost none are for the benchmark, and those for almost none of it."""
    if reading.account.left_out.get(OUTSIDE, 0) <= (1 - ALMOST_NOTHING) * reading.account.rows:
        return
    proteins = matching.proteins
    reached = np.zeros(len(proteins), bool)
    for protein, _, _ in reading.scores:
        reached[protein] = True
    if reached.mean() < ALMOST_NOTHING:
        theirs = f"{proteins.ids.names[0]}{', a CAFA target id' if proteins.are_cafa_targets else ''}"
        raise InputError(
            f"Almost no protein of {matching.name} is in the benchmark: it has {example[0]}, the benchmark has "
            f"{theirs}. Was it made for another split? If only the ids differ, give an id map."
        )
