"""GO's taxon constraints: the terms that cannot apply to an organism, such as the nucleus to a bacterium."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cafabench.datasets.arrays import Mask
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.recipes.download import download
from cafabench.datasets.taxonomy import lineage

EUKARYOTA = 2759

_RELEASE = "geneontology/go-ontology/c4a79e9582afb8d9f5b018a1f425fca49025b03c/src"  # of 2025-08-29
_ONLY_IN = "taxon_constraints/only_in_taxon.tsv", "be4c8c59080cd4afb5425f729f34b284b2bb5f936c88186b7af2544083e9d3fc"
_NEVER_IN = "taxon_constraints/never_in_taxon.tsv", "7359244b259fdbcaf2b4c21385d6c6ee8a76703310a246e02ce6673d51f8a125"
_UNIONS = "ontology/imports/go-taxon-groupings.obo", "648cb63eccfb0ffc89073f0c5659adbba1640f37cc39ea9a6255a36e5be4611f"


@dataclass(frozen=True)
class Constraint:
    """A term, with all its descendants, occurs either only or never in some clades."""

    term: str
    clades: tuple[int, ...]  # NCBI taxa
    only: bool

    def forbids(self, taxon: int) -> bool:
        """Whether no organism of this taxon can have the term. Some eukaryotes have plastids, so Eukaryota may."""
        inside = any(clade in lineage(taxon) for clade in self.clades)
        if not self.only:
            return inside
        return not inside and not any(taxon in lineage(clade) for clade in self.clades)


@dataclass(frozen=True)
class TaxonConstraints:
    constraints: tuple[Constraint, ...]

    def forbidden(self, ontology: Ontology, taxon: int) -> Mask:
        """For each term, whether the taxon cannot have it. Nothing is forbidden to a taxon of unknown lineage.

        A constraint on an obsolete term does not pass to its replacement, whose meaning is often wider.
        """
        terms = [rule.term for rule in self.constraints if lineage(taxon) and rule.forbids(taxon)]
        named = np.zeros(len(ontology), np.float32)
        named[[ontology.index[term] for term in terms if term in ontology.index]] = 1
        return np.asarray(ontology.ancestors @ named > 0)


ORGANELLES = TaxonConstraints(
    tuple(
        Constraint(term, (EUKARYOTA,), only=True)
        for term in (
            "GO:0043227",  # membrane-bounded organelle
            "GO:0012505",  # endomembrane system
            "GO:0031974",  # membrane-enclosed lumen
        )
    )
)
"""Our addition. GO leaves these terms open to prokaryotes for the sake of rarities such as the magnetosome, but a
prediction of one nearly always comes from a eukaryotic homologue."""


def taxon_constraints() -> TaxonConstraints:
    """GO's constraints, which are downloaded once, and `ORGANELLES`."""
    only_in, never_in, groupings = (
        download(f"{_RELEASE}/{path}", sha256) for path, sha256 in (_ONLY_IN, _NEVER_IN, _UNIONS)
    )
    unions = _read_unions(groupings)
    return TaxonConstraints(
        (*_read(only_in, unions, only=True), *_read(never_in, unions, only=False), *ORGANELLES.constraints)
    )


def _number(taxon: str) -> int:
    """The number in `NCBITaxon:2`, or in a union's id, which is `NCBITaxon:Union_0000004` or `NCBITaxon_Union:...`."""
    return int(re.findall(r"\d+", taxon)[0])


def _read_unions(path: Path) -> dict[int, list[int]]:
    """The members of each group that is no clade, such as Prokaryota."""
    unions = defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("id:"):
            union = _number(line)
        elif line.startswith("union_of:"):
            unions[union].append(_number(line))
    return unions


def _read(path: Path, unions: dict[int, list[int]], only: bool) -> Iterator[Constraint]:
    for line in path.read_text(encoding="utf-8").splitlines()[1:]:
        term, _, taxon, *_ = line.split("\t")
        clades = unions[_number(taxon)] if "Union" in taxon else [_number(taxon)]
        yield Constraint(term.strip(), tuple(clades), only)
