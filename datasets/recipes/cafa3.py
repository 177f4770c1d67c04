"""`cafa3`: the official targets and truth of CAFA3, with a reconstructed training set and ontology."""

from collections import Counter

import pandas as pd
import pyarrow as pa

from cafabench.datasets.building.designs import LIMITED_KNOWLEDGE, NO_KNOWLEDGE, Design, drop_bare_binding
from cafabench.datasets.building.freezing import Draft
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.manifest import About, PublishedRow
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.annotations import FIELDS, Annotations, read_annotations
from cafabench.datasets.readers.fasta import SCHEMA, read_fasta
from cafabench.datasets.recipes.bundled import bundled_table
from cafabench.datasets.recipes.download import PinnedFiles
from cafabench.datasets.recipes.interactions import add_interactions

FILES = PinnedFiles(
    {
        ("Rostlab/goPredSim", "77476889b6b5d0bf4fdaf50024851c2a61ab513a", "data/target_embeddings"): {
            "cafa3_targets.fasta": "c0cc07451349f8ff5eb78f758c967fd3f30d12e70c522c9733c0afe24ae41a83",
        },
        ("TurkuNLP/CAFA3", "8e77cde6b31d05d1567dee1080a2f649be8fc5cb", "data"): {
            "Swissprot_evidence.tsv.gz": "7b124492e1da24879eca1375ffb217aadbdd6613b464adaf4c86ad4b285acdc9",
        },
        (
            "ashleyzhou972/CAFA_assessment_tool",
            "910af41cd1e8b7751a68061de2c3fe77cd7c6148",
            "ID_conversion/CAFA_mapping",
        ): {
            "sp_species.10090.map": "dd7502ab14733e55a35c8e7d1f6b3ca7266753e1560b5c68afcd502220b16253",
            "sp_species.10116.map": "3d2f25452e32ae0e3887ed3410fbf6694a78fea6b4b3efce4651c8faa53a8e0e",
            "sp_species.284812.map": "c6c8c2221efb041e951856d6fa0a1d639ca577f3866113ebc3d9a0f44f265cfa",
            "sp_species.3702.map": "261a024ee4aa7d54e217b7dfdf185503832fa341360bedb84431b0c4b2190a2c",
            "sp_species.9606.map": "edd89d276d369e9853653a0d6af07cda99c38d7fbc074cfda63669ebd23e7c71",
        },
        (
            "ashleyzhou972/CAFA_assessment_tool",
            "910af41cd1e8b7751a68061de2c3fe77cd7c6148",
            "precrec/benchmark/CAFA3_benchmarks/groundtruth",
        ): {
            "leafonly_BPO.txt": "987384bd1198cbf99590544280cb60e724a250dc7898e53b58b8c49be04c7c02",
            "leafonly_CCO.txt": "18275fe1c20413ec564fed5dcff1be550356b10f720cf2b3f4390e0d80ab290e",
            "leafonly_MFO.txt": "d76a5d6e069fc7fd392e785d1f31b6986a0b10fd9747e5ac0e8bc6e811ecfc85",
        },
        (
            "ashleyzhou972/CAFA_assessment_tool",
            "910af41cd1e8b7751a68061de2c3fe77cd7c6148",
            "precrec/benchmark/CAFA3_benchmarks/lists",
        ): {
            "bpo_all_type1.txt": "ccb1342cc039c6b12c75a7b253e73f370859d4d4aeeb7d0e07397b9ed8f87bff",
            "bpo_all_type2.txt": "cdbc17371895df98f8dbcb832f87e0fd05f607abd3851bebc48ef708a450d9a0",
            "cco_all_type1.txt": "3820d3852f32fcb15d52833a9a27cdd43d54cf4fc43daf839b3244bcf3967c73",
            "cco_all_type2.txt": "77b4ae608a66153b17a9d2d4a7e3b2985746e08de89f658796db66183858f6cf",
            "mfo_all_type1.txt": "897e5c9091fea1e9524aa90eea7fb78002121465fa2aebfec82cab2efaad801b",
            "mfo_all_type2.txt": "abdab4f2a6a91924dc0065e874a04716cbfb16defaa8cee09e8712193d49b0c1",
        },
    }
)
EXTRACT = "Swissprot_evidence.tsv.gz"
SEARCHES = ("blastp", "psiblast", "diamond")
ASPECTS = {"MF": "mfo", "BP": "bpo", "CC": "cco"}
MAPPED_TAXA = (9606, 10090, 10116, 3702, 284812)
ABOUT = About(
    name="cafa3",
    description="The official CAFA3 benchmark (Zhou et al. 2019).",
    t1="2017-11",
    credit=[
        "Targets and truth: the CAFA3 organisers, from the work of the UniProt-GOA and GO Consortium curators.",
        "Training annotations: UniProtKB/Swiss-Prot (CC BY 4.0), as extracted by team TurkuNLP.",
        "Gene Ontology: the GO Consortium (CC BY 4.0). Gene symbols: UniProt and NCBI HomoloGene.",
    ],
    notes=["The training set and the ontology are reconstructed, so scores differ a little from published ones."],
    admitted={"ontology": "GO 2019-01-27 stands in for CAFA3's own release of 2016"},
    reconstruction_shift=0.030,
    published=[
        PublishedRow(
            method=method,
            subset="no-knowledge",
            metric="fmax",
            protocol="cafa",
            scores=dict(zip(ASPECTS, fmax, strict=True)),
            source="Zhou et al. 2019",
        )
        for method, fmax in {
            "CAFA3 best team": (0.618, 0.397, 0.615),
            "CAFA3 BLAST": (0.416, 0.263, 0.458),
            "CAFA3 naive": (0.327, 0.259, 0.542),
        }.items()
    ],
)


def prepare() -> Draft:
    ontology = Ontology(bundled_table("human/ontology"))
    pool = bundled_table("human/proteins").to_pandas()
    lists = pd.DataFrame(
        [
            (protein, list(ontology.aspects).index(aspect), subset)
            for aspect, prefix in ASPECTS.items()
            for subset in (NO_KNOWLEDGE, LIMITED_KNOWLEDGE)
            for protein in FILES.fetch(f"{prefix}_all_type{subset + 1}.txt").read_text().split()
        ],
        columns=["target", "aspect", "subset"],
    )
    targets = read_fasta(FILES.fetch("cafa3_targets.fasta")).to_pandas()
    targets = targets[targets["protein"].isin(lists["target"])].assign(
        taxon=lambda t: t["protein"].str[1:-7].astype(int)
    )

    # A target takes the place of its Swiss-Prot entry, so that it keeps its annotations and partners.
    entries = _entries(targets, pool)
    targets["name"] = targets["protein"].map(entries.groupby("protein")["name"].min()).fillna("")
    others = pool[~pool["name"].isin(entries["name"])]
    materials = Materials(ontology, pa.Table.from_pandas(pd.concat([others, targets]), SCHEMA, False), "2017-02-13")
    entries = pd.concat([entries, others[["name", "protein"]]])

    extract = drop_bare_binding(materials, "training rows", extract_of_2017(materials, entries), ontology)

    lists = lists.assign(protein=materials.find(lists["target"].tolist()))

    def with_subset(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(aspect=ontology.aspect_of[rows["term"]]).merge(lists, how="left")

    leaked = with_subset(extract)["subset"].notna().to_numpy()
    materials.account(
        "training rows, by target", int((~leaked).sum()), Counter({"target in its scored aspect": leaked.sum()})
    )
    names = [f"leafonly_{prefix.upper()}.txt" for prefix in ASPECTS.values()]
    truth = with_subset(
        pd.concat(materials.annotations(name, [read_annotations(FILES.fetch(name), ontology)]) for name in names)
    )
    materials.account("truth rows", int(truth["subset"].count()), Counter({"in no list": truth["subset"].isna().sum()}))

    add_interactions(materials, entries)
    return Draft(materials, Design(extract[~leaked], truth.dropna()[["protein", "term", "subset"]].astype(int)), ABOUT)


def extract_of_2017(materials: Materials, entries: pd.DataFrame) -> pd.DataFrame:
    """Swiss-Prot's experimental annotations of 2017-02. `entries` gives the `protein` for each entry `name`."""
    extract = read_annotations(FILES.fetch(EXTRACT), materials.ontology)
    rows = extract.rows.to_pandas().rename(columns={"protein": "name"}).merge(entries, how="left").fillna("")
    return materials.annotations(EXTRACT, [Annotations(pa.Table.from_pandas(rows[list(FIELDS)]), extract.left_out)])


def _entries(targets: pd.DataFrame, pool: pd.DataFrame) -> pd.DataFrame:
    """Each target's entry names: from CAFA's maps, else by sequence and taxon."""
    maps = (FILES.fetch(f"sp_species.{taxon}.map") for taxon in MAPPED_TAXA)
    mapped = pd.concat(pd.read_csv(path, sep="\t", names=["protein", "name"]) for path in maps)
    rest = targets[~targets["protein"].isin(mapped["protein"])]
    alike = rest.drop(columns="name").merge(pool.drop(columns="protein"))
    return pd.concat([mapped[mapped["protein"].isin(targets["protein"])], alike[["protein", "name"]]])
