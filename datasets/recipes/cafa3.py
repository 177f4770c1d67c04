"""`cafa3`: the official targets and truth of CAFA3, with a reconstructed training set and ontology."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cafabench.datasets.building.designs import Design, without_bare_binding
from cafabench.datasets.building.freezing import freeze
from cafabench.datasets.building.materials import Materials, Source
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.annotations import FIELDS, Annotations, read_annotations
from cafabench.datasets.readers.fasta import SCHEMA, read_fasta
from cafabench.datasets.readers.pairs import Pairs, read_pairs
from cafabench.datasets.recipes.bundled import bundled_hits, bundled_table
from cafabench.datasets.recipes.download import fetch
from cafabench.datasets.split import Split

ASPECTS = {"MF": "mfo", "BP": "bpo", "CC": "cco"}
MAPPED_TAXA = (9606, 10090, 10116, 3702, 284812)
BIOGRID = ("HSapiens", "MMusculus", "RNorvegicus", "AThaliana", "DMelanogaster", "CElegans", "SPombe")
ABOUT = {
    "name": "cafa3",
    "description": "The official CAFA3 benchmark (Zhou et al. 2019).",
    "t1": "2017-11",
    "credit": [
        "Targets and truth: the CAFA3 organisers, from the work of the UniProt-GOA and GO Consortium curators.",
        "Training annotations: UniProtKB/Swiss-Prot (CC BY 4.0), as extracted by team TurkuNLP.",
        "Gene Ontology: the GO Consortium (CC BY 4.0). Gene symbols: UniProt and NCBI HomoloGene.",
    ],
    "notes": ["The training set and the ontology are reconstructed, so scores differ a little from published ones."],
    "admitted": {"ontology": "GO 2019-01-27 stands in for CAFA3's own release of 2016"},
    "published": [
        {"method": method, "subset": "no-knowledge", "fmax": dict(zip(ASPECTS, fmax, strict=True))}
        for method, fmax in {
            "CAFA3 best team": (0.618, 0.397, 0.615),
            "CAFA3 BLAST": (0.416, 0.263, 0.458),
            "CAFA3 naive": (0.327, 0.259, 0.542),
        }.items()
    ],
}


def build(folder: Path) -> Split:
    ontology, pool = Ontology(bundled_table("human/ontology")), bundled_table("human/proteins").to_pandas()
    lists = pd.DataFrame(
        [
            (protein, list(ontology.aspects).index(aspect), subset)
            for aspect, prefix in ASPECTS.items()
            for subset in (0, 1)
            for protein in fetch(f"{prefix}_all_type{subset + 1}.txt").read_text().split()
        ],
        columns=["target", "aspect", "subset"],
    )
    targets = read_fasta(fetch("cafa3_targets.fasta")).to_pandas()
    targets = targets[targets["protein"].isin(lists["target"])].assign(
        taxon=lambda t: t["protein"].str[1:-7].astype(int)
    )

    # A target takes the place of its Swiss-Prot entry, so that it keeps its annotations and partners.
    entries = _entries(targets, pool)
    others = pool[~pool["name"].isin(entries["name"])]
    materials = Materials(ontology, pa.Table.from_pandas(pd.concat([others, targets]), SCHEMA, False), "2017-02-13")
    entries = pd.concat([entries, others[["name", "protein"]]])

    extract = read_annotations(fetch("Swissprot_evidence.tsv.gz"), ontology)
    rows = extract.rows.to_pandas().rename(columns={"protein": "name"}).merge(entries, how="left").fillna("")
    renamed = Annotations(pa.Table.from_pandas(rows[list(FIELDS)]), extract.left_out)
    training = without_bare_binding(materials.annotations("Swissprot_evidence.tsv.gz", renamed), ontology)

    lists = lists.assign(protein=materials.find(lists["target"].tolist()))

    def with_subset(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(aspect=ontology.aspect_of[rows["term"]]).merge(lists, how="left")

    leaked = with_subset(training)["subset"].notna().to_numpy()
    materials.account("training rows", int((~leaked).sum()), Counter({"target in its scored aspect": leaked.sum()}))
    names = [f"leafonly_{prefix.upper()}.txt" for prefix in ASPECTS.values()]
    truth = with_subset(
        pd.concat(materials.annotations(name, read_annotations(fetch(name), ontology)) for name in names)
    )
    materials.account("truth rows", int(truth["subset"].count()), Counter({"in no list": truth["subset"].isna().sum()}))

    _add_networks(materials, entries)
    design = Design(training[~leaked], truth.dropna()[["protein", "term", "subset"]].astype(int))
    return freeze(folder, materials, design, ABOUT, ready_hits=bundled_hits("cafa3"))


def _entries(targets: pd.DataFrame, pool: pd.DataFrame) -> pd.DataFrame:
    """Each target's entry names: from CAFA's maps, else by sequence and taxon."""
    maps = (fetch(f"sp_species.{taxon}.map") for taxon in MAPPED_TAXA)
    mapped = pd.concat(pd.read_csv(path, sep="\t", names=["protein", "name"]) for path in maps)
    rest = targets[~targets["protein"].isin(mapped["protein"])]
    alike = rest.drop(columns="name").merge(pool.drop(columns="protein"))
    return pd.concat([mapped[mapped["protein"].isin(targets["protein"])], alike[["protein", "name"]]])


def _add_networks(materials: Materials, entries: pd.DataFrame) -> None:
    """iRefIndex names human genes by symbol, and BioGRID any gene by Entrez id."""
    genes = bundled_table("genes").to_pandas().merge(entries)
    entrez = pd.read_csv(fetch("homologene.data.xz"), sep="\t", usecols=[1, 2, 3], header=None, keep_default_na=False)
    entrez = entrez.set_axis(["taxon", "entrez", "gene"], axis=1).replace({"taxon": {4896: 284812}})
    entrez = entrez.assign(gene=entrez["gene"].str.upper()).merge(genes.assign(gene=genes["gene"].str.upper()))
    human = genes[genes["taxon"] == 9606]
    materials.name_also([*human["gene"], *entrez["entrez"].astype(str)], [*human["protein"], *entrez["protein"]])

    iref = read_pairs(fetch("iref_mitab_miscore_2013_08_12_interactome.txt"))
    materials.add_evidence(Source("irefindex", "physical", "2013-08-12", "iRefIndex"), iref)
    edges = np.concatenate([np.loadtxt(fetch(f"{species}.el"), str) for species in BIOGRID])
    admitted = "undated, but from about 2013"
    materials.add_evidence(Source("biogrid", "physical", None, "BioGRID", admitted), Pairs.of(edges.tolist()))
