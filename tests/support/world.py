"""A small, invented world for tests: families of similar proteins that share terms and interact."""

import random
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from cafabench import read_ontology
from cafabench.datasets.building import designs
from cafabench.datasets.building.freezing import Draft, freeze
from cafabench.datasets.building.materials import Materials, Source
from cafabench.datasets.networks import Network
from cafabench.datasets.readers.annotations import read_annotations
from cafabench.datasets.readers.fasta import SCHEMA, read_fasta
from cafabench.datasets.readers.pairs import read_pairs
from cafabench.datasets.search.database import Database
from cafabench.datasets.search.programs import PROGRAMS
from cafabench.datasets.search.shards import Shard
from cafabench.datasets.task import Task
from cafabench.datasets.training import ANNOTATIONS, TrainingData

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared" / "data"
NAMESPACES = ("molecular_function", "biological_process", "cellular_component")
LETTERS = "ACDEFGHIKLMNPQRSTVWY"


def obo(parents, namespace=lambda term: "molecular_function", extra=None):
    """OBO text from each term's parents."""
    stanzas = (
        f"[Term]\nid: {term}\nname: name of {term}\nnamespace: {namespace(term)}\n"
        + "".join(f"is_a: {parent} ! a parent\n" for parent in above)
        + (extra or {}).get(term, "")
        for term, above in parents.items()
    )
    return "format-version: 1.2\n\n" + "\n".join(stanzas)


def tsv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


def gaf(path, rows):
    """From protein, term, evidence code, date and, optionally, synonyms."""
    lines = [
        (
            "DB",
            protein,
            protein,
            "enables",
            term,
            "PMID:1",
            code,
            "",
            "F",
            "",
            "".join(more),
            "protein",
            "taxon:9606",
            date,
            "DB",
            "",
            "",
        )
        for protein, term, code, date, *more in rows
    ]
    return tsv(path, [("!gaf-version: 2.2",), *lines])


def term(aspect, number):
    return f"GO:{aspect + 1}{number:06}"


def write(folder, seed=0):
    rng = random.Random(seed)
    parents = {term(a, n): [term(a, n // 2)] * (n > 1) for a in range(3) for n in range(1, 32)}  # binary trees
    (folder / "go.obo").write_text(obo(parents, lambda name: NAMESPACES[int(name[3]) - 1]))
    fasta, before, after, pairs = [], [], [], []
    for family in range(15):
        ancestor, terms = rng.choices(LETTERS, k=90), [term(a, rng.randrange(16, 32)) for a in range(3)]
        for member in range(12):
            name = f"P{family:02}{member:02}"
            sequence = "".join(rng.choice(LETTERS) if rng.random() < 0.03 * member else letter for letter in ancestor)
            fasta.append(f">{name} a description OX={9606 if member % 4 else 10090}\n{sequence}\n")
            rows = [(name, one if rng.random() < 0.8 else term(a, rng.randrange(8, 32))) for a, one in enumerate(terms)]
            before += rows[: {9: 0, 10: 0, 11: 1}.get(member, 3)]
            after += rows
            pairs += [
                (name, f"P{family:02}{rng.randrange(9):02}"),
                (name, f"P{rng.randrange(15):02}{rng.randrange(12):02}"),
            ]
    (folder / "proteins.fasta").write_text("".join(fasta))
    for name, rows in (("before", before), ("after", after), ("pairs", pairs)):
        tsv(folder / f"{name}.tsv", rows)
    return folder


def build(files, folder, after="after.tsv"):
    """pyhmmer does the one real search, and its hits are frozen under the other programs' names too."""
    ontology = read_ontology(files / "go.obo")
    materials = Materials(ontology, read_fasta(files / "proteins.fasta"), "2020-01-01")
    before, later = (
        materials.annotations(name, [read_annotations(files / name, ontology)]) for name in ("before.tsv", after)
    )
    materials.add_evidence(Source("pairs", "physical", "2019"), read_pairs(files / "pairs.tsv"))
    sequences = materials.proteins["sequence"].to_pylist()
    found = Database.of(sequences[row] for row in before["protein"]).search(PROGRAMS["pyhmmer"], sorted(set(sequences)))
    ready = [folder.with_name(f"{folder.name}-{name}.parquet") for name in PROGRAMS]
    for path, name in zip(ready, PROGRAMS, strict=True):
        path.write_bytes(Shard(found.search | {"program": name}, found.queries, found.rows).to_bytes())
    design = designs.temporal(materials, before, before, later, ontology)
    # The electronic annotations are a level less specific than the later ones, and cover every third protein.
    guessed = later[later["protein"] % 3 == 0]
    guessed = guessed.assign(term=ontology.parents[guessed["term"].to_numpy()].indices, evidence="IEA")
    design = replace(design, electronic=guessed, all_code_truth=later[later["protein"].isin(design.targets)])
    return freeze(folder, Draft(materials, design, {"name": "toy"}), ready_hits=ready, families="pyhmmer")


def task(ontology, sequences, annotations, targets, networks=(), hits=(), taxa=None, electronic=()):
    """A task written out by hand. A hit is (query, subject, E-value, bit score, percent identity)."""
    names = list(sequences)
    at = names.index
    columns = [names, [""] * len(names), [(taxa or {}).get(name, 1) for name in names], list(sequences.values())]
    rows = pd.DataFrame(
        [(at(p), ontology.index[t], (*code, "IDA")[0]) for p, t, *code in annotations],
        columns=["protein", "term", "evidence"],
    )
    database, queries = Database.of(sequences[p] for p, *_ in annotations), sorted(set(sequences.values()))
    alignments = [(queries.index(sequences[q]), database.sequences.index(sequences[s]), *rest) for q, s, *rest in hits]
    frozen = Shard.of({"database": database.key}, queries, alignments).to_bytes()

    def positions(proteins):
        return pd.Series([at(name) for name in proteins], dtype=int).to_numpy()

    return Task(
        repr((sequences, annotations, targets, networks, hits, taxa, electronic, ontology.terms)),
        TrainingData(
            ontology,
            pa.table(columns, schema=SCHEMA),
            pa.Table.from_pandas(rows.assign(date=0), ANNOTATIONS),
            rows["protein"].unique(),
            dict.fromkeys(PROGRAMS, frozen),
            pa.Table.from_pylist(
                [{"protein": at(p), "term": ontology.index[t], "evidence": "IEA", "date": 0} for p, t in electronic],
                ANNOTATIONS,
            ),
        ),
        positions(targets),
        tuple(
            Network(f"{kind}{n}", kind, tuple(positions([pair[side] for pair in pairs]) for side in (0, 1)), len(names))
            for n, (kind, pairs) in enumerate(networks)
        ),
        rows["protein"].unique(),
    )


def as_dict(task, scores):
    """A targets-by-terms matrix as {(protein, term): score}."""
    found = scores.tocoo()
    return {
        (task.targets[r], task.terms[c]): float(v)
        for r, c, v in zip(found.row, found.col, found.data, strict=True)
        if v
    }
