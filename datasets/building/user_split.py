"""Splits from a user's own files."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cafabench.datasets.building import designs
from cafabench.datasets.building.clustering import identity_clusters
from cafabench.datasets.building.evidence import Evidence
from cafabench.datasets.building.freezing import Draft, freeze
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.building.writing import refuse_existing
from cafabench.datasets.dates import checked_date
from cafabench.datasets.manifest import About
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.annotations import annotation_blocks
from cafabench.datasets.readers.codes import EXPERIMENTAL, codes_named
from cafabench.datasets.readers.fasta import SCHEMA, read_fasta
from cafabench.datasets.readers.ids import read_id_map
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.readers.source import TableFile
from cafabench.datasets.search.programs import PROGRAMS, program_named, require
from cafabench.datasets.split import Split
from cafabench.runtime.errors import InputError, log


@dataclass(frozen=True)
class Selection:
    """Which annotations count."""

    codes: Collection[str] | None = EXPERIMENTAL  # None for all
    taxa: Collection[int] = ()

    @classmethod
    def parse(cls, codes: str, taxa: str) -> "Selection":
        """From lists such as `experimental,IBA` and `9606,10090`."""
        numbers = _listed(taxa)
        if not all(number.isdecimal() for number in numbers):
            raise InputError(f"Taxa are NCBI numbers, as in 9606,10090; not {taxa!r}.")
        return cls(codes_named(_listed(codes)), list(map(int, numbers)))


def _listed(text: str) -> list[str]:
    return re.findall(r"[^\s,+]+", text)


@dataclass(frozen=True)
class Recipe:
    """The files and choices behind a split. With `later` it is temporal; with `identity`, by cluster; else random."""

    ontology: Path
    sequences: Sequence[Path]
    annotations: Sequence[Path]
    training: Selection = field(default_factory=Selection)
    truth: Selection = field(default_factory=Selection)
    evidence: Sequence[Evidence] = ()
    id_map: Path | None = None
    t0: str | None = None
    later: Sequence[Path] = ()
    later_ontology: Path | None = None
    share: float = 0.1
    folds: int = 1
    seed: int = 0
    identity: float | None = None
    search: str | None = None  # what finds clusters and families; by default DIAMOND, or pyhmmer without it
    searches: Sequence[str] = ()  # those whose hits are frozen
    credit: Sequence[str] = ()

    def build(self, folder: Path) -> Split:
        refuse_existing(folder)
        for program in map(program_named, [*self.searches, self._search]):
            require(program, 1)
        return freeze(folder, self.draft(), searches=self.searches, families=self._search)

    @property
    def _search(self) -> str:
        return self.search or ("diamond" if PROGRAMS["diamond"].installed else "pyhmmer")

    def draft(self) -> Draft:
        materials = Materials(read_ontology(self.ontology), self.proteins(), self.t0 and checked_date(self.t0))
        if self.id_map:
            materials.name_also(*read_id_map(self.id_map))
        at_t0 = materials.until_t0("annotations", annotations_in(self.annotations, materials, materials.ontology))
        training = materials.of_codes("training rows", at_t0, self.training.codes)
        training = materials.of_taxa("training rows", training, self.training.taxa)
        certain = at_t0 if self.truth.codes is None else at_t0[at_t0["evidence"].isin([*self.truth.codes, ""])]
        draft = (self._temporal if self.later else self._held_out)(materials, training, certain)
        for evidence in self.evidence:
            materials.add_evidence(*evidence.read())
        design = replace(draft.design, electronic=designs.electronic_only(at_t0))
        return replace(draft, design=design, about=draft.about | About(credit=list(self.credit)))

    def proteins(self) -> pa.Table:
        rows = pa.concat_tables(map(read_fasta, self.sequences)).to_pandas().drop_duplicates(["protein", "sequence"])
        if len(twice := rows["protein"][rows["protein"].duplicated()]):
            raise InputError(
                f"{twice.iloc[0]} has two sequences in {' and '.join(map(str, self.sequences))}. Keep one."
            )
        return pa.Table.from_pandas(rows, SCHEMA, preserve_index=False).replace_schema_metadata(None)

    def _temporal(self, materials: Materials, training: pd.DataFrame, before: pd.DataFrame) -> Draft:
        later = read_ontology(self.later_ontology) if self.later_ontology else materials.ontology
        after = materials.of_codes("later rows", annotations_in(self.later, materials, later), self.truth.codes)
        after = materials.of_taxa("later rows", after, self.truth.taxa)
        design = designs.temporal(materials, training, before, after, later)
        if backdated := designs.backdated_targets(materials, design, after, later):
            log.warning(
                "%s of %s targets gain a term that is dated before t0. Check that the annotations at t0 are complete.",
                f"{backdated:,}",
                f"{len(design.targets):,}",
            )
        return Draft(materials, design, About(description="A temporal split.", backdated_targets=backdated))

    def _held_out(self, materials: Materials, training: pd.DataFrame, truth: pd.DataFrame) -> Draft:
        truth = materials.of_taxa("truth", truth, self.truth.taxa)
        description = f"Holds out {self.share:.0%} of the proteins at random"
        clusters = None
        if self.identity is not None:
            annotated = np.union1d(training["protein"], truth["protein"])
            clusters = identity_clusters(materials, annotated, self.identity, program_named(self._search))
            description += f", in whole clusters at {self.identity:.0%} identity by {self._search}"
        design = designs.held_out(materials, training, truth, self.share, self.folds, self.seed, clusters)
        return Draft(materials, design, About(description=f"{description}."), clusters=clusters)


def annotations_in(paths: Sequence[Path], materials: Materials, ontology: Ontology) -> pd.DataFrame:
    """Those of every evidence code, with terms as positions in `ontology`."""
    return pd.concat(
        materials.annotations(TableFile.of(path).path.name, annotation_blocks(path, ontology, None), ontology)
        for path in paths
    )
