"""Annotations: which proteins have which terms, and on what evidence."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import coded, distinct, text_array, to_arrow
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.cells import TermCells
from cafabench.datasets.readers.codes import CODE_OF, CODES, EXPERIMENTAL, codes_named
from cafabench.datasets.readers.columns import LABEL, PROTEIN, SCORE, Column
from cafabench.datasets.readers.formats import TERM_FORMATS
from cafabench.datasets.readers.layout import Layout, Schema
from cafabench.datasets.readers.rows import RULE_COLUMNS, term_rows
from cafabench.datasets.readers.shapes import TermTable
from cafabench.datasets.readers.source import TableFile, TableSource, is_file
from cafabench.datasets.readers.tables import stream_table
from cafabench.datasets.vocabulary import accessions

FIELDS = ("protein", "term", "evidence", "taxon", "reference", "partners", "date", "synonyms")

_EVIDENCE = Column(
    "evidence", "evidencecode evidencecodes goevidence goevidencecode evidencetype", "code eco ecoid",
    recognises=re.compile(rf"({'|'.join(CODES)}|ECO:\d+)$").match, optional=True, blank=True, repeats=True,
)  # fmt: skip
_DETAILS = (
    Column("taxon", "taxonid taxid taxonomyid", optional=True, blank=True, repeats=True),
    Column("date", optional=True, blank=True, repeats=True),
    *(Column(name, optional=True, blank=True) for name in ("reference", "symbol", "synonyms")),
)
_SCORE = replace(SCORE, bounds=(-1e300, 1e300), optional=True, yes_or_no=True)


@dataclass(frozen=True)
class Annotations:
    """`rows` has the `FIELDS` as text, with "" where the table does not say.

    The taxon is an NCBI number and the date is YYYYMMDD. `synonyms` joins a protein's symbol and other names with |.
    """

    rows: pa.Table
    left_out: Counter[str]  # rows, by reason


def read_annotations(
    source: TableSource,
    ontology: Ontology,
    codes: Collection[str] | None = EXPERIMENTAL,
    name: str = "the annotations",
    whole_tables: bool = False,
) -> Annotations:
    """The rows with one of the evidence `codes`, or with any if that is None. `FILE[codes=…]` overrides them.

    A table without codes counts whole. With `whole_tables`, so does any that is not in a database's own format.
    `name` stands for a table in memory in messages.
    """
    blocks = list(annotation_blocks(source, ontology, codes, name, whole_tables))
    empty = pa.Table.from_arrays([text_array([])] * len(FIELDS), FIELDS)
    rows = pa.concat_tables([block.rows for block in blocks] or [empty])
    return Annotations(rows, sum((block.left_out for block in blocks), Counter()))


def annotation_blocks(
    source: TableSource,
    ontology: Ontology,
    codes: Collection[str] | None = EXPERIMENTAL,
    name: str = "the annotations",
    whole_tables: bool = False,
) -> Iterator[Annotations]:
    """What `read_annotations` gives, a few MB at a time."""
    if is_file(source) and (written := TableFile.of(source).settings.get("codes")):
        codes, whole_tables = codes_named(written), False
    cells = TermCells(ontology, ontology.vocabulary())
    extras = (_SCORE, LABEL, _EVIDENCE, *RULE_COLUMNS, *_DETAILS)
    schema = Schema(name, (PROTEIN, cells.column), extras, TERM_FORMATS, TermTable(cells), ["codes"])

    def annotations(block: pa.Table, layout: Layout) -> Annotations:
        read = term_rows(block, layout, cells, annotations=True)
        rows = _in_fields(read.table)
        counts_whole = whole_tables and not (layout.format and layout.format.database)
        if codes is None or counts_whole or "evidence" not in block.column_names:
            return Annotations(rows, read.left_out)
        return _with_codes(rows, codes, read.left_out)

    return stream_table(source, schema, annotations)


def _in_fields(table: pa.Table) -> pa.Table:
    columns = {field: table[field] for field in FIELDS if field in table.column_names}
    columns["protein"] = accessions(table["protein"])
    for field, tidy in (("evidence", _codes), ("taxon", _taxa), ("date", _dates)):
        if field in columns:
            texts, indices = distinct(columns[field])
            columns[field] = coded(tidy(texts), indices)
    if names := [table[field] for field in ("symbol", "synonyms") if field in table.column_names]:
        columns["synonyms"] = pc.binary_join_element_wise(*names, text_array("|")[0])
    blank = pc.utf8_slice_codeunits(columns["protein"], 0, 0)
    return pa.Table.from_arrays([columns.get(field, blank).cast(pa.string()) for field in FIELDS], FIELDS)


def _codes(written: pa.Array) -> pa.Array:
    return text_array(CODE_OF.get(code, code) for code in map(str.upper, written.to_pylist()))


def _taxa(written: pa.Array) -> pa.Array:
    """The first number, since a GAF adds the taxon of an interacting organism."""
    return pc.replace_substring_regex(written, r"^\D*(\d*).*", r"\1")


def _dates(written: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(written, r"^(?:(\d{4})-?(\d\d)-?(\d\d))?.*", r"\1\2\3")


def _with_codes(rows: pa.Table, codes: Collection[str], left_out: Counter[str]) -> Annotations:
    texts, indices = distinct(rows["evidence"])
    written = texts.to_pylist()
    for code, count in zip(written, np.bincount(indices, minlength=len(written)).tolist(), strict=True):
        if code not in codes:
            left_out["other evidence code" if code in CODES else f"unknown code {code}" if code else "no code"] += count
    kept = np.array([code in codes for code in written], bool)[indices]
    return Annotations(rows.filter(to_arrow(kept)), left_out)
