"""Rebuild the data that the package carries: `python -m cafabench.datasets.recipes.bundle SOURCES OUT`."""

import logging
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa

from cafabench.datasets.building.freezing import write_table
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.recipes import cafa3, human, yeast
from cafabench.datasets.recipes.bundled import SMALLEST

ALL_SEARCHES = ("blastp", "psiblast", "diamond")


def bundle(sources: Path, out: Path) -> None:
    human.build(out / "human", sources, ALL_SEARCHES, SMALLEST)
    write_lookups(sources, out)
    (out / "hits").mkdir()
    # The folds of yeast-cv share yeast's database, so every yeast protein is searched once for both.
    for name, build, searches in (("cafa3", cafa3.build, ("blastp", "diamond")), ("yeast", yeast.search_all, ALL_SEARCHES)):
        pass


def write_lookups(sources: Path, out: Path) -> None:
    """What the downloaded splits need beyond `human`: the graph of a recent GO, and gene symbols."""
    recent = read_ontology(sources / "ontology/go-basic-2026-05-19.obo.xz").table
    write_table(recent.set_column(1, "name", pa.repeat("", len(recent))), out / "go-2026.parquet", SMALLEST)
    entries = pd.read_csv(sources / "sequences/uniprot-2016-entries.tsv.xz", sep="\t", keep_default_na=False)
    entries = entries[entries["gene"] != ""].sort_values("entry_name")
    genes = {"name": entries["entry_name"], "gene": entries["gene"], "taxon": entries["taxon"]}
    write_table(pa.table(genes), out / "genes.parquet", SMALLEST)
