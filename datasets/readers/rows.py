"""The rules for rows of proteins and terms. They hold alike for text, Parquet and tables in memory."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import Ints, Mask, coded, contiguous, distinct, text_array, to_arrow, to_numpy
from cafabench.datasets.readers.cells import TermCells
from cafabench.datasets.readers.columns import Column
from cafabench.datasets.readers.layout import Layout, RowError

NEGATION = r"(?:^|\|)NOT(?:$|[|\s]+[a-z_]+$|_[a-z])"
"""Matches a qualifier that negates, and nothing else, whatever column it is in."""

QUALIFIER = Column("qualifier", "qualifiers negation negated not", "relation", optional=True, blank=True, repeats=True)
CONTEXT = (
    # GO's own columns for related terms, which are therefore not a row's terms.
    Column("partners", "with withfrom withorfrom", optional=True, blank=True),
    Column("extension", "annotationextension annotationextensions", optional=True, blank=True),
)
RULE_COLUMNS = (
    QUALIFIER,
    Column("db", optional=True, blank=True, repeats=True),
    Column("object_type", "dbobjecttype geneproducttype", optional=True, blank=True, repeats=True),
    Column("frequency", optional=True, blank=True, repeats=True),
    *CONTEXT,
)

_NO_PROTEIN = "complex or RNA"
_LEFT_OUT = (
    # The reason, and the column whose text shows it.
    ("NOT qualifier", "qualifier", r"(?i)(^|[\s|,;])NOT($|[\s|,;_])|^(true|yes|1)$"),
    (_NO_PROTEIN, "object_type", r"(?i:complex|ribozyme)|(^|[^m]|tm)RNA"),
    ("never observed", "frequency", r"^(0/\d+|HP:0040285)$"),
)
_LEFT_OUT_OF_DATABASES = (
    (_NO_PROTEIN, "db", r"^(ComplexPortal|RNAcentral)$"),
    (_NO_PROTEIN, "protein", r"^(ComplexPortal|RNAcentral):"),
    ("no id", "protein", r"^$"),
)
_ISOFORM = r"^((?:UniProtKB:)?[A-Z][0-9][A-Z0-9]{3}[0-9](?:[A-Z][A-Z0-9]{2}[0-9])?)(?:-\d+|[:-](?:PRO|VAR)_\d+)+$"


@dataclass(frozen=True, eq=False)
class TermRows:
    """Rows with one protein and one term each, the term's `position` or -1, and the block's other columns."""

    table: pa.Table
    left_out: Counter[str]


def term_rows(block: pa.Table, layout: Layout, cells: TermCells, annotations: bool = False) -> TermRows:
    """The pairs that a block asserts. In `annotations`, a score must be a label of 0 or 1."""
    for role, (pattern, template) in layout.format.rewrite.items() if layout.format else ():
        block = _with(block, role, _rewritten(block[role], pattern, template))
    is_wide = "term" not in block.column_names
    pairs, source_row = _unfolded_wide(block, layout, cells) if is_wide else _unfolded(block, cells)
    left_out: Counter[str] = Counter()
    if source_row is not None and not (is_wide or layout.lists):
        left_out["no term"] = len(block) - len(np.unique(source_row))

    reasons = _false_labels(pairs, source_row, layout) if annotations else []
    from_database = bool(layout.format and layout.format.database)
    for reason, role, pattern in (*_LEFT_OUT, *_LEFT_OUT_OF_DATABASES) if from_database else _LEFT_OUT:
        if role in pairs.column_names:
            reasons.append((reason, matches(pairs[role], pattern)))

    pairs = without(pairs, reasons, left_out)
    if from_database:
        names, indices = distinct(pairs["protein"])
        pairs = _with(pairs, "protein", coded(pc.replace_substring_regex(names, _ISOFORM, r"\1"), indices))
    return TermRows(pairs, +left_out)


def without(table: pa.Table, reasons: Iterable[tuple[str, Mask]], left_out: Counter[str]) -> pa.Table:
    """The rows to which no reason applies. The others are added to `left_out`, each under its first reason."""
    kept = np.ones(len(table), bool)
    for reason, applies in reasons:
        left_out[reason] += int(np.count_nonzero(kept & applies))
        kept &= ~applies
    return table if kept.all() else table.filter(to_arrow(kept))


def _false_labels(pairs: pa.Table, source_row: Ints | None, layout: Layout) -> list[tuple[str, Mask]]:
    reasons = []
    for role in ("label", "score"):
        if role in pairs.column_names:
            values = to_numpy(pairs[role])
            if (scored := ~np.isin(values, (-1, 0, 1))).any():
                row = int(scored.argmax() if source_row is None else source_row[scored.argmax()])
                remedy = "leave the scores out" if layout.top.path is None else f"add [{role}=none] to its name"
                cause = "this row has a score, so these look like predictions. Check the order of the files, or"
                raise RowError(row, f"{cause} {remedy}.")
            reasons.append(("labelled false", values != 1))
    return reasons


def matches(column: pa.Array | pa.ChunkedArray, pattern: str) -> Mask:
    texts, indices = distinct(column)
    return to_numpy(pc.match_substring_regex(texts, pattern))[indices]


def _with(block: pa.Table, role: str, values: pa.Array) -> pa.Table:
    return (block.drop_columns(role) if role in block.column_names else block).append_column(role, values)


def _rewritten(column: pa.ChunkedArray, pattern: str, template: str) -> pa.Array:
    texts, indices = distinct(column)

    def rewrite(text: str) -> str:
        return template.format(text, *match.groups()) if (match := re.match(pattern, text)) else text

    return coded(text_array(map(rewrite, texts.to_pylist())), indices)


def _unfolded(block: pa.Table, cells: TermCells) -> tuple[pa.Table, Ints | None]:
    """A row for each term in a cell, and the row that it comes from."""
    listed = cells.listed(block["term"])
    if listed.row is None:
        return block.append_column("position", to_arrow(listed.positions)), None
    pairs = block.drop_columns("term").take(to_arrow(listed.row)).append_column("term", listed.terms)
    pairs = pairs.append_column("position", to_arrow(listed.positions))
    if listed.scores is not None and "score" in block.column_names:
        raise RowError(int(listed.row[0]), "the terms have scores beside them and in a column. Keep one of the two.")
    return pairs if listed.scores is None else pairs.append_column("score", to_arrow(listed.scores)), listed.row


def _unfolded_wide(block: pa.Table, layout: Layout, cells: TermCells) -> tuple[pa.Table, Ints]:
    """A row for each score above 0, and the row that it comes from."""
    terms = [layout.top.heading(position) for position, role in layout.column_at.items() if role.several]
    scores = to_numpy(contiguous(block["score"]).flatten()).reshape(len(block), len(terms))
    row, column = np.nonzero((scores != 0) & ~np.isnan(scores))
    pairs = {
        "protein": block["protein"].take(to_arrow(row)),
        "term": coded(text_array(terms), column),
        "position": to_arrow(cells.vocabulary.find(terms)[column]),
        "score": to_arrow(scores[row, column]),
    }
    return pa.Table.from_arrays(list(pairs.values()), list(pairs)), row
