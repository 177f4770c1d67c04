"""Rebuild the data that the package carries: `python -m cafabench.datasets.recipes.bundle SOURCES OUT`."""

import logging
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cafabench.datasets.building.freezing import write_table
from cafabench.datasets.catalog import load_split
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.recipes import human
from cafabench.runtime.files import atomic

SMALLEST = 22  # the level of compression
EVERY_SEARCH = ("blastp", "psiblast", "diamond")
SHIPPED_HITS = {"cafa3": ("blastp", "diamond"), "yeast": EVERY_SEARCH}


def bundle(sources: Path, out: Path) -> None:
    with atomic(out) as draft:
        human.build(draft / "human", sources, EVERY_SEARCH, SMALLEST)
        write_lookups(sources, draft)
        write_hits(draft / "hits")


def write_lookups(sources: Path, out: Path) -> None:
    """What the downloaded splits need beyond `human`: the graph of a recent GO, and gene symbols."""
    recent = read_ontology(sources / "ontology/go-basic-2026-05-19.obo.xz").table
    write_table(recent.set_column(1, "name", pa.repeat("", len(recent))), out / "go-2026.parquet", SMALLEST)
    entries = pd.read_csv(sources / "sequences/uniprot-2016-entries.tsv.xz", sep="\t", keep_default_na=False)
    entries = entries[entries["gene"] != ""].sort_values("entry_name")
    genes = {"name": entries["entry_name"], "gene": entries["gene"], "taxon": entries["taxon"]}
    write_table(pa.table(genes), out / "genes.parquet", SMALLEST)


def write_hits(out: Path) -> None:
    """Yeast's hits cover its training proteins too, which are the targets of `yeast-cv`."""
    out.mkdir()
    for name, programs in SHIPPED_HITS.items():
        task = load_split(name).task()
        for program in programs:
            rows = (
                np.union1d(task.target_rows, task.practice_rows)
                if name == "yeast" or program == "diamond"
                else task.target_rows
            )
            (out / f"{name}-{program}.parquet").write_bytes(task.search(program, rows).to_bytes())


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    bundle(*map(Path, sys.argv[1:]))
