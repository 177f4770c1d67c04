"""A frozen split: a folder of Parquet tables, and a manifest with their checksums."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cafabench.datasets.arrays import Floats, Ints, to_numpy
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.task import Network, Task
from cafabench.runtime.cache import digest, file_digest
from cafabench.runtime.errors import InputError

FORMAT = 1
SUBSETS = ("no-knowledge", "limited-knowledge", "partial-knowledge")
SECRET = ("truth.parquet", "known.parquet", "weights.parquet")
"""What no task may depend on."""


def checksum(manifest: dict[str, Any], without: tuple[str, ...] = ()) -> str:
    """A digest of what decides the scores. It covers the tables' values, so it is the same whatever wrote them."""
    contents = {name: file["content"] for name, file in manifest["files"].items() if name not in without}
    sources = [(source["name"], source["kind"]) for source in manifest["evidence"]]
    return digest(contents, sources, manifest["folds"], manifest["held_out"])


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> "Split":
        """Open a split, and refuse it if any file has changed."""
        path = folder / "manifest.json"
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format"] > FORMAT:
                raise InputError(f"{path} has format {manifest['format']}. Upgrade cafabench to read it.")
            intact = checksum(manifest) == manifest["checksum"] and is_plain_name(manifest["name"])
            expected = {folder / name: file["sha256"] for name, file in manifest["files"].items()}
        except FileNotFoundError:
            raise InputError(f"{folder} is not a split: it has no manifest.json. See `bench split build`.") from None
        except (OSError, json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, AttributeError):
            intact, expected = False, {}
        changed = [file for file, sha256 in expected.items() if not file.is_file() or file_digest(file) != sha256]
        if changed or not intact:
            file = changed[0] if changed else path
            raise InputError(
                f"{file} is missing, truncated or changed since the split was frozen. Restore or rebuild it."
            )
        return cls(folder, manifest)

    def __repr__(self) -> str:
        return f"Split({self.name!r}, checksum={self.checksum!r})"

    @property
    def name(self) -> str:
        return str(self.manifest["name"])

    @property
    def checksum(self) -> str:
        return str(self.manifest["checksum"])

    @property
    def folds(self) -> range:
        return range(self.manifest["folds"])

    def table(self, name: str) -> pa.Table:
        with (self.folder / f"{name}.parquet").open("rb") as file:
            return pq.ParquetFile(file).read().combine_chunks()

    @cached_property
    def ontology(self) -> Ontology:
        return Ontology(self.table("ontology"))

    @cached_property
    def proteins(self) -> pa.Table:
        return self.table("proteins")

    def target_rows(self, fold: int | None = None) -> Ints:
        """The targets of one fold, or of any, as rows of `proteins`."""
        if fold is not None and fold not in self.folds:
            raise InputError(f"{self.name} has no fold {fold}. Its folds are 0 to {self.folds[-1]}.")
        targets = self.table("targets")
        return np.unique(to_numpy((targets if fold is None else targets.filter(pc.field("fold") == fold))["protein"]))

    def weights(self, fold: int = 0) -> Floats:
        """The term weights that scores use."""
        return to_numpy(self.table("weights").column(fold))

    def task(self, fold: int = 0, seed: int = 0) -> Task:
        """What predictors get. It holds copies of the data, and no way back to this folder."""
        targets, training = self.target_rows(fold), self.table("annotations")
        pairs = self.table("evidence")
        source, a, b = (to_numpy(pairs[name]) for name in ("source", "a", "b"))
        hidden = targets if self.manifest["held_out"] else targets[:0]
        return Task(
            key=digest(checksum(self.manifest, without=SECRET), fold),
            ontology=self.ontology,
            protein_table=self.proteins,
            training_table=training.filter(~np.isin(to_numpy(training["protein"]), hidden)),
            target_rows=targets,
            networks=tuple(
                Network(about["name"], about["kind"], (a[source == at], b[source == at]), len(self.proteins))
                for at, about in enumerate(self.manifest["evidence"])
            ),
            searched_rows=np.unique(to_numpy(training["protein"])),
            practice_rows=np.setdiff1d(to_numpy(self.table("practice")["protein"]), hidden),
            frozen_hits={
                name: (self.folder / f"hits-{name}.parquet").read_bytes() for name in self.manifest["searches"]
            },
            seed=seed,
        )


def is_plain_name(name: str) -> bool:
    """A split's name becomes a folder under `--out`, so it must not lead out of it."""
    return name not in ("", ".", "..") and not {"/", "\\"} & set(name)
