"""The inputs of a split, matched to its proteins, with an account of every row."""

from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cafabench.datasets.arrays import Ints, contiguous
from cafabench.datasets.dates import checked_date, is_later
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.annotations import Annotations
from cafabench.datasets.readers.pairs import Pairs
from cafabench.datasets.vocabulary import Vocabulary, accession
from cafabench.runtime.errors import InputError, log

KINDS = ("physical", "complex", "genetic", "expression", "hic", "functional")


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
    report: list[dict[str, Any]] = field(default_factory=list)
    sources: list[dict[str, Any]] = field(default_factory=list)
    pairs: list[tuple[Ints, Ints]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.ids = Vocabulary(contiguous(self.proteins["protein"]))
        self.taxa = self.proteins["taxon"].to_numpy().copy()

    def find(self, names: Any) -> Ints:
        rows = self.ids.find(names)
        return rows if self.aliases is None else np.where(rows < 0, self.aliases.find(names), rows)

    def name_also(self, names: Collection[str], proteins: Collection[str]) -> None:
        """Let other ids stand for proteins. An id that could mean several stands for none."""
        known = pd.DataFrame({"name": list(map(accession, names)), "row": self.ids.find(list(proteins))})
        known = known[known["row"] >= 0].drop_duplicates().drop_duplicates("name", keep=False)
        self.aliases = Vocabulary(pa.array(known["name"].tolist(), pa.string()), positions=known["row"].to_numpy())

    def account(self, name: str, kept: int, left_out: Counter[str]) -> None:
        reasons = dict(sorted((reason, int(count)) for reason, count in left_out.items() if count))
        self.report.append({"input": name, "rows": kept + sum(reasons.values()), "kept": kept, "left_out": reasons})
        detail = "".join(f"; {reason}: {count:,}" for reason, count in reasons.items())
        log.info("%s: kept %s of %s rows%s", name, f"{kept:,}", f"{self.report[-1]['rows']:,}", detail)

    def annotations(self, name: str, read: Annotations, ontology: Ontology | None = None) -> pd.DataFrame:
        """Protein, term and evidence code of the rows that match. Terms are positions in `ontology` if given."""
        ontology = ontology or self.ontology
        protein, term = self.find(read.rows["protein"]), ontology.vocabulary().find(read.rows["term"])
        keep, left_out = np.ones(len(protein), bool), read.left_out.copy()
        faults = {"no sequence": protein < 0, "unknown term": term < 0, "root term": ontology.is_root[term]}
        for reason, fault in faults.items():
            left_out[reason], keep = int((keep & fault).sum()), keep & ~fault
        self.account(name, int(keep.sum()), left_out)
        if not keep.any():
            first = read.rows.slice(0, 1).to_pylist()
            found = (
                f"It has {first[0]['protein']} and {first[0]['term']}"
                if first
                else "None has the chosen evidence codes"
            )
            ours = f"the split has ids such as {self.ids.names[0]} and {ontology.terms[0]}"
            raise InputError(f"No row of {name} can be used. {found}; {ours}. Check the files, or give an id map.")
        rows = read.rows.select(["evidence", "taxon"]).filter(keep).to_pandas()
        rows = rows.assign(protein=protein[keep], term=term[keep])
        unplaced = rows[self.taxa[rows["protein"]] == 0].drop_duplicates("protein")
        self.taxa[unplaced["protein"]] = unplaced["taxon"].str.extract(r"(\d{1,9})")[0].fillna("0").astype(int)
        return rows[["protein", "term", "evidence"]].drop_duplicates()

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
        self.sources.append(asdict(source) | {"pairs": len(edges)})
        self.pairs.append((edges >> 32, edges & 0xFFFFFFFF))

    def _first_match(self, spellings: Any) -> Ints:
        rows = self.find(spellings[0])
        for names in spellings[1:]:
            rows = np.where(rows < 0, self.find(names), rows)
        return rows
