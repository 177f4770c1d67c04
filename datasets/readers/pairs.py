"""Protein pairs from pair lists, PSI-MITAB, BioGRID tab3, STRING links and lists of complexes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import comb

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import Mask, to_numpy
from cafabench.datasets.readers.columns import Column
from cafabench.datasets.readers.detection import best_delimiter
from cafabench.datasets.readers.formats import PAIR_FORMATS
from cafabench.datasets.readers.layout import Layout, Schema
from cafabench.datasets.readers.lines import holds_no_data, split
from cafabench.datasets.readers.rows import matches, without
from cafabench.datasets.readers.source import FilePath, TableFile, TableSource
from cafabench.datasets.readers.tables import stream_table
from cafabench.datasets.readers.text import open_text

MAX_COMPLEX = 3_000
MAX_PAIRS_IN_COMPLEXES = 20_000_000
STRING_CONFIDENCE = 400  # STRING's "medium confidence", which its own site applies by default

_KIND = re.compile(r"(?i)(physical|genetic|complex|expression|hic|functional)( interaction| association)?$")
_SIDES = ("protein1", "protein2")
_PAIRS = Schema(
    "the pairs",
    [
        Column(_SIDES[0], "a proteina gene1 genea interactora node1 bait id1", "source from", several=True),
        Column(_SIDES[1], "b proteinb gene2 geneb interactorb node2 prey id2", "target to", several=True),
    ],
    [
        Column(
            "type", "kind interactiontype experimentalsystemtype",
            recognises=_KIND.match, optional=True, blank=True, repeats=True,
        ),
        Column("method", optional=True, blank=True, repeats=True),
        Column("negative", optional=True, blank=True, repeats=True),
        Column("combined_score", bounds=(0, 1000), optional=True),
    ],
    PAIR_FORMATS,
)  # fmt: skip

# By PSI-MI's ids, and by the words that stand for them: `genetic interaction` and its kinds, `genetic interference`.
_GENETIC = r"(?i)\bgenetic|MI:(0208|0254|079[4-9]|080[0-2]|093[0-7]|2402)|epistasis|synthetic |suppression"
# Colocalization, functional association, predicted and causal interactions; and a split's own other kinds.
_NEITHER = (
    r"(?i)colocali[sz]ation|functional|predicted|causal|regulat|MI:(0403|2286|1110|2233)|^(complex|expression|hic)$"
)

_SPELLINGS = {
    # For each format, how to take an id from a side's first field, its second and so on: the best spelling first.
    "biogrid": [r"^([^|]*).*"],
    "string": [r"^(.*)", r"^\d+\.(.*)"],
    "mitab": [r"^.*?(?i:uniprot)[^:|]*:([A-Z0-9]+).*", r'^[^:]*:"?([^|("]+).*'],  # an isoform stands for its protein
}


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


def read_pairs(source: TableSource, kind: str = "functional") -> Pairs:
    """Read a table of pairs. If it says which are physical and which genetic, either `kind` takes only its own."""

    def pairs(block: pa.Table, layout: Layout) -> Pairs:
        left_out: Counter[str] = Counter()
        rows = without(block, _reasons(block, layout, kind).items(), left_out)
        a, b = (_spellings(rows[side], side, layout) for side in _SIDES)
        return Pairs(a, b, +left_out)

    blocks = list(stream_table(source, _PAIRS, pairs)) or [Pairs.of([])]
    a, b = _joined(block.a for block in blocks), _joined(block.b for block in blocks)
    return Pairs(a, b, sum((block.left_out for block in blocks), Counter()))


def read_complexes(source: FilePath | TableFile) -> Pairs:
    """Read one complex per line, and pair all its members."""
    with open_text(TableFile.of(source)) as text:
        delimiter = best_delimiter([line for line in text.head if not holds_no_data(line)])
        complexes = {n: set(split(line, delimiter)) - {""} for n, line in text.lines() if not holds_no_data(line)}
    pairs = 0
    for number, members in complexes.items():
        if len(members) > MAX_COMPLEX:
            raise text.error(number, f"a complex of more than {MAX_COMPLEX:,} members. Put one complex on each line.")
        if (pairs := pairs + comb(len(members), 2)) > MAX_PAIRS_IN_COMPLEXES:
            raise text.error(
                number, f"the complexes make over {MAX_PAIRS_IN_COMPLEXES:,} pairs. Leave out the largest."
            )
    return Pairs.within(complexes.values())


def _reasons(block: pa.Table, layout: Layout, kind: str) -> dict[str, Mask]:
    """Why rows are left out, and which."""
    roles = block.column_names
    reasons = {"no id": matches(block["protein1"], r"^\t*$")}
    if "negative" in roles:
        reasons["negative interaction"] = matches(block["negative"], r"(?i)^(true|yes|1)$")
    if layout.format and "combined_score" in roles:
        reasons[f"score under {STRING_CONFIDENCE}"] = to_numpy(block["combined_score"]) < STRING_CONFIDENCE
    if "type" in roles and kind in ("physical", "genetic"):
        genetic = matches(block["type"], _GENETIC)
        predicted = np.zeros(len(block), bool)
        if "method" in roles:
            genetic |= matches(block["method"], r"(?i)\bgenetic|MI:0254")
            predicted = matches(block["method"], r"(?i)phylogenetic|gene neighbou?rhood|domain fusion|MI:00(85|57|36)")
        neither = predicted | matches(block["type"], _NEITHER)
        if kind == "physical":
            reasons["not physical"] = genetic | neither
        elif layout.format:
            reasons["not genetic"] = ~genetic
        else:  # a plain table's types may be finer kinds of genetic interaction
            reasons["not genetic"] = ~genetic & (neither | matches(block["type"], "(?i)physical"))
    return reasons


def _spellings(column: pa.ChunkedArray, side: str, layout: Layout) -> list[pa.ChunkedArray]:
    count = next(len(positions) for role, positions in layout.places.items() if role.name == side)
    fields = [column]
    if count > 1:
        fields = [pc.list_element(pc.split_pattern(column, "\t"), place) for place in range(count)]
    if not layout.format:
        return fields
    return [
        pc.replace_substring_regex(ids, pattern, r"\1") for pattern in _SPELLINGS[layout.format.name] for ids in fields
    ]


def _joined(sides: Iterable[Sequence[pa.ChunkedArray | list[str]]]) -> list[pa.ChunkedArray]:
    """One side's spellings, from those of every block."""
    spellings = zip(*sides, strict=True)
    return [
        pa.chunked_array([chunk for part in parts for chunk in getattr(part, "chunks", [])], pa.string())
        for parts in spellings
    ]
