"""What a leaderboard keeps about its split, so that it can be shown and rebuilt where the split is absent."""

from dataclasses import dataclass, field

import numpy as np

from cafabench.datasets.dates import is_later
from cafabench.datasets.manifest import PublishedRow, SearchRecord
from cafabench.datasets.split import Split
from cafabench.leaderboard.records import Provenance


@dataclass(frozen=True)
class SplitFacts:
    """Unless noted, each field is the manifest's."""

    name: str
    checksum: str
    t0: str | None = None
    t1: str | None = None
    ontology: str = ""
    folds: int = 1
    held_out: bool = False
    protocol: str = "cafa"  # the split's own
    description: str = ""
    is_validation: bool = False
    has_known_terms: bool = False
    has_families: bool = False
    targets: int = 0
    targets_without_sequence: int = 0
    searches: dict[str, SearchRecord] = field(default_factory=dict)
    credit: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    published: list[PublishedRow] = field(default_factory=list)
    reconstruction_shift: float | None = None

    @classmethod
    def of(cls, split: Split) -> "SplitFacts":
        manifest, targets = split.manifest, split.target_rows()
        return cls(
            name=split.name,
            checksum=split.checksum,
            t0=manifest["t0"],
            t1=manifest.get("t1"),
            ontology=manifest["ontology"],
            folds=len(split.folds),
            held_out=manifest["held_out"],
            protocol=split.protocol,
            description=manifest.get("description") or "",
            is_validation=split.is_validation,
            has_known_terms=len(split.table("known")) > 0,
            has_families=split.families is not None,
            targets=len(targets),
            targets_without_sequence=int(np.count_nonzero(~split.has_sequence[targets])),
            searches=manifest["searches"],
            credit=manifest.get("credit") or [],
            notes=manifest.get("notes") or [],
            published=split.published,
            reconstruction_shift=manifest.get("reconstruction_shift"),
        )

    def may_have_leaked_to(self, method: Provenance) -> bool:
        """Whether a method declares outside data that is undated, or newer than the split's training data."""
        if self.t0 and method.trained_until:
            return is_later(method.trained_until, self.t0)
        return bool(method.trained_on or method.trained_until)
