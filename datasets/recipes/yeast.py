"""`yeast` (SGD 2011 to 2026) and `yeast-cv` (SGD 2011, 9:1, twenty times), with sixteen sources as in GMUP."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import Floats
from cafabench.datasets.building.coexpression import coexpressed
from cafabench.datasets.building.designs import held_out, temporal
from cafabench.datasets.building.freezing import freeze
from cafabench.datasets.building.materials import Materials, Source
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.annotations import read_annotations
from cafabench.datasets.readers.codes import EXPERIMENTAL
from cafabench.datasets.readers.fasta import read_fasta
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.readers.pairs import Pairs, read_complexes, read_pairs
from cafabench.datasets.readers.text import open_text
from cafabench.datasets.recipes.bundled import bundled_hits, bundled_table
from cafabench.datasets.recipes.download import fetch
from cafabench.datasets.split import SUBSETS, Split

ABOUT = {
    "credit": [
        "Annotations and sequences: the curators of the Saccharomyces Genome Database.",
        "Gene Ontology: the GO Consortium (CC BY 4.0).",
    ],
    "admitted": {"sequences": "a later release of the reference genome; its descriptions are dropped"},
}


def build(folder: Path) -> Split:
    materials, before = _materials(EXPERIMENTAL)
    later = Ontology(bundled_table("go-2026"))
    after = materials.annotations("sgd.gaf.gz", read_annotations(fetch("sgd.gaf.gz"), later), later)
    description = "Yeast proteins first annotated by experiment, in an aspect, between 2011-12 and 2026-01."
    about = {"name": "yeast", "description": description, "t1": "2026-01-27", **ABOUT}
    design = temporal(materials, before, before, after, later, SUBSETS[:2])
    return freeze(folder, materials, design, about, ready_hits=bundled_hits("yeast"))


def build_cv(folder: Path, codes: Collection[str] | None = EXPERIMENTAL) -> Split:
    materials, rows = _materials(codes)
    about = {"name": "yeast-cv", "description": "Yeast as annotated in 2011-12, divided 9:1 twenty times.", **ABOUT}
    return freeze(folder, materials, held_out(materials, rows, rows, 0.1, 20), about, ready_hits=bundled_hits("yeast"))


def _materials(codes: Collection[str] | None) -> tuple[Materials, pd.DataFrame]:
    ontology, proteins = read_ontology(fetch("gene_ontology.1_2.obo.gz")), read_fasta(fetch("orf_trans.fasta.gz"))
    with open_text(fetch("orf_trans.fasta.gz")) as text:
        names = [found.groups() for _, line in text.lines() if (found := re.match(r">(\S+) (\S+) SGDID:(\w+)", line))]
    proteins = proteins.set_column(1, "name", pa.array([gene for _, gene, _ in names]))
    materials = Materials(ontology, proteins.set_column(2, "taxon", pa.repeat(559292, len(proteins))), "2012-01-04")
    materials.name_also([name.upper() for row in names for name in row], [row[0] for row in names for _ in row])
    assert materials.aliases
    materials.aliases = replace(materials.aliases, respell=pc.utf8_upper)
    for source, pairs in _evidence():
        materials.add_evidence(source, pairs)
    name = "gene_association.sgd.gz"
    return materials, materials.annotations(name, read_annotations(fetch(name), ontology, codes))


def _evidence() -> Iterator[tuple[Source, Pairs]]:
    for name, file, year in (("spellman", "yeastCC", 1998), ("gasch", "gaschYHS", 2000), ("causton", "causton", 2001)):
        genes, values = _expression(file)
        values = np.log2(values) if name == "causton" else values  # the others are log ratios already
        yield Source(name, "expression", str(year), f"{name.title()} et al. {year}"), coexpressed(genes, values)

    mips = pd.read_csv(fetch("PPI_141105.tab.gz"), sep="|", dtype=str, quoting=3, encoding="latin-1").fillna("")
    ito, uetz = mips["ref"].str.contains("11283351"), mips["ref"].str.contains("10688190")
    for source, rows in {
        Source("mips-physical", "physical", "2005-11", "MIPS"): mips["evi"].str.contains("902.01.01.02.01")
        & ~ito
        & ~uetz,
        Source("mips-genetic", "genetic", "2005-11", "MIPS"): mips["evi"].str.contains("902.01.01.02.02"),
        Source("ito", "physical", "2001", "Ito et al. 2001"): ito,
        Source("uetz", "physical", "2000", "Uetz et al. 2000"): uetz,
    }.items():
        yield source, Pairs.of(mips[rows][["orf1", "orf2"]].to_numpy())

    bind = pd.read_csv(fetch("BINDyeast.sif"), sep="\t", header=None, dtype=str, quoting=3, keep_default_na=False)
    admitted = "undated, but BIND's curation ended years before t0"
    yield Source("bind", "physical", None, "BIND", admitted), Pairs.of(bind[bind[1] == "pp"][[0, 2]].to_numpy())
    yield Source("collins", "physical", "2007", "Collins et al. 2007"), read_pairs(fetch("Collins.txt"))

    members = pd.read_csv(fetch("complexcat_data_20062005.gz"), sep="|", header=None, usecols=[0, 1], dtype=str)
    for source, rows in {
        Source("mips-complexes", "complex", "2005-06", "MIPS"): ~members[1].str.match(r"550\b"),
        Source("hms-pci", "complex", "2002", "Ho et al. 2002"): members[1].str.startswith("550.2."),
    }.items():
        yield source, Pairs.within(members[rows].groupby(1)[0].agg(list))
    yield Source("gavin", "complex", "2006", "Gavin et al. 2006"), read_complexes(fetch("gavin_all.txt"))
    yield Source("krogan", "complex", "2006", "Krogan et al. 2006"), read_complexes(fetch("krogan_complexes.txt"))

    numbered = np.array(fetch("yeast_string_genes.txt").read_text().split())
    for channel in ("fusion", "cooccurence", "neighborhood"):
        numbers = np.loadtxt(fetch(f"yeast_string_{channel}_adjacency.txt"), usecols=(0, 1), dtype=int)
        source = Source(f"string-{channel}", "functional", None, "STRING", "undated, but computed from genomes alone")
        yield source, Pairs.of(numbered[numbers - 1].tolist())


def _expression(name: str) -> tuple[list[str], Floats]:
    """The gene names and values of the largest numeric matrix in an R data file."""
    from rdata.conversion import convert
    from rdata.parser import RObjectType, parse_file

    seen: dict[int, Any] = {}
    todo: list[Any] = [parse_file(fetch(f"{name}.rda")).object]
    while todo:
        node = todo.pop()
        if isinstance(node, list | tuple):
            todo.extend(node)
        elif hasattr(node, "__dataclass_fields__") and seen.setdefault(id(node), node) is node:
            todo.extend(child for child in vars(node).values() if id(child) not in seen)
    numeric = (node for node in seen.values() if hasattr(node, "info") and node.info.type == RObjectType.REAL)
    matrix = convert(max(numeric, key=lambda node: len(node.value)), default_encoding="ascii")
    matrix = matrix if matrix.shape[0] > matrix.shape[1] else matrix.T
    return [str(gene) for gene in matrix.coords[matrix.dims[0]].values], np.array(matrix, float)
