"""`lafa`: LAFA's own truth for Sep 2025 to Mar 2026, with a reconstructed training set and ontology."""

import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cafabench.datasets.building import designs
from cafabench.datasets.building.designs import PAIR
from cafabench.datasets.building.freezing import Draft
from cafabench.datasets.building.materials import Materials, Source
from cafabench.datasets.building.validation import Validation
from cafabench.datasets.building.writing import term_weights
from cafabench.datasets.dates import first_day
from cafabench.datasets.manifest import SUBSETS, About, PublishedRow
from cafabench.datasets.ontology import GO_ASPECTS, Ontology
from cafabench.datasets.readers.fasta import SCHEMA
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.readers.pairs import Pairs
from cafabench.datasets.recipes import yeast, yeast_networks
from cafabench.datasets.recipes.bundled import DATA, newest_ontology, sequence_pool
from cafabench.datasets.recipes.download import PinnedFiles
from cafabench.datasets.recipes.interactions import add_interactions
from cafabench.datasets.split import Split

FILES = PinnedFiles(
    {
        (
            "ShazaAzher/Protein-Function-Prediction-System",
            "5705a16b770a8118ec21c582dc71768926b22446",
            "data/processed",
        ): {
            "train_terms.parquet": "66eb532b82328f254ea2c18f2b2b81a7506be92f357bd76cd078564b37e6d1c4",
        },
        (
            "ShazaAzher/Protein-Function-Prediction-System",
            "5705a16b770a8118ec21c582dc71768926b22446",
            "data/raw/Train",
        ): {
            "train_taxonomy.tsv": "0e865812178d5a58d870ce4133c50e35144df5a692f909c3624b0233f38b08a4",
        },
        ("anphan0828/CAFA_forever", "7050d0c00daec2889e585180e2220bb75b5d3c46", "data/releases/Sep_2025_Mar_2026"): {
            "groundtruth_LK.tsv": "05bb36faed9796d9957ffb16ac81a30339d493587a998258f2abc454fec742e1",
            "groundtruth_NK.tsv": "53eaeeab5e137c842e7bce740d392943b45ba3e382c2fb7094ecdb9927e4a635",
            "groundtruth_PK.tsv": "9b224105d9a0276273e4138e1324423020b4032d700bbe70924241adceefc239",
            "groundtruth_terms_of_interest.txt": "209a27a9a5bae0829718f6656a8e7eaf53dbed270c668bf6502ddb5f81857634",
            "method_names.tsv": "8e3ca35c110e346f7eac2d91869b021f5cc3476677b35d9418345aae61fb6ca4",
        },
        (
            "anphan0828/CAFA_forever",
            "7050d0c00daec2889e585180e2220bb75b5d3c46",
            "data/releases/Sep_2025_Mar_2026/results_LK",
        ): {
            "evaluation_best_f_micro_w.tsv": "fed9a37f1b662ecfaa1a00ae529c49f1f1e9e71004d39cc9bc406f055888ae59",
        },
        (
            "anphan0828/CAFA_forever",
            "7050d0c00daec2889e585180e2220bb75b5d3c46",
            "data/releases/Sep_2025_Mar_2026/results_NK",
        ): {
            "evaluation_best_f_micro_w.tsv": "aef2bea2f038cd91e069c65ab9440403ed1521be5a43d84d2ad9a11cc0194f83",
        },
        (
            "anphan0828/CAFA_forever",
            "7050d0c00daec2889e585180e2220bb75b5d3c46",
            "data/releases/Sep_2025_Mar_2026/results_PK",
        ): {
            "evaluation_best_f_micro_w.tsv": "b24ccb93109bc2fe6c6e4fa666409904fdcbc321a4b5e07761890fbf908ae0f8",
        },
        ("anphan0828/CAFA_forever", "7d94276d8a9db4eafd4ad82be8af32e36d0c5cee", "data/releases/Jun_2025_Oct_2025"): {
            "groundtruth_LK.tsv": "b4c69658bccc49a1be65fa878c94945dbc885208ee30ac4006ca2b014b4a0756",
            "groundtruth_NK.tsv": "a4080801247f2568cd46b88d1798d9b32b057c927de050643c6d1e6bd63257b1",
            "groundtruth_PK.tsv": "e722531e58887b6d782181eeb50119a4674d2cf6c03715115ca474d835035d93",
        },
        ("vjcitn/GO.db3", "1c571b08df6c903cb346afd309a079c7eb334fb5", "inst/extdata/go323"): {
            "go_bp_parents.parquet": "aab950278c6a4cc2d88768fadc091d553167cac94d023e91ec5619657bd1693a",
            "go_cc_parents.parquet": "0ccbf4006cfaf5b72bf8ac5a24c4ec81d12e0e7bff0d8b2a708e2685dbec6802",
            "go_mf_parents.parquet": "36f48ccd5ebc7fd34709e02cb3e06c99550e4390806a4e6d4fd71802ab823c83",
            "go_term.parquet": "0ccb755c87f5263ca23dd6a000dd7140731e9d17ae6fcc46546fe62e3a91cc98",
        },
    }
)
SEARCHES = ("diamond",)
T0 = "2025-09-04"
LABELS_DATE = "2025-05-03"  # of the GOA release that CAFA6's labels appear to come from
TEST_WINDOW = "Sep_2025_Mar_2026"
EARLIER_WINDOW = "Jun_2025_Oct_2025"  # despite its name, it appears to end at t0
SUBSET_CODES = ("NK", "LK", "PK")
SOURCE = "LAFA (Phan et al.), Sep 2025 to Mar 2026"
ABOUT = About(
    name="lafa",
    description="LAFA's benchmark: proteins of all species that gained experimental terms from 2025-09 to 2026-03.",
    t1="2026-03",
    protocol="lafa",
    default_search="diamond",
    reconstruction_shift=0.014,
    credit=[
        "Truth, terms of interest and published scores: LAFA (Phan et al.), from the curators of UniProt-GOA.",
        "Training annotations: the CAFA6 organisers and LAFA, from the curators of UniProt-GOA.",
        "Gene Ontology: the GO Consortium (CC BY 4.0), through GO.db3. Sequences: UniProtKB (CC BY 4.0).",
    ],
    notes=[
        "The truth is LAFA's own. The training set, ontology and weights are reconstructed, and most sequences date "
        "from 2014.",
        "About a third of the limited- and partial-knowledge BP truth was experimental in 2019 already, which "
        "probably flatters models trained on older releases.",
    ],
    admitted={"ontology": "GO 2025-10-10 stands in for LAFA's own release of 2025-07-22"},
)


def prepare() -> Draft:
    ontology = _ontology()
    labels = pd.read_parquet(FILES.fetch("train_terms.parquet"))
    earlier, later = _gains(EARLIER_WINDOW), _gains(TEST_WINDOW)
    materials = Materials(ontology, _proteins(pd.concat([labels, earlier, later])["EntryID"]), T0)

    def positions(name: str, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.assign(protein=materials.find(rows["EntryID"].tolist()))
        rows = rows.assign(term=ontology.vocabulary().find(rows["term"].tolist()))
        live = rows["term"] >= 0
        materials.account(name, int(live.sum()), Counter({"unknown term": int((~live).sum())}))
        return rows[live].drop(columns=["EntryID", "aspect"]).drop_duplicates()

    labels = positions("CAFA6's labels", labels)
    earlier = positions(EARLIER_WINDOW, earlier)
    later = positions(TEST_WINDOW, later)

    # What CAFA6's labels hold of the earlier window's gains is dated with those, so that validation hides it.
    before_earlier = designs.from_gains(materials, labels, earlier)
    rows = pd.concat([before_earlier.training, labels, before_earlier.truth[PAIR]]).drop_duplicates()
    is_old = designs.is_among(rows, before_earlier.training)
    rows = rows.assign(evidence="", date=np.where(is_old, first_day(LABELS_DATE), first_day(T0)))
    rows = rows[~ontology.is_root[rows["term"]]]

    design = designs.from_gains(materials, rows, later)
    training = design.training[materials.has_sequence[design.training["protein"]]]
    left_out = {
        "may hold the truth": len(rows) - len(design.training),
        "no sequence": len(design.training) - len(training),
    }
    materials.account("training rows", len(training), Counter(left_out))
    terms = ontology.vocabulary().find(FILES.fetch("groundtruth_terms_of_interest.txt").read_text().split())
    design = replace(
        design,
        training=training,
        terms_of_interest=np.unique(terms[terms >= 0]),
        weights=term_weights(design.training, ontology, len(materials.proteins)),
    )
    _add_networks(materials)
    hidden = training[~designs.is_among(training, before_earlier.training)]
    validation = Validation(hidden[PAIR], before_earlier.truth, before_earlier.known, LABELS_DATE)
    return Draft(materials, design, ABOUT | About(published=_published()), validation)


def _gains(window: str) -> pd.DataFrame:
    files = (FILES.fetch(f"{window}/groundtruth_{code}.tsv") for code in SUBSET_CODES)
    return pd.concat(pd.read_csv(file, sep="\t").assign(subset=subset) for subset, file in enumerate(files))


def _ontology() -> Ontology:
    """GO 2025-10-10. Its tables have no alternative ids, so those come from the newest GO that we carry."""
    terms = pd.read_parquet(FILES.fetch("go_term.parquet"), columns=["go_id", "term", "ontology"])
    namespaces = {aspect: namespace for namespace, aspect in GO_ASPECTS.items()}
    stanzas = {
        term: ["", "[Term]", f"id: {term}", f"name: {name}", f"namespace: {namespaces[aspect]}"]
        for term, name, aspect in terms.itertuples(index=False)
    }
    tags = {"is_a": "is_a:", "part_of": "relationship: part_of"}
    for aspect in namespaces:
        edges = pd.read_parquet(FILES.fetch(f"go_{aspect.lower()}_parents.parquet"))
        for term, parent, relation in edges[edges["relationship_type"].isin(tags)].itertuples(index=False):
            stanzas[term].append(f"{tags[relation]} {parent}")
    for row in newest_ontology().table.select(["term", "alt_ids"]).to_pylist():
        stanzas.get(row["term"], []).extend(f"alt_id: {alt}" for alt in row["alt_ids"])
    lines = ["data-version: releases/2025-10-10", *(line for stanza in stanzas.values() for line in stanza)]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "go.obo").write_text("\n".join(lines), encoding="utf-8")
        return read_ontology(Path(scratch, "go.obo"))


def _proteins(ids: pd.Series) -> pa.Table:
    """Every annotated protein. One that the pool lacks has an empty sequence."""
    pool = sequence_pool().to_pandas()
    missing = pd.DataFrame({"protein": sorted(set(ids) - set(pool["protein"])), "name": "", "taxon": 0, "sequence": ""})
    proteins = pd.concat([pool[pool["protein"].isin(ids)], missing])
    listed = pd.read_csv(FILES.fetch("train_taxonomy.tsv"), sep="\t", names=["protein", "taxon"], index_col=0)
    taxa = proteins["protein"].map(listed["taxon"]).fillna(proteins["taxon"]).astype(int)
    return pa.Table.from_pandas(proteins.assign(taxon=taxa), SCHEMA, False).replace_schema_metadata(None)


def _add_networks(materials: Materials) -> None:
    """Those of `human` and `cafa3`, and the interactions of `yeast`. The newest dates from 2019."""
    human = Split.open(DATA / "human")
    task = human.task()
    ids = np.array(task.proteins, object)
    for about, network in zip(human.manifest["evidence"], task.networks, strict=True):
        source = Source(about["name"], about["kind"], about["date"], about["credit"], about["admitted"])
        materials.add_evidence(source, Pairs.of(ids[np.column_stack(network.pairs)]))
    add_interactions(materials, materials.proteins.select(["name", "protein"]).to_pandas())

    orfs, names = yeast.orfs()
    ours = materials.proteins.filter(materials.taxa == yeast.TAXON).select(["protein", "sequence"]).to_pandas()
    names = names.merge(orfs.select(["protein", "sequence"]).rename_columns(["orf", "sequence"]).to_pandas()).merge(
        ours
    )
    materials.name_also(names["name"], names["protein"], any_case=True)
    for source, pairs in yeast_networks.interactions():
        materials.add_evidence(source, pairs)


def _published() -> list[PublishedRow]:
    names = pd.read_csv(FILES.fetch("method_names.tsv"), sep="\t", index_col="filename")["label"]
    rows = []
    for subset, code in zip(SUBSETS, SUBSET_CODES, strict=True):
        results = pd.read_csv(FILES.fetch(f"results_{code}/evaluation_best_f_micro_w.tsv"), sep="\t")
        for filename, best in results.groupby("filename"):
            by_namespace = dict(zip(best["ns"], best["f_micro_w"], strict=True))
            scores = {aspect: round(by_namespace[namespace], 6) for namespace, aspect in GO_ASPECTS.items()}
            rows.append(
                PublishedRow(
                    method=names[filename],
                    subset=subset,
                    metric="wfmax_micro",
                    protocol="lafa",
                    scores=scores,
                    source=SOURCE,
                )
            )
    return rows
