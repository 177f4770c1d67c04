"""Annotating with real GO ids and real taxa, on a few invented proteins."""

import logging
import random

import numpy as np
import pytest
import world
from Bio.UniProt import GOA
from goatools.anno.gaf_reader import GafReader
from goatools.anno.idtogos_reader import IdToGosReader
from goatools.go_enrichment import GOEnrichmentStudy
from goatools.obo_parser import GODag

import cafabench
from cafabench.datasets.recipes.bundled import newest_ontology

CATALYTIC, HYDROLASE, LACTAMASE, PROTEIN_BINDING = "GO:0003824", "GO:0016787", "GO:0008800", "GO:0005515"
ORGANELLE, BOUNDED, NUCLEUS, CYTOSOL, PROTEASOME = "GO:0043226", "GO:0043227", "GO:0005634", "GO:0005829", "GO:0000502"
SPACE, REGION = "GO:0005615", "GO:0005576"  # the first is obsolete, and replaced by the second
GONE = "GO:9000001"  # has no replacement
MF = {"GO:0003674": [], CATALYTIC: ["GO:0003674"], PROTEIN_BINDING: ["GO:0003674"], HYDROLASE: [CATALYTIC]}
MF |= {LACTAMASE: [HYDROLASE], GONE: [HYDROLASE]}
CC = {"GO:0005575": [], BOUNDED: [ORGANELLE], NUCLEUS: [BOUNDED]}
CC |= {term: ["GO:0005575"] for term in (ORGANELLE, CYTOSOL, PROTEASOME, SPACE)}
HUMAN, E_COLI = 9606, 83333
TRAINING = {
    "P00001": (HUMAN, [NUCLEUS, CYTOSOL, PROTEIN_BINDING, CATALYTIC]),
    "P00002": (HUMAN, [GONE, SPACE]),
    "P00003": (HUMAN, [PROTEASOME, CATALYTIC]),
    "P00004": (E_COLI, [LACTAMASE, CYTOSOL]),
    "P00005": (E_COLI, [CATALYTIC]),
}
METHOD = "blast-knn[search=pyhmmer]"


def sequence(name, changed=0.0, seed=0):
    original, generator = random.Random(name).choices(world.LETTERS, k=150), random.Random(seed)
    return "".join(generator.choice(world.LETTERS) if generator.random() < changed else old for old in original)


def build(folder, training):
    obo = world.obo(MF | CC, lambda term: "molecular_function" if term in MF else "cellular_component")
    (folder / "go.obo").write_text(obo.replace("\n\n", "\ndata-version: releases/2019-01-27\n\n", 1))
    proteins = training | {"Q99999": (HUMAN, [CATALYTIC])}
    records = (f">{name} OX={taxon}\n{sequence(name)}\n" for name, (taxon, _) in proteins.items())
    (folder / "proteins.fasta").write_text("".join(records))
    for file, annotated in (("before", training), ("after", proteins)):
        world.tsv(folder / f"{file}.tsv", [(name, term) for name, (_, terms) in annotated.items() for term in terms])
    world.tsv(folder / "pairs.tsv", [("P00001", "P00002")])
    return world.build(folder, folder / "cells")


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    return build(tmp_path_factory.mktemp("cells"), TRAINING)


@pytest.fixture(scope="module")
def eukaryotes(tmp_path_factory):
    human = {name: about for name, about in TRAINING.items() if about[0] == HUMAN}
    return build(tmp_path_factory.mktemp("eukaryotes"), human)


@pytest.fixture
def fasta(tmp_path):
    def write(records):
        (tmp_path / "new.fasta").write_text("".join(f">{header}\n{text}\n" for header, text in records.items()))
        return tmp_path / "new.fasta"

    return write


def terms_of(table):
    return table.groupby("protein").term.agg(set).to_dict()


def test_a_bacterium_gets_no_organelle_from_a_human_homologue(cells, fasta):
    relative = sequence("P00001", 0.4)
    file = fasta({f"bacterial OX={E_COLI}": relative, f"human OX={HUMAN}": relative})
    terms = terms_of(cafabench.predict(file, METHOD, split=cells, ancestors=True))
    assert {NUCLEUS, BOUNDED, ORGANELLE, CYTOSOL} <= terms["human"]
    assert terms["bacterial"] & {NUCLEUS, BOUNDED, ORGANELLE, CYTOSOL} == {CYTOSOL}

    reasons = cafabench.explain("bacterial", ORGANELLE, METHOD, split=cells, fasta=file)
    assert reasons.attrs["score"] == 0 and "rules out a descendant" in reasons.detail.tolist()


def test_an_ancestor_keeps_what_it_does_not_owe_to_a_forbidden_term(cells, fasta):
    @cafabench.predictor("organelle-guess")
    def guess(task):
        return np.array([[{NUCLEUS: 0.6, ORGANELLE: 0.8}.get(term, 0.0) for term in task.terms]])

    table = cafabench.predict(fasta({"new": sequence("new")}), guess, split=cells, taxon=E_COLI)
    assert table.set_index("term").score.to_dict() == {ORGANELLE: pytest.approx((0.8 - 0.6) / (1 - 0.6))}


def test_the_domain_is_inferred_from_the_hits_and_the_company(cells, fasta, caplog):
    records = {"distant": sequence("P00001", 0.4), "close": sequence("P00001", 0.05), "orphan": sequence("orphan")}
    bacteria = {f"b{seed}": sequence("P00004", 0.4, seed) for seed in range(10)}

    def taxa(records):
        table = cafabench.predict(fasta(records), "prior", split=cells)
        with_nucleus = set(table.protein[table.term == NUCLEUS])
        assert with_nucleus == set(table.protein[table.taxon == 2759])
        return table.groupby("protein").taxon.first().to_dict()

    with caplog.at_level(logging.INFO, "cafabench"):
        assert taxa(records) == {"distant": 2759, "close": 2759, "orphan": 0}
    assert "inferred from the hits: 2 Eukaryota, 1 unclear" in caplog.text
    assert taxa(records | bacteria) == {"distant": 0, "close": 2759, "orphan": 2} | dict.fromkeys(bacteria, 2)


def test_the_method_learns_the_inferred_domain(cells, fasta):
    seen = []

    @cafabench.predictor("taxon-spy")
    def spy(task):
        seen.extend(task.taxa[task.target_rows])
        return np.zeros((len(task.targets), len(task.terms)))

    records = {"bare": sequence("P00004", 0.4), "new-strain OX=999999999": sequence("P00004", 0.3)}
    assert cafabench.predict(fasta(records), spy, split=cells).empty and seen == [2, 2]


def test_offline_and_trained_on_eukaryotes_alone(eukaryotes, fasta, fresh_cache, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("BENCH_MIRROR", str(tmp_path / "nothing"))
    file = fasta({"distant": sequence("P00001", 0.4), "close": sequence("P00001", 0.05)})
    table = cafabench.predict(file, METHOD, split=eukaryotes, ancestors=True)
    assert set(table.protein[table.term.isin([NUCLEUS, BOUNDED, ORGANELLE])]) == {"close"}
    assert "Without GO's taxon constraints" in caplog.text
    cafabench.annotate(file, tmp_path / "new.gaf", METHOD, format="gaf", split=eukaryotes)
    assert "without GO's taxon constraints" in (tmp_path / "new.gaf").read_text()
    with pytest.raises(cafabench.InputError, match="no training protein from Bacteria"):
        cafabench.predict(file, METHOD, split=eukaryotes, taxon=E_COLI)
    with pytest.raises(cafabench.InputError, match=r"(?s)needs the network once.*--split human"):
        cafabench.predict(file, METHOD)


def test_a_place_that_no_prokaryote_of_the_training_data_has(cells, fasta, monkeypatch):
    file = fasta({f"bacterial OX={E_COLI}": sequence("P00003", 0.4)})
    assert PROTEASOME in cafabench.predict(file, METHOD, split=cells).term.tolist()  # one bacterium proves nothing
    monkeypatch.setattr("cafabench.annotation.taxon_filter._EXPECTED_CARRIERS", 0.2)
    assert cafabench.predict(file, METHOD, split=cells).term.tolist() == [CATALYTIC]


def test_dead_terms_go_to_their_replacement_or_their_ancestors(cells, fasta):
    file = fasta({f"new OX={HUMAN}": sequence("P00002", 0.3)})
    table = cafabench.predict(file, METHOD, split=cells)
    assert table[["term", "hit"]].to_numpy().tolist() == [[HYDROLASE, "P00002"], [REGION, "P00002"]]
    assert set(cafabench.predict(file, METHOD, split=cells, ontology=cells.ontology).term) == {GONE, SPACE}

    reasons = cafabench.explain("new", SPACE, METHOD, split=cells, fasta=file)
    assert (reasons.attrs["term"], reasons.attrs["score"], reasons.source.tolist()) == (REGION, 1, ["P00002"])


@pytest.mark.parametrize(
    ("header", "changed", "evidence"),
    [
        ("P00004", 0, "known"),
        ("P00004", 0.02, "known"),  # a later version of its sequence
        ("WP_1 OX=562", 0, "known"),  # the species of the strain
        (f"other OX={HUMAN}", 0, "homologue"),
        ("P00004", 0.4, "homologue"),  # the id is a coincidence
    ],
)
def test_a_training_protein_gets_its_own_terms(cells, fasta, header, changed, evidence):
    table = cafabench.predict(fasta({header: sequence("P00004", changed)}), "prior", split=cells).set_index("term")
    assert table.loc[LACTAMASE, ["evidence", "hit"]].tolist() == [evidence, "P00004"]
    assert (table.score[LACTAMASE] == 1) == (evidence == "known")


@pytest.fixture
def proteome(fasta):
    records = {f"lactamase{seed} OX={E_COLI}": sequence("P00004", 0.3, seed) for seed in range(6)}
    records |= {f"nuclear{seed} OX={HUMAN}": sequence("P00001", 0.3, seed) for seed in range(6)}
    return fasta(records | {f"sp|Q12345|PSA_HUMAN OX={HUMAN}": sequence("P00003", 0.3), "orphan": sequence("orphan")})


def test_the_gaf_is_read_by_biopython_and_goatools(cells, proteome, tmp_path):
    cafabench.annotate(proteome, tmp_path / "out.gaf", METHOD, format="gaf", split=cells)
    with (tmp_path / "out.gaf").open() as file:
        records = {(record["DB_Object_ID"], record["GO_ID"]): record for record in GOA.gafiterator(file)}
    assert {term for protein, term in records if protein == "nuclear0"} == {NUCLEUS, CYTOSOL, CATALYTIC}
    fields = "DB", "Qualifier", "Evidence", "With", "Aspect", "Taxon_ID"
    assert [
        [records[pair][name] for name in fields] for pair in (("Q12345", PROTEASOME), ("lactamase0", LACTAMASE))
    ] == [
        ["UniProtKB", ["part_of"], "IEA", ["UniProtKB:P00003"], "C", ["taxon:9606"]],
        ["local", ["enables"], "IEA", ["UniProtKB:P00004"], "F", ["taxon:83333"]],
    ]
    reader = GafReader(str(tmp_path / "out.gaf"))
    assert reader.chk_associations(str(tmp_path / "errors")) and len(reader.associations) == len(records)


def test_goatools_finds_the_same_enrichment_in_every_format(cells, proteome, tmp_path):
    for form in ("gaf", "topgo", "gmt"):
        cafabench.annotate(proteome, tmp_path / form, METHOD, format=form, split=cells)
    ontology = newest_ontology()
    used = {ontology.terms[term] for name in (MF | CC) if name in ontology.index for term in ancestors(ontology, name)}
    parents = {term: [ontology.terms[up] for up in ontology.parents[[ontology.index[term]]].indices] for term in used}
    namespaces = dict(zip(ontology.terms, ontology.table["namespace"].to_pylist(), strict=True))
    (tmp_path / "go.obo").write_text(world.obo(parents, namespaces.get) + "\n")
    graph = GODag(str(tmp_path / "go.obo"), prt=None)

    # goatools parts a protein's terms with semicolons, where topGO has commas.
    (tmp_path / "id2gos").write_text((tmp_path / "topgo").read_text().replace(", ", ";"))
    lines = (line.split("\t") for line in (tmp_path / "gmt").read_text().splitlines())
    sets = {term: members for term, _, *members in lines}
    study = [f"lactamase{seed}" for seed in range(6)]
    assert sets[HYDROLASE] == study
    for reader in (GafReader(str(tmp_path / "gaf")), IdToGosReader(str(tmp_path / "id2gos"), godag=graph)):
        associations = reader.get_id2gos_nss()
        results = GOEnrichmentStudy(set(associations), associations, graph, log=None).run_study(study, log=None)
        counts = {result.GO: result.pop_count for result in results}
        assert all(count == len(sets[term]) for term, count in counts.items() if parents[term])
        assert LACTAMASE in {
            result.GO for result in results if result.enrichment == "e" and result.p_uncorrected < 0.01
        }


def ancestors(ontology, term):
    return ontology.ancestors[[ontology.index[term]]].indices


def test_the_summary_of_a_proteome(cells, proteome, tmp_path, monkeypatch):
    monkeypatch.setattr("cafabench.annotation.summary.SPECIFIC", 0.3)
    summary = cafabench.annotate(proteome, tmp_path / "out.tsv", METHOD, split=cells, summary=tmp_path / "figure.svg")
    assert (summary.proteins, summary.without_homologue) == (14, 1)
    assert summary.annotated == {"MF": 13, "BP": 0, "CC": 13} and "MF 93%, BP 0%, CC 93%" in str(summary)
    assert [(term, count) for term, _, count in summary.commonest("CC")] == [(NUCLEUS, 6), (PROTEASOME, 1)]
    assert "CC: 93% annotated" in (tmp_path / "figure.svg").read_text()
