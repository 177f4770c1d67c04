"""`human`: seven species as annotated in January 2019, and the human proteins annotated by September 2022."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.building import designs
from cafabench.datasets.building.coexpression import coexpressed
from cafabench.datasets.building.freezing import Draft
from cafabench.datasets.building.hic import hic_network
from cafabench.datasets.building.materials import Materials, Source
from cafabench.datasets.manifest import SUBSETS, About
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.annotations import read_annotations
from cafabench.datasets.readers.codes import EXPERIMENTAL
from cafabench.datasets.readers.fasta import read_fasta
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.readers.pairs import Pairs
from cafabench.datasets.readers.vectors import read_vectors
from cafabench.datasets.recipes.cafa3 import extract_of_2017

SPECIES = ("arabidopsis", "fly", "human", "mouse", "rat", "worm", "zebrafish")
SCREENS = {"rual2005": "PMID:16189514", "rolland2014": "PMID:25416956", "hein2015": "PMID:26496610"}
HIC_CONTACTS = 380_000  # leaves about as many pairs as the human interactions have
SEARCHES = ("blastp", "psiblast", "diamond")
INCOMPLETE_CODES = ("TAS", "EXP")  # the human GAF of 2019 lacks a sixth of the MF annotations with these
ABOUT = About(
    name="human",
    description="Human proteins first annotated by experiment, in an aspect, between 2019-01 and 2022-09.",
    t1="2022-09-12",
    credit=[
        "Gene Ontology: the GO Consortium (CC BY 4.0).",
        "Annotations: the curators of UniProt-GOA and the GO Consortium (CC BY 4.0); at t1 through NCBI gene2go and "
        "Bioconductor's org.Hs.eg.db (Artistic-2.0).",
        "Sequences: UniProtKB/Swiss-Prot 2014_01 (CC BY 4.0).",
    ],
    notes=[
        "The annotations at t0 and t1 come through different pipelines, and the sequences date from 2014.",
        "One term, GO:1990837, is true of a quarter of the MF targets.",
    ],
)


def prepare(sources: Path) -> Draft:
    ontology = read_ontology(sources / "ontology/go-2019-01-27.obo.xz")
    later = read_ontology(sources / "ontology/go-basic-2022-07-01.obo.xz")
    materials = Materials(ontology, read_fasta(sources / "sequences/swissprot-2014-01-subset.fasta.xz"), "2019-01-27")

    names = [f"goa-{species}-2019-01.gaf.gz" for species in SPECIES]
    releases = {name: read_annotations(sources / "annotations" / name, ontology, None) for name in names}
    at_t0 = pd.concat(materials.annotations(name, [release]) for name, release in releases.items())
    before = materials.of_codes("training rows", at_t0, EXPERIMENTAL)
    name = "ncbi-human-2022-09.gaf.gz"
    at_t1 = materials.annotations(name, [read_annotations(sources / "annotations" / name, later, None)], later)
    after = materials.of_codes("later rows", at_t1, EXPERIMENTAL)

    _add_interactions(materials, pa.concat_tables(release.rows for release in releases.values()), "2019-01-14")
    evidence = sources / "evidence"
    materials.add_evidence(
        Source("trapnell2014", "expression", "2014", "Trapnell et al. 2014, through HSMMSingleCell (Artistic-2.0)"),
        coexpressed(*read_vectors(evidence / "human-expression-trapnell2014.tsv.gz")),
    )
    materials.add_evidence(
        Source(
            "hic-imr90",
            "hic",
            credit="IMR90 contacts from cooler's test data; gene spans from biovizBase (Artistic-2.0)",
            admitted="undated, but contact counts owe nothing to annotations",
        ),
        hic_network(evidence / "human-hic-imr90-2mb.bg2.xz", evidence / "human-genes-hg19.bed.gz", HIC_CONTACTS),
    )
    design = designs.temporal(materials, before, before, after, later, SUBSETS[:2])
    truth = _without_older_annotations(materials, design.truth, after, later)
    any_code = designs.most_specific(designs.on_earlier_terms(at_t1, later, materials), ontology)
    design = replace(
        design,
        truth=truth,
        known=design.known[designs.in_aspects_of(design.known, truth, ontology)],
        electronic=designs.electronic_only(at_t0),
        all_code_truth=any_code[any_code["protein"].isin(truth["protein"])],
    )
    return Draft(materials, design, ABOUT)


def _without_older_annotations(
    materials: Materials, truth: pd.DataFrame, after: pd.DataFrame, later: Ontology
) -> pd.DataFrame:
    """The human GAF of 2019 has a hole, so some old annotations would pass for new ones.

    A target leaves an aspect if Swiss-Prot annotated it there in 2017, or if all its later evidence there is of the
    kinds that the GAF lacks. Protein binding counts in neither.
    """
    ontology = materials.ontology
    older = extract_of_2017(materials, materials.proteins.select(["name", "protein"]).to_pandas())
    was_annotated = designs.in_aspects_of(truth, older[~designs.is_binding(older, ontology)], ontology)
    trusted = after[~after["evidence"].isin(INCOMPLETE_CODES) & ~designs.is_binding(after, later)]
    is_new = np.isin(designs.target_aspects(truth, ontology), designs.target_aspects(trusted, later))
    left_out = {"annotated in 2017": was_annotated.sum(), "only TAS or EXP": (~was_annotated & ~is_new).sum()}
    kept = truth[~was_annotated & is_new]
    materials.account("truth rows", len(kept), Counter(left_out))
    return kept


def _add_interactions(materials: Materials, annotations: pa.Table, date: str) -> None:
    """The With/From column names physical partners in IPI rows, and genetic ones in IGI rows."""
    rows = annotations.filter(pc.field("evidence").isin(["IPI", "IGI"])).to_pandas()
    rows = rows.assign(partner=rows["partners"].str.findall(r"UniProtKB:(\w+)")).explode("partner").dropna()
    source = rows["evidence"].map({"IPI": "physical", "IGI": "genetic"})
    for screen, reference in SCREENS.items():
        source = source.mask((rows["evidence"] == "IPI") & (rows["reference"] == reference), screen)
    for name in ("physical", *SCREENS, "genetic"):
        credit = f"UniProt-GOA {SCREENS.get(name, '')}".strip()
        pairs = Pairs.of(rows[source == name][["protein", "partner"]].to_numpy())
        materials.add_evidence(Source(name, "genetic" if name == "genetic" else "physical", date, credit), pairs)
