"""The inputs of a split, matched to its proteins, with an account of every row."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from cafabench.datasets.arrays import Ints, Mask, contiguous
from cafabench.datasets.dates import checked_date, is_later, last_day
from cafabench.datasets.manifest import EvidenceSource, InputAccount
from cafabench.datasets.networks import KINDS
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.annotations import Annotations
from cafabench.datasets.readers.pairs import Pairs
from cafabench.datasets.vocabulary import Vocabulary, accession, accessions
from cafabench.runtime.errors import InputError, log

Names: TypeAlias = pa.Array | pa.ChunkedArray | list[str]


@dataclass(frozen=True)
class Source:
    """Where some pairs come from."""

    name: str
    kind: str
    date: str | None = None  # YYYY, YYYY-MM or YYYY-MM-DD
    credit: str = ""
    admitted: str = ""  # why it may be used although it is undated or later than t0


@dataclass
class Materials:
    """Collects a split's inputs. Proteins and terms are positions from here on."""

    ontology: Ontology
    proteins: pa.Table
    t0: str | None = None
    aliases: Vocabulary | None = None  # other names for the proteins
    report: list[InputAccount] = field(default_factory=list)
    sources: list[EvidenceSource] = field(default_factory=list)
    pairs: list[tuple[Ints, Ints]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.ids = Vocabulary(contiguous(self.proteins["protein"]))
        self.taxa = self.proteins["taxon"].to_numpy().copy()

    @cached_property
    def has_sequence(self) -> Mask:
        return pc.binary_length(self.proteins["sequence"]).to_numpy() > 0

    def sequences(self, rows: ArrayLike) -> list[str]:
        return list(self.proteins["sequence"].take(np.asarray(rows, int)).to_pylist())

    def find(self, names: Names) -> Ints:
        """Each protein's row, or -1."""
        rows = self.ids.find(names)
        return rows if self.aliases is None else np.where(rows < 0, self.aliases.find(names), rows)

    def name_also(self, names: Iterable[str], proteins: Iterable[str], any_case: bool = False) -> None:
        """Let other ids stand for proteins, in place of any earlier ones. An ambiguous id stands for none."""
        spelled = [name.upper() if any_case else accession(name) for name in names]
        known = pd.DataFrame({"name": spelled, "row": self.ids.find(list(proteins))})
        known = known[known["row"] >= 0].drop_duplicates().drop_duplicates("name", keep=False)
        respell = pc.utf8_upper if any_case else accessions
        self.aliases = Vocabulary(pa.array(known["name"].tolist(), pa.string()), respell, known["row"].to_numpy())

    def account(self, name: str, kept: int, left_out: Counter[str]) -> None:
        """Record, and tell, what became of an input's rows."""
        reasons = dict(sorted((reason, int(count)) for reason, count in left_out.items() if count))
        self.report.append({"input": name, "rows": kept + sum(reasons.values()), "kept": kept, "left_out": reasons})
        detail = "".join(f"; {reason}: {count:,}" for reason, count in reasons.items())
        log.info("%s: kept %s of %s rows%s", name, f"{kept:,}", f"{self.report[-1]['rows']:,}", detail)

    def annotations(self, name: str, blocks: Iterable[Annotations], ontology: Ontology | None = None) -> pd.DataFrame:
        """The rows that match, as protein, term, evidence code and date. Terms are positions in `ontology` if given.

        Proteins are found by their ids. If no id of the file is the split's, they are found by their synonyms, as SGD's
        by their ORF names. Each block becomes integers at once, so a file may be far larger than the split.
        """
        ontology = ontology or self.ontology
        vocabulary = ontology.vocabulary()
        left_out: Counter[str] = Counter()
        by_id, by_synonym, examples = [], [], []
        total = 0
        for block in blocks:
            left_out += block.left_out
            total += len(block.rows)
            examples += block.rows.slice(0, 1).to_pylist()
            if len(matched := _matched(block.rows, self.find(block.rows["protein"]), vocabulary)):
                by_id.append(matched)
            if not by_id:
                by_synonym.append(_matched(block.rows, self._by_synonym(block.rows["synonyms"]), vocabulary))
        rows = pd.concat(by_id or by_synonym)
        is_unknown = rows["term"] < 0
        is_root = ~is_unknown & ontology.is_root[rows["term"]]
        left_out += Counter(
            {"no sequence": total - len(rows), "unknown term": is_unknown.sum(), "root term": is_root.sum()}
        )
        rows = rows[~is_unknown & ~is_root]
        self.account(name, len(rows), left_out)
        if rows.empty:
            theirs = "It has {protein} and {term}".format(**examples[0]) if examples else "None has the chosen codes"
            ours = f"the split has ids such as {self.ids.names[0]} and {ontology.terms[0]}"
            raise InputError(f"No row of {name} can be used. {theirs}; {ours}. Check the files, or give an id map.")
        unplaced = rows[self.taxa[rows["protein"]] == 0].drop_duplicates("protein")
        self.taxa[unplaced["protein"]] = unplaced["taxon"]
        return rows.drop(columns="taxon").drop_duplicates()

    def _by_synonym(self, synonyms: pa.ChunkedArray) -> Ints:
        """For each list of names, the protein that the first of them to match stands for, or -1."""
        coded = contiguous(synonyms).dictionary_encode()
        lists = pc.split_pattern(coded.dictionary, "|")
        matches = pd.DataFrame({"list": pc.list_parent_indices(lists), "protein": self.find(lists.flatten())})
        first = matches[matches["protein"] >= 0].drop_duplicates("list")
        proteins = np.full(len(lists), -1)
        proteins[first["list"]] = first["protein"]
        return proteins[coded.indices.to_numpy()]

    def until_t0(self, name: str, rows: pd.DataFrame) -> pd.DataFrame:
        """Without the annotations that are dated after t0, which no method could have had."""
        kept = rows[rows["date"] <= last_day(self.t0)] if self.t0 else rows
        if len(kept) < len(rows):
            self.account(f"{name}, by date", len(kept), Counter({f"dated after {self.t0}": len(rows) - len(kept)}))
        return kept

    def of_codes(self, name: str, rows: pd.DataFrame, codes: Collection[str] | None) -> pd.DataFrame:
        """The annotations with one of the evidence `codes` (None for any), and those that have no code."""
        kept = rows if codes is None else rows[rows["evidence"].isin([*codes, ""])]
        if len(kept) < len(rows):
            self.account(f"{name}, by code", len(kept), Counter({"other evidence code": len(rows) - len(kept)}))
        return kept

    def of_taxa(self, name: str, rows: pd.DataFrame, taxa: Collection[int]) -> pd.DataFrame:
        """The annotations of some species; all of them if none is given."""
        if not taxa:
            return rows
        kept = rows[np.isin(self.taxa[rows["protein"]], list(taxa))]
        self.account(f"{name}, by taxon", len(kept), Counter({"other taxon": len(rows) - len(kept)}))
        return kept

    def add_evidence(self, source: Source, pairs: Pairs) -> None:
        """Add a source of pairs, unless it may have seen the answers."""
        if source.kind not in KINDS:
            raise InputError(f"{source.kind!r} is no kind of evidence. Choose one of {', '.join(KINDS)}.")
        if any(source.name == other["name"] for other in self.sources):
            raise InputError(f"Two evidence sources are called {source.name}. Rename one of the files.")
        a, b = self._first_match(pairs.a), self._first_match(pairs.b)
        if self.t0 and not source.admitted:
            if source.date is None:
                raise InputError(f"{source.name} has no date, so it may leak the answers. Date it, or admit it.")
            if is_later(checked_date(source.date), self.t0):
                self.account(source.name, 0, pairs.left_out + Counter({f"dated after {self.t0}": len(a)}))
                return
        matched = (a >= 0) & (b >= 0)
        if len(a) and not matched.any():
            ids = f"It has ids such as {pairs.a[0][0]}; the split has {self.ids.names[0]}"
            raise InputError(f"No pair of {source.name} matches the split's proteins. {ids}. Give an id map.")
        joins = matched & (a != b)
        edges = np.unique(np.minimum(a, b)[joins].astype(np.int64) << 32 | np.maximum(a, b)[joins])
        left_out = {
            "unknown protein": (~matched).sum(),
            "self pair": (matched & ~joins).sum(),
            "repeat": joins.sum() - len(edges),
        }
        self.account(source.name, len(edges), pairs.left_out + Counter(left_out))
        self.sources.append(
            EvidenceSource(
                name=source.name,
                kind=source.kind,
                date=source.date,
                credit=source.credit,
                admitted=source.admitted,
                pairs=len(edges),
            )
        )
        self.pairs.append((edges >> 32, edges & 0xFFFFFFFF))

    def _first_match(self, spellings: Sequence[Names]) -> Ints:
        rows = self.find(spellings[0])
        for names in spellings[1:]:
            rows = np.where(rows < 0, self.find(names), rows)
        return rows


def _matched(rows: pa.Table, proteins: Ints, terms: Vocabulary) -> pd.DataFrame:
    """The annotation `rows` whose protein was found, as numbers. An unknown term is -1."""
    rows = rows.filter(proteins >= 0)
    return pd.DataFrame(
        {
            "protein": proteins[proteins >= 0],
            "term": terms.find(rows["term"]),
            "evidence": rows["evidence"].to_pandas(),
            "date": _numbers(rows["date"]),
            "taxon": _numbers(rows["taxon"]),
        }
    )


def _numbers(texts: pa.ChunkedArray) -> Ints:
    """The first whole number in each text, or 0."""
    coded = contiguous(texts).dictionary_encode()
    digits = pc.struct_field(pc.extract_regex(coded.dictionary, r"(?P<digits>\d{1,9})"), 0)
    return digits.cast(pa.int32()).fill_null(0).take(coded.indices).to_numpy()
