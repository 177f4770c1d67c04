"""`yeast`: SGD from 2011 to 2026, with sixteen sources of pairs as in GMUP's paper."""

import re
from dataclasses import replace

import pandas as pd
import pyarrow as pa
from xopen import xopen

from cafabench.datasets.building import designs
from cafabench.datasets.building.freezing import Draft
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.manifest import SUBSETS, About
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.annotations import read_annotations
from cafabench.datasets.readers.codes import EXPERIMENTAL
from cafabench.datasets.readers.fasta import read_fasta
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.recipes import yeast_networks
from cafabench.datasets.recipes.bundled import newest_ontology
from cafabench.datasets.recipes.download import PinnedFiles

FILES = PinnedFiles(
    {
        ("bioinfobmcsas/ymc-redox-transcriptome", "57814752da585898e8f5d0849b343ae5cfe4edf0", "inputs"): {
            "sgd.gaf.gz": "1e6a1aa0fec1dfe11aba324fd73a7b457165dc032dbb48558cdc8ca3f208ebc9",
        },
        ("rafaellazo/Bioinformatics", "b372a09d1686e2225dd696fba8ab78d852b7d53d", ""): {
            "orf_trans.fasta.gz": "7e5e0883c6c8688c9cb6151459aaaba8550723fa16965a6c83e1419f8fa28747",
        },
        ("sba1/ontologizer", "82cee39d5ebccd8abd16858f07b2b8495b2dbd88", "ontologizer.tests/data"): {
            "gene_association.sgd.gz": "26f28dbf7cd75f3921dde58ce9be299132c28bd632f2d5e6ada633cb9648e59a",
            "gene_ontology.1_2.obo.gz": "6f38dc71e8b70d2ea5d57a038a7d79a3f5659edda41a4f5e71d68fc335086308",
        },
    }
)
TAXON = 559292
SEARCHES = ("blastp", "psiblast", "diamond")
SOURCES = About(
    credit=[
        "Annotations and sequences: the curators of the Saccharomyces Genome Database.",
        "Gene Ontology: the GO Consortium (CC BY 4.0).",
    ],
    admitted={"sequences": "a later release of the reference genome; its descriptions are dropped"},
)
ABOUT = SOURCES | About(
    name="yeast",
    description="Yeast proteins first annotated by experiment, in an aspect, between 2011-12 and 2026-01.",
    t1="2026-01-27",
)


def prepare() -> Draft:
    materials, annotations = at_t0()
    before = materials.of_codes("training rows", annotations, EXPERIMENTAL)
    later = newest_ontology()
    after = _annotations(materials, "sgd.gaf.gz", later)
    after = materials.of_codes("later rows", after, EXPERIMENTAL)
    design = designs.temporal(materials, before, before, after, later, SUBSETS[:2])
    about = ABOUT | About(backdated_targets=designs.backdated_targets(materials, design, after, later))
    return Draft(materials, replace(design, electronic=designs.electronic_only(annotations)), about)


def at_t0() -> tuple[Materials, pd.DataFrame]:
    """The ontology, sequences and networks, and the annotations of every evidence code."""
    proteins, names = orfs()
    materials = Materials(read_ontology(FILES.fetch("gene_ontology.1_2.obo.gz")), proteins, "2012-01-04")
    materials.name_also(names["name"], names["orf"], any_case=True)
    for source, pairs in (*yeast_networks.coexpression(), *yeast_networks.interactions(), *yeast_networks.genomic()):
        materials.add_evidence(source, pairs)
    return materials, _annotations(materials, "gene_association.sgd.gz", materials.ontology)


def orfs() -> tuple[pa.Table, pd.DataFrame]:
    """The proteins, and each `name` of an `orf`: its own, its gene's and its SGD id."""
    path = FILES.fetch("orf_trans.fasta.gz")
    with xopen(path) as fasta:
        headers = re.findall(r"^>(\S+) (\S+) SGDID:(\w+)", fasta.read(), re.MULTILINE)
    proteins = read_fasta(path, TAXON).set_column(1, "name", pa.array([gene for _, gene, _ in headers]))
    return proteins, pd.DataFrame([(name, row[0]) for row in headers for name in row], columns=["name", "orf"])


def _annotations(materials: Materials, name: str, ontology: Ontology) -> pd.DataFrame:
    return materials.annotations(name, [read_annotations(FILES.fetch(name), ontology, None)], ontology)
