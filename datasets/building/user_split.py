"""Splits from a user's own files."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cafabench.datasets.arrays import Floats
from cafabench.datasets.building import designs
from cafabench.datasets.building.coexpression import MAX_GENES, coexpressed
from cafabench.datasets.building.freezing import freeze, refuse_existing
from cafabench.datasets.building.hic import hic_network
from cafabench.datasets.building.materials import KINDS, Materials, Source
from cafabench.datasets.dates import checked_date
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.annotations import read_annotations
from cafabench.datasets.readers.codes import CODES, EXPERIMENTAL
from cafabench.datasets.readers.fasta import SCHEMA, read_fasta
from cafabench.datasets.readers.ids import read_id_map
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.readers.pairs import Pairs, read_complexes, read_pairs
from cafabench.datasets.readers.vectors import read_vectors
from cafabench.datasets.search.programs import program_named, require
from cafabench.datasets.split import Split
from cafabench.runtime.errors import InputError


@dataclass(frozen=True)
class Selection:
    """Which annotations count."""

    codes: Collection[str] | None = EXPERIMENTAL  # None for all
    taxa: Collection[int] = ()

    @classmethod
    def parse(cls, codes: str, taxa: str) -> "Selection":
        """From lists such as `experimental,IBA` and `9606,10090`."""
        names, numbers = re.findall(r"[^\s,+]+", codes.upper()), re.findall(r"[^\s,+]+", taxa)
        if odd := {name for name in names if not name.startswith("ECO:")} - {*CODES, "ALL", "EXPERIMENTAL"}:
            raise InputError(f"{odd.pop()} is no evidence code. Choose from all, experimental, {', '.join(CODES)}.")
        if not all(number.isdecimal() for number in numbers):
            raise InputError(f"Taxa are NCBI numbers, as in 9606,10090; not {taxa!r}.")
        chosen = sorted({*names, *EXPERIMENTAL * ("EXPERIMENTAL" in names)} - {"EXPERIMENTAL"})
        return cls(None if "ALL" in names else chosen, list(map(int, numbers)))


@dataclass(frozen=True)
class Evidence:
    """A file of pairs, complexes, expression values or Hi-C contacts."""

    path: str
    kind: str
    settings: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        needed = {"genes", "threshold"} if self.kind == "hic" else set()
        if self.kind not in KINDS or not needed <= self.settings.keys() <= needed | {"name", "date", "credit", "admit"}:
            wanted = (
                "kind (" + ", ".join(KINDS) + "), date, name, credit and admit; kind=hic also needs genes and threshold"
            )
            raise InputError(f"Cannot use the settings of {self.path}. Evidence takes {wanted}.")

    def read(self) -> tuple[Source, Pairs]:
        get = self.settings.get
        date = checked_date(self.settings["date"]) if "date" in self.settings else None
        source = Source(
            get("name") or Path(self.path).name.split(".")[0], self.kind, date, get("credit", ""), get("admit", "")
        )
        if self.kind == "hic":
            if not re.fullmatch(r"\d+\.?\d*([eE]\d+)?", self.settings["threshold"]):
                raise InputError(f"The threshold of {self.path} must be a number of contacts.")
            return source, hic_network(self.path, self.settings["genes"], float(self.settings["threshold"]))
        if self.kind == "expression":
            return source, coexpressed(*read_vectors(self.path, MAX_GENES))
        return source, read_complexes(self.path) if self.kind == "complex" else read_pairs(self.path, self.kind)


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
    cluster_search: str = "diamond"
    searches: Sequence[str] = ()
    credit: Sequence[str] = ()

    def proteins(self) -> pa.Table:
        rows = pa.concat_tables(map(read_fasta, self.sequences)).to_pandas().drop_duplicates(["protein", "sequence"])
        if len(twice := rows["protein"][rows["protein"].duplicated()]):
            raise InputError(
                f"{twice.iloc[0]} has two sequences in {' and '.join(map(str, self.sequences))}. Keep one."
            )
        return pa.Table.from_pandas(rows, SCHEMA, preserve_index=False).replace_schema_metadata(None)

    def weights(self, ontology: Ontology) -> Floats | None:
        """Term weights, if they are not to be computed from the training annotations."""
        return None

    def build(self, folder: Path) -> Split:
        refuse_existing(folder)
        for program in map(program_named, self.searches):
            require(program, 1)
        ontology = read_ontology(self.ontology)
        materials = Materials(ontology, self.proteins(), self.t0 and checked_date(self.t0))
        if self.id_map:
            materials.name_also(*read_id_map(self.id_map))

        def read(paths: Sequence[Path], codes: Collection[str] | None, on: Ontology) -> pd.DataFrame:
            return pd.concat(materials.annotations(path.name, read_annotations(path, on, codes), on) for path in paths)

        rows = read(self.annotations, self.training.codes, ontology)
        certain = (
            rows if self.truth.codes == self.training.codes else read(self.annotations, self.truth.codes, ontology)
        )
        training = materials.of_taxa("training annotations", rows, self.training.taxa)
        about: dict[str, Any] = {"credit": list(self.credit)}
        if self.later:
            later = read_ontology(self.later_ontology) if self.later_ontology else ontology
            after = materials.of_taxa("later annotations", read(self.later, self.truth.codes, later), self.truth.taxa)
            design, about["description"] = (
                designs.temporal(materials, training, certain, after, later),
                "A temporal split.",
            )
        else:
            truth, clusters = materials.of_taxa("truth", certain, self.truth.taxa), None
            about["description"] = f"Holds out {self.share:.0%} of the proteins at random"
            if self.identity is not None:
                annotated = np.union1d(training["protein"], truth["protein"])
                clusters = designs.identity_clusters(materials, annotated, self.identity, self.cluster_search)
                about["description"] += f", in whole clusters at {self.identity:.0%} identity by {self.cluster_search}"
            design = designs.held_out(materials, training, truth, self.share, self.folds, self.seed, clusters)
        for evidence in self.evidence:
            materials.add_evidence(*evidence.read())
        return freeze(folder, materials, design, about, self.searches, weights=self.weights(ontology))
