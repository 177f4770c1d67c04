"""Protein pairs from pair lists, PSI-MITAB, BioGRID tab3, STRING links and lists of complexes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.errors import InputError
from cafabench.datasets.readers.layout import Column, Layout, best_delimiter, detect, holds_no_data, split
from cafabench.datasets.readers.tables import stream_text
from cafabench.datasets.readers.text import FilePath, Text, open_text

MAX_COMPLEX = 3_000
STRING_CONFIDENCE = 400  # STRING's "medium confidence", which its own site applies by default
_A = Column("protein1", "a proteina gene1 genea interactora node1 source bait from id1")
_B = Column("protein2", "b proteinb gene2 geneb interactorb node2 target prey to id2")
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


def read_pairs(path: FilePath) -> Pairs:
    """Read a file of pairs, in whichever of the formats its first lines show."""
    with open_text(path) as text:
        start, first = next(((at, line) for at, line in enumerate(text.head) if not holds_no_data(line)), (0, ""))
        if any(line.startswith("#BioGRID Interaction ID") for line in text.head[:start]):
            return _biogrid(text, start)
        if first.count("\t") >= 14 and re.match(r"[\w/ -]+:\S|-\t|ID\(s\)", first):
            return _mitab(text, start + first.startswith("ID(s)"), negatives=first.count("\t") >= 35)
        if first.startswith("protein1") and "combined_score" in first:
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


def _biogrid(text: Text, start: int) -> Pairs:
    headings = next(line for line in text.head if line.startswith("#BioGRID")).split("\t")
    names = [name for side in "AB" for kind in _BIOGRID if (name := f"{kind} Interactor {side}") in headings]
    if not names:
        raise InputError(f"{text.name} has none of BioGRID's id columns. Download the tab3 format.")
    rows = _rows(text, Layout(list(map(Column, names)), list(map(headings.index, names)), start=start, strict=True))
    a, b = ([_first(rows[name], r"^([^|]*).*") for name in names if name.endswith(side)] for side in "AB")
    return Pairs(a, b)


def _mitab(text: Text, start: int, negatives: bool) -> Pairs:
    positions = {"a": 0, "b": 1, "other_a": 2, "other_b": 3} | ({"negative": 35} if negatives else {})
    rows = _rows(text, Layout(list(map(Column, positions)), list(positions.values()), start=start, strict=True))
    kept = rows.filter(pc.not_equal(pc.utf8_lower(rows["negative"]), "true")) if negatives else rows
    patterns = r"^.*?uniprot[^:|]*:([A-Z0-9]+).*", r'^[^:]*:"?([^|("]+).*'  # an isoform stands for its protein
    a, b = ([_first(kept[name], form) for form in patterns for name in (side, f"other_{side}")] for side in "ab")
    return Pairs(a, b, Counter({"negative interaction": len(rows) - len(kept)}))


def _string(text: Text) -> Pairs:
    def confident(block: pa.Table) -> tuple[pa.Table, int]:
        return block.filter(pc.greater_equal(block["combinedscore"], STRING_CONFIDENCE)), len(block)

    parts = list(stream_text(text, detect(text, [_A, _B, Column("combinedscore", bounds=(0, 1000))]), confident))
    rows = pa.concat_tables(kept for kept, _ in parts)
    a, b = ([rows[side], _first(rows[side], r"^\d+\.(.*)")] for side in (_A.name, _B.name))
    return Pairs(a, b, Counter({f"score under {STRING_CONFIDENCE}": sum(read for _, read in parts) - len(rows)}))
