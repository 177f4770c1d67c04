"""A frozen split: a folder of Parquet tables, and a manifest with their checksums."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cafabench.datasets.arrays import Floats, Ints, Mask, to_numpy
from cafabench.datasets.manifest import Manifest, PublishedRow, checksum, read_manifest
from cafabench.datasets.networks import Network
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.task import Task
from cafabench.datasets.training import ANNOTATIONS, TrainingData
from cafabench.runtime.cache import digest
from cafabench.runtime.errors import InputError

SECRET = ("truth.parquet", "all-code-truth.parquet", "known.parquet", "weights.parquet")
"""What no task may depend on."""


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """Training data, targets and their truth, frozen in a folder. `load_split` opens one.

    Its tables name proteins by their row in `proteins`, and terms by their position in `ontology`.
    """

    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> "Split":
        """Open a split, and refuse it if any file has changed."""
        return cls(folder, read_manifest(folder))

    def __repr__(self) -> str:
        return f"Split({self.name!r}, checksum={self.checksum!r})"

    @property
    def name(self) -> str:
        """The name that its leaderboard goes by."""
        return self.manifest["name"]

    @property
    def checksum(self) -> str:
        """A digest of all that decides the scores. Results are comparable only if theirs agree."""
        return self.manifest["checksum"]

    @property
    def folds(self) -> range:
        """The numbers of its folds. A temporal split has only fold 0."""
        return range(self.manifest["folds"])

    @property
    def protocol(self) -> str:
        """The name of the protocol that scores this split, unless another is asked for."""
        return self.manifest.get("protocol", "cafa")

    @property
    def default_search(self) -> str | None:
        """The search that stands in for a method's own default, where the split has no frozen hits of that."""
        return self.manifest.get("default_search")

    @property
    def published(self) -> list[PublishedRow]:
        """Results on this benchmark from the literature."""
        return self.manifest.get("published", [])

    @property
    def is_validation(self) -> bool:
        """Whether it is the validation part of another split."""
        return "validation_of" in self.manifest

    def has_table(self, name: str) -> bool:
        """Whether it has an optional table of this `name`, such as `electronic`."""
        return f"{name}.parquet" in self.manifest["files"]

    def table(self, name: str) -> pa.Table:
        """The table of this `name`, such as `truth`, as it is stored."""
        with (self.folder / f"{name}.parquet").open("rb") as file:
            return pq.ParquetFile(file).read().combine_chunks()

    @cached_property
    def ontology(self) -> Ontology:
        """The ontology at t0."""
        return Ontology(self.table("ontology"))

    @cached_property
    def proteins(self) -> pa.Table:
        """The columns `protein` (its id), `name`, `taxon` and `sequence`."""
        return self.table("proteins")

    @cached_property
    def has_sequence(self) -> Mask:
        """For each protein. A target without a sequence is scored, but methods are not asked about it."""
        return to_numpy(pc.binary_length(self.proteins["sequence"])) > 0

    @cached_property
    def families(self) -> Ints | None:
        """A number for each protein, which the targets of one family share; None if the split has no families."""
        if not self.has_table("families"):
            return None
        table, families = self.table("families"), np.arange(len(self.proteins))
        families[to_numpy(table["protein"])] = to_numpy(table["family"])
        return families

    @cached_property
    def terms_of_interest(self) -> Mask | None:
        """For each term, whether it is scored; None if all are."""
        if not self.has_table("terms"):
            return None
        return np.isin(np.arange(len(self.ontology)), to_numpy(self.table("terms")["term"]))

    @property
    def all_code_truth(self) -> pa.Table | None:
        """The targets' later annotations of any evidence code, in every aspect; None if the split lacks them."""
        return self.table("all-code-truth") if self.has_table("all-code-truth") else None

    def target_rows(self, fold: int | None = None) -> Ints:
        """The scored targets of one fold, or of any, as rows of `proteins`."""
        if fold is not None and fold not in self.folds:
            raise InputError(f"{self.name} has no fold {fold}. Its folds are 0 to {self.folds[-1]}.")
        targets = self.table("targets")
        return np.unique(to_numpy((targets if fold is None else targets.filter(pc.field("fold") == fold))["protein"]))

    def weights(self, fold: int = 0) -> Floats:
        """The term weights that scores use."""
        return to_numpy(self.table("weights").column(fold))

    def annotations(self, name: str = "annotations") -> pa.Table:
        """The table `annotations` or `electronic`, with the columns of `ANNOTATIONS`, also where it is not stored."""
        if not self.has_table(name):
            return ANNOTATIONS.empty_table()
        table = self.table(name)
        if "date" not in table.column_names:  # version 1
            table = table.append_column("date", pa.array(np.zeros(len(table), np.int32)))
        return table

    def task(self, fold: int = 0, seed: int = 0) -> Task:
        """What predictors get. It holds copies of the data, and no way back to this folder."""
        targets, annotations = self.target_rows(fold), self.annotations()
        hidden = targets if self.manifest["held_out"] else targets[:0]

        def visible(table: pa.Table) -> pa.Table:
            return table.filter(~np.isin(to_numpy(table["protein"]), hidden)) if len(hidden) else table

        searched = self.table("database") if self.has_table("database") else annotations
        training = TrainingData(
            self.ontology,
            self.proteins,
            visible(annotations),
            searched_rows=np.unique(to_numpy(searched["protein"])),
            frozen_hits={
                name: (self.folder / f"hits-{name}.parquet").read_bytes() for name in self.manifest["searches"]
            },
            electronic_table=visible(self.annotations("electronic")),
        )
        pairs = self.table("evidence")
        source, a, b = (to_numpy(pairs[name]) for name in ("source", "a", "b"))
        networks = tuple(
            Network(about["name"], about["kind"], (a[source == number], b[source == number]), len(self.proteins))
            for number, about in enumerate(self.manifest["evidence"])
        )
        return Task(
            key=digest(checksum(self.manifest, without=SECRET), fold),
            training=training,
            target_rows=targets[self.has_sequence[targets]],
            networks=networks,
            practice_rows=np.setdiff1d(to_numpy(self.table("practice")["protein"]), hidden),
            seed=seed,
        )

    def validation(self) -> "Split":
        """A split made from this one's training data alone, on which to choose settings."""
        from cafabench.datasets.building.validation_part import validation_part

        return validation_part(self)
