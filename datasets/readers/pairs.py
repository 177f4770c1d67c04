"""Protein pairs from pair lists, PSI-MITAB, BioGRID tab3, STRING links and lists of complexes."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.readers.detection import Row, best_delimiter, detect, find_row
from cafabench.datasets.readers.layout import Column, Layout, holds_no_data, split
from cafabench.datasets.readers.tables import stream_text
from cafabench.datasets.readers.text import FilePath, Text, open_text
from cafabench.runtime.errors import InputError

MAX_COMPLEX = 3_000
STRING_CONFIDENCE = 400  # STRING's "medium confidence", which its own site applies by default
_A = Column("protein1", "a proteina gene1 genea interactora node1 source bait from id1")
_B = Column("protein2", "b proteinb gene2 geneb interactorb node2 target prey to id2")
_CONFIDENCE = Column("combinedscore", bounds=(0, 1000))
_MITAB = {"a": 0, "b": 1, "other_a": 2, "other_b": 3, "method": 6, "type": 11, "negative": 35}
_GENETIC = "genetic|MI:0254|MI:0208"  # the method `genetic interference`, and the type `genetic interaction`
_BIOGRID = ["SWISS-PROT Accessions", "TREMBL Accessions", "Systematic Name", "Official Symbol", "Entrez Gene"]


@dataclass(frozen=True)
class Pairs:
    """Each side is a list of columns: the ways a row names that protein, best first."""

    a: Sequence[pa.ChunkedArray | list[str]]
    b: Sequence[pa.ChunkedArray | list[str]]
    left_out: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, pairs: Iterable[Sequence[str]]) -> "Pairs":
        rows = list(pairs)
        return cls([[row[0] for row in rows]], [[row[1] for row in rows]])

    @classmethod
    def within(cls, complexes: Iterable[Iterable[str]]) -> "Pairs":
        return cls.of(pair for members in complexes for pair in combinations(sorted(set(members)), 2))


def read_pairs(path: FilePath, kind: str = "functional") -> Pairs:
    """Read a file of pairs, in whichever of the formats its first lines show.

    BioGRID and MITAB mix physical and genetic interactions. If `kind` is one of the two, the other is left out.
    """
    with open_text(path) as text:
        if row := find_row(text, _headed(Column("biogridinteractionid")), header=True):
            return _biogrid(text, row, kind)
        if row := find_row(text, _is_mitab):
            return _mitab(text, row, kind)
        if find_row(text, _headed(Column("protein1"), _CONFIDENCE), header=True):
            return _string(text)
        rows = _rows(text, detect(text, [_A, _B]))
        return Pairs([rows[_A.name]], [rows[_B.name]])


def read_complexes(path: FilePath) -> Pairs:
    """Read one complex per line, and pair all its members."""
    with open_text(path) as text:
        delimiter = best_delimiter([line for line in text.head if not holds_no_data(line)])
        complexes = {n: set(split(line, delimiter)) - {""} for n, line in text.lines() if not holds_no_data(line)}
    for number, members in complexes.items():
        if len(members) > MAX_COMPLEX:
            raise text.error(number, f"a complex of more than {MAX_COMPLEX:,} members. Put one complex on each line.")
    return Pairs.within(complexes.values())


def _rows(text: Text, layout: Layout) -> pa.Table:
    return pa.concat_tables(stream_text(text, layout, lambda block: block))


def _first(column: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.replace_substring_regex(column, pattern, r"\1")


def _headed(*columns: Column) -> Callable[[list[str]], bool]:
    return lambda fields: all(column.headed(fields) is not None for column in columns)


def _has(column: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(column, pattern, ignore_case=True)


def _of_kind(rows: pa.Table, genetic: pa.ChunkedArray, kind: str) -> tuple[pa.Table, Counter[str]]:
    if kind not in ("physical", "genetic"):
        return rows, Counter()
    kept = rows.filter(pc.equal(genetic, kind == "genetic"))
    return kept, Counter({f"not {kind}": len(rows) - len(kept)})


def _biogrid(text: Text, header: Row, kind: str) -> Pairs:
    headings = [f"{name} Interactor {side}" for side in "AB" for name in _BIOGRID] + ["Experimental System Type"]
    columns = [Column(heading, optional=True) for heading in headings]
    found = {column: at for column in columns if (at := column.headed(header.fields)) is not None}
    sides = [[column.name for column in found if column.name.endswith(side)] for side in "AB"]
    if not all(sides) or columns[-1] not in found:
        raise InputError(f"{text.name} lacks BioGRID's id columns or {headings[-1]}. Download the tab3 format.")
    rows = _rows(text, header.layout(list(found), list(found.values())))
    rows, left_out = _of_kind(rows, _has(rows[headings[-1]], "genetic"), kind)
    a, b = ([_first(rows[name], r"^([^|]*).*") for name in side] for side in sides)
    return Pairs(a, b, left_out)


def _is_mitab(fields: list[str]) -> bool:
    """Fifteen columns or more, which start with two ids such as uniprotkb:P12345. One may be `-`."""
    ids = [bool(re.match(r"[\w/ -]+:\S", field)) for field in fields[:2] if field != "-"]
    return len(fields) >= 15 and any(ids) and all(ids)


def _mitab(text: Text, first: Row, kind: str) -> Pairs:
    positions = {name: at for name, at in _MITAB.items() if at < len(first.fields)}
    columns = [Column(name, optional=name not in ("a", "b")) for name in positions]
    read = _rows(text, first.layout(columns, list(positions.values())))
    rows = read.filter(pc.invert(_has(read["negative"], "true"))) if "negative" in positions else read
    negative = Counter({"negative interaction": len(read) - len(rows)})
    rows, left_out = _of_kind(rows, pc.or_(_has(rows["method"], _GENETIC), _has(rows["type"], _GENETIC)), kind)
    patterns = r"^.*?(?i:uniprot)[^:|]*:([A-Z0-9]+).*", r'^[^:]*:"?([^|("]+).*'  # an isoform stands for its protein
    a, b = ([_first(rows[name], form) for form in patterns for name in (side, f"other_{side}")] for side in "ab")
    return Pairs(a, b, negative + left_out)


def _string(text: Text) -> Pairs:
    def confident(block: pa.Table) -> tuple[pa.Table, int]:
        return block.filter(pc.greater_equal(block["combinedscore"], STRING_CONFIDENCE)), len(block)

    parts = list(stream_text(text, detect(text, [_A, _B, _CONFIDENCE]), confident))
    rows = pa.concat_tables(kept for kept, _ in parts)
    a, b = ([rows[side], _first(rows[side], r"^\d+\.(.*)")] for side in (_A.name, _B.name))
    return Pairs(a, b, Counter({f"score under {STRING_CONFIDENCE}": sum(read for _, read in parts) - len(rows)}))
