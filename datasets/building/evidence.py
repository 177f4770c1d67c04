"""A user's file of evidence, as `--evidence` names it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cafabench.datasets.building.coexpression import MAX_GENES, coexpressed
from cafabench.datasets.building.hic import hic_network
from cafabench.datasets.building.materials import Source
from cafabench.datasets.dates import checked_date
from cafabench.datasets.networks import KINDS
from cafabench.datasets.readers.pairs import Pairs, read_complexes, read_pairs
from cafabench.datasets.readers.source import TableFile
from cafabench.datasets.readers.vectors import read_vectors
from cafabench.runtime.errors import InputError
from cafabench.runtime.notation import parse

_OF_SOURCE = {"name", "date", "credit", "admit"}
_OF_HIC = {"genes", "threshold"}
_OF_TABLE = {"format", "sheet", "protein", "protein1", "protein2", "type"}


@dataclass(frozen=True)
class Evidence:
    """A file of pairs, complexes, expression values or Hi-C contacts."""

    path: str
    kind: str
    settings: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, written: str) -> "Evidence":
        """From text such as `biogrid.txt[kind=physical,date=2018-06]`."""
        path, given = parse(written)
        settings = {key: ", ".join(values) for key, values in given.items()}
        return cls(path, settings.pop("kind", "physical"), settings)

    def __post_init__(self) -> None:
        needed = _OF_HIC if self.kind == "hic" else set()
        if self.kind not in KINDS or not needed <= self.settings.keys() <= needed | _OF_SOURCE | _OF_TABLE:
            raise InputError(
                f"Cannot use the settings of {self.path}. Evidence takes kind ({', '.join(KINDS)}), date, name, "
                "credit, admit, and the names of its columns; kind=hic also needs genes and threshold."
            )

    def read(self) -> tuple[Source, Pairs]:
        settings = self.settings
        source = Source(
            name=settings.get("name") or Path(self.path).name.split(".")[0],
            kind=self.kind,
            date=checked_date(settings["date"]) if "date" in settings else None,
            credit=settings.get("credit", ""),
            admitted=settings.get("admit", ""),
        )
        if self.kind == "hic":
            if not re.fullmatch(r"\d+\.?\d*([eE]\d+)?", settings["threshold"]):
                raise InputError(f"The threshold of {self.path} must be a number of contacts.")
            return source, hic_network(self.path, settings["genes"], float(settings["threshold"]))
        file = TableFile(Path(self.path), {key: [value] for key, value in settings.items() if key in _OF_TABLE})
        if self.kind == "expression":
            return source, coexpressed(*read_vectors(file, MAX_GENES))
        return source, read_complexes(file) if self.kind == "complex" else read_pairs(file, self.kind)
