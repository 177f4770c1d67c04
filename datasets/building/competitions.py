"""The folders of Kaggle's CAFA5 and CAFA6 and of LAFA, as splits."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cafabench.datasets.building import designs
from cafabench.datasets.building.freezing import Draft
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.building.user_split import Recipe, annotations_in
from cafabench.datasets.manifest import About
from cafabench.datasets.readers.fasta import SCHEMA, read_fasta
from cafabench.datasets.readers.ids import read_taxa
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.readers.terms import read_weights
from cafabench.runtime.errors import InputError

LAFA_TESTS = "test_sequences.fasta"


@dataclass(frozen=True)
class CompetitionRecipe(Recipe):
    """With `later`, the last of `sequences` holds the proteins that entrants were asked about."""

    protocol: str = "kaggle"
    taxonomy: Path | None = None
    ia: Path | None = None

    def proteins(self) -> pa.Table:
        """A protein that both files have keeps the sequence that entrants were asked about."""
        listed = pa.concat_tables(map(read_fasta, self.sequences)).to_pandas()
        rows = listed.groupby("protein", sort=False).agg({"name": "max", "taxon": "max", "sequence": "last"})
        if self.taxonomy:
            taxa = read_taxa(self.taxonomy).to_pandas().groupby("protein")["taxon"].last()
            rows["taxon"] = taxa.reindex(rows.index).fillna(rows["taxon"]).astype(int)
        return pa.Table.from_pandas(rows.reset_index(), SCHEMA, preserve_index=False).replace_schema_metadata(None)

    def draft(self) -> Draft:
        draft = super().draft()
        if self.ia:
            draft = replace(
                draft, design=replace(draft.design, weights=read_weights(self.ia, draft.materials.ontology))
            )
        return replace(draft, about=draft.about | About(protocol=self.protocol))

    def _temporal(self, materials: Materials, training: pd.DataFrame, before: pd.DataFrame) -> Draft:
        later = read_ontology(self.later_ontology) if self.later_ontology else materials.ontology
        after = materials.of_codes("later rows", annotations_in(self.later, materials, later), self.truth.codes)
        asked = after["protein"].isin(materials.find(read_fasta(self.sequences[-1])["protein"]))
        left_out = Counter({f"not in {self.sequences[-1].name}": int((~asked).sum())})
        materials.account("later rows, by target", int(asked.sum()), left_out)
        is_lafa = self.protocol == "lafa"
        design = designs.temporal(materials, training, before, after[asked], later, binding_counts_at_t0=is_lafa)
        if is_lafa:
            lasting = later.vocabulary("live").find(materials.ontology.table["term"]) >= 0
            design = replace(design, terms_of_interest=np.flatnonzero(lasting))
        return Draft(materials, design, About(description="A competition's data, with the annotations made later."))


def competition(folder: Path, later: Sequence[Path]) -> CompetitionRecipe:
    """The recipe for a folder, which its files show to be LAFA's or Kaggle's."""
    return _lafa(folder, later) if _find(folder, LAFA_TESTS) else _kaggle(folder, later)


def _kaggle(folder: Path, later: Sequence[Path]) -> CompetitionRecipe:
    """CAFA5 calls its weights IA.txt, and CAFA6 IA.tsv."""
    tests = [_needed(folder, "testsuperset.fasta")] if later else []
    return CompetitionRecipe(
        _needed(folder, "go-basic.obo"),
        [_needed(folder, "train_sequences.fasta"), *tests],
        [_needed(folder, "train_terms.tsv")],
        later=later,
        credit=["The CAFA organisers, from UniProt and the GO Consortium."],
        protocol="cafa6" if _find(folder, "IA.tsv") else "kaggle",
        taxonomy=_find(folder, "train_taxonomy.tsv"),
        ia=_find(folder, "IA.tsv") or _find(folder, "IA.txt"),
    )


def _lafa(folder: Path, later: Sequence[Path]) -> CompetitionRecipe:
    """LAFA has a folder for each date. The truth is what the later one's training annotations add."""
    if len(later) != 1 or not later[0].is_dir():
        raise InputError(f"{folder} is LAFA's data for one date. Name the folder of a later date with --later.")
    t0, t1 = _month(folder), _month(later[0])
    if t0 and t1 and t1 <= t0:
        raise InputError(f"{later[0]} is not later than {folder}. Swap them.")
    return CompetitionRecipe(
        _needed(folder, "go-basic.obo"),
        [_needed(folder, "train_sequences.fasta"), _needed(folder, LAFA_TESTS)],
        [_needed(folder, "train_terms.tsv")],
        t0=t0,
        later=[_needed(later[0], "train_terms.tsv")],
        later_ontology=_needed(later[0], "go-basic.obo"),
        credit=["LAFA (Phan et al.), from UniProt and the GO Consortium."],
        protocol="lafa",
        taxonomy=_find(folder, "train_taxonomy.tsv"),
        ia=_needed(folder, "IA.tsv"),
    )


def _month(folder: Path) -> str | None:
    """Sep_2025 as 2025-09."""
    with suppress(ValueError):
        return datetime.strptime(folder.resolve().name, "%b_%Y").strftime("%Y-%m")
    return None


def _find(folder: Path, name: str) -> Path | None:
    """The one file of this name under a folder, compressed or not."""
    paths = sorted(path for path in folder.rglob(f"{name}*") if path.is_file())
    if len({path.parent for path in paths}) > 1:
        raise InputError(f"{folder} has both {paths[0]} and {paths[-1]}. Give the folder of one competition or date.")
    return paths[0] if paths else None


def _needed(folder: Path, name: str) -> Path:
    if path := _find(folder, name):
        return path
    raise InputError(f"{folder} has no {name}. Give the folder that the competition's archive unpacks to.")
