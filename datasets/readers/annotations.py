"""Annotations as GAF 1 to 2.2, GPAD, a UniProt flat file or a plain table."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.codes import CODE_OF, CODES, EXPERIMENTAL
from cafabench.datasets.readers.columns import PROTEIN, term_column
from cafabench.datasets.readers.detection import detect, find_row
from cafabench.datasets.readers.flatfile import flat_file_blocks, is_flat_file
from cafabench.datasets.readers.layout import Column, Layout, holds_no_data
from cafabench.datasets.readers.tables import is_path, read_table, stream_text
from cafabench.datasets.readers.text import Text, open_text
from cafabench.datasets.vocabulary import accessions

FIELDS = ("protein", "term", "evidence", "taxon", "reference", "partners", "date", "synonyms")
_GAF = {"protein": 1, "qualifier": 3, "term": 4, "reference": 5, "evidence": 6, "partners": 7, "taxon": 12}
_GAF |= {"date": 13, "symbol": 2, "synonyms": 10}
_GPAD_1 = {"protein": 1, "qualifier": 2, "term": 3, "reference": 4, "evidence": 5, "partners": 6}
_GPAD_2 = {**_GPAD_1, "protein": 0, "qualifier": 1}
_TWO_TERMS = re.compile(r"([A-Za-z]+:)\d+\W+\1\d")
_EVIDENCE = Column("evidence", "evidencecode code")


@dataclass(frozen=True)
class Annotations:
    rows: pa.Table  # FIELDS, as text; "" where the format does not say
    left_out: Counter[str]  # rows, by reason


def read_annotations(
    source: Any,
    ontology: Ontology,
    codes: Collection[str] | None = EXPERIMENTAL,
    name: str = "the annotations",
    whole_tables: bool = False,
) -> Annotations:
    """The rows with one of the evidence `codes` (None for any) and no NOT.

    Rows without a code are taken as given, and with `whole_tables` so are all rows of a plain table.
    """

    def keep(block: pa.Table) -> tuple[pa.Table, Counter[str]]:
        left_out: Counter[str] = Counter()
        if "qualifier" in block.column_names:
            kept = block.filter(pc.invert(pc.match_substring_regex(block["qualifier"], r"(?i)(^|\|)NOT($|\|)")))
            left_out["NOT qualifier"], block = len(block) - len(kept), kept
        if "evidence" in block.column_names:
            coded = block["evidence"].combine_chunks().dictionary_encode()
            written = [CODE_OF.get(code, code) for code in map(str.upper, coded.dictionary.to_pylist())]
            evidence = pa.array(written, pa.string()).take(coded.indices)
            block = block.drop_columns("evidence").append_column("evidence", evidence)
            if codes is not None and not (whole_tables and {"partners", "taxon"}.isdisjoint(block.column_names)):
                rejected = pc.invert(pc.is_in(evidence, pa.array(list(codes), pa.string())))
                for code in evidence.filter(rejected).value_counts().to_pylist():
                    known = code["values"] in CODES
                    left_out["other evidence code" if known else f"unknown code {code['values']}"] += code["counts"]
                block = block.filter(pc.invert(rejected))
        columns = {field: block[field].cast(pa.string()) for field in FIELDS if field in block.column_names}
        columns["protein"] = accessions(columns["protein"])
        if "symbol" in block.column_names:
            columns["synonyms"] = pc.binary_join_element_wise(block["symbol"], block["synonyms"], "|")
        blank = pc.utf8_slice_codeunits(columns["term"], 0, 0)
        return pa.table({field: columns.get(field, blank) for field in FIELDS}), left_out

    columns = [PROTEIN, term_column(ontology)]
    if is_path(source) and not str(source).lower().endswith(".parquet"):
        with open_text(source) as text:
            parts = list(_blocks(text, columns, keep))
    else:
        parts = [keep(read_table(source, columns, name))]
    return Annotations(pa.concat_tables(rows for rows, _ in parts), sum((reasons for _, reasons in parts), Counter()))


def _blocks(text: Text, columns: list[Column], keep: Callable[[pa.Table], Any]) -> Iterator[Any]:
    if is_flat_file(text):
        return map(keep, flat_file_blocks(text))
    if row := find_row(text, lambda fields: len(fields) > 6 and fields[5].startswith("ECO:")):
        positions = _GPAD_2 if row.fields[1].upper() in ("", "NOT") else _GPAD_1
    elif row := find_row(text, _is_gaf):
        positions = _GAF
    else:
        return stream_text(text, _plain_layout(text, columns), keep)
    wanted = [Column(name, optional=name not in ("protein", "term", "evidence")) for name in positions]
    return stream_text(text, row.layout(wanted, list(positions.values())), keep)


def _is_gaf(fields: list[str]) -> bool:
    return len(fields) > 12 and ":" in fields[4] and bool(re.fullmatch(r"[A-Za-z]{2,3}", fields[6]))


def _plain_layout(text: Text, columns: list[Column]) -> Layout:
    """Protein and term; and evidence codes and qualifiers where a header names them or the third field is one."""
    layout = detect(text, columns)
    first = next((layout.fields(line) for line in text.head[layout.start :] if not holds_no_data(line)), [])
    for number, line in enumerate(text.head[layout.start :], layout.start + 1):
        terms = layout.fields(line)[layout.positions[1] :][: 1 if layout.headings else 2] if line.count(":") > 1 else []
        if _TWO_TERMS.match(" ".join(terms)) and not holds_no_data(line):
            raise text.error(number, "this row has several terms. Write one protein and one term on each line.")
    if layout.headings:
        extra = {column: column.headed(layout.headings) for column in (_EVIDENCE, Column("qualifier", optional=True))}
    else:
        extra = {_EVIDENCE: 2 if first[2:] and first[2] in CODES else None}
        if first[2:] and re.fullmatch(r"0?[.,]\d+", first[2]):
            cause = "this row has a score, so these look like predictions. Check the order of the files."
            raise text.error(layout.start + 1, cause)
    found = {column: at for column, at in extra.items() if at is not None}
    positions = [*layout.positions, *found.values()]
    return Layout([*columns, *found], positions, layout.delimiter, layout.start, layout.headings)
