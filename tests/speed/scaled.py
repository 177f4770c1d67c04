"""`human` at other sizes, as a split and as the files that it could be built from."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from inputs import write

from cafabench import load_split
from cafabench.datasets.building.designs import Design
from cafabench.datasets.building.freezing import Draft, freeze
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.export import export
from cafabench.datasets.search.database import Database
from cafabench.datasets.search.shards import Shard, sequence_key
from cafabench.predictors.baselines import blast_knn

ALIKE = ("ILVMF", "DENQ", "STAG", "KRH")


def scaled_split(folder: Path, copies: int, share: float = 1) -> Path:
    """Disjoint copies of a share of `human`'s proteins, each copy with its own sequences, pairs and hits."""
    if folder.exists():
        return folder
    human, random = load_split("human"), np.random.default_rng(0)
    task, size = human.task(), len(human.proteins)
    kept = random.random(size) < share
    row_of, sequences = np.cumsum(kept) - 1, task.sequences(np.flatnonzero(kept))
    # Swapping similar residues keeps a copy's families intact, and sets its fragments apart from the other copies'.
    swaps = [
        str.maketrans("".join(ALIKE), "".join("".join(random.permutation(list(group))) for group in ALIKE))
        for _ in range(copies)
    ]

    def copied(rows, *columns):
        rows = rows[kept[rows[list(columns)]].all(axis=1)]
        parts = (rows.assign(**{c: row_of[rows[c]] + n * len(sequences) for c in columns}) for n in range(copies))
        return pd.concat(parts, ignore_index=True)

    proteins = pd.concat(
        human.proteins.filter(kept)
        .to_pandas()
        .assign(protein=lambda rows, n=n: rows.protein + f"-{n}", sequence=[one.translate(swap) for one in sequences])
        for n, swap in enumerate(swaps)
    )
    materials = Materials(task.ontology, pa.Table.from_pandas(proteins, human.proteins.schema, False), "2019-01-27")
    for source, network in zip(human.manifest["evidence"], task.networks, strict=True):
        pairs = copied(pd.DataFrame(dict(zip("ab", network.pairs, strict=True))), "a", "b")
        materials.sources.append(source | {"pairs": len(pairs)})
        materials.pairs.append((pairs.a.to_numpy(), pairs.b.to_numpy()))
    design = Design(*(copied(human.table(name).to_pandas(), "protein") for name in ("annotations", "truth", "known")))

    # Hits stay within a copy. A protein that `human` never searched counts as having none.
    sequence_of = proteins.sequence.to_numpy()
    database = Database.of(sequence_of[design.training.protein.unique()])
    subject_of, ready = pd.Index(database.sequences).get_indexer(sequence_of), []
    for program in human.manifest["searches"]:
        rows = np.union1d(task.target_rows, task.practice_rows) if program == "diamond" else task.target_rows
        hits = task.hits(program, rows)
        table = pd.DataFrame({"query": rows[hits.query], "subject": hits.protein})
        table["evalue"] = np.rint(-100 * np.log10(hits.evalue.clip(1e-300)))
        table = copied(table.assign(bitscore=hits.bitscore, identity=np.rint(1000 * hits.identity)), "query", "subject")
        query_of, keys = pd.factorize(np.array(list(map(sequence_key, sequence_of))))
        table = table.assign(query=query_of[table["query"]], subject=subject_of[table.subject]).astype(np.int32)
        about = human.manifest["searches"][program] | {"database": database.key}
        rows = pa.Table.from_pandas(table.drop_duplicates(["query", "subject"]), preserve_index=False)
        ready.append(folder.with_name(f"{folder.name}-{program}.parquet"))
        ready[-1].write_bytes(Shard(about, list(keys), rows).to_bytes())
    freeze(folder, Draft(materials, design, {"description": "For timing."}), ready_hits=ready)
    return folder


def scaled_files(folder: Path, copies: int, share: float = 1) -> Path:
    """The split `s`, its export in `data/`, and the other inputs that commands take. They are written once."""
    if (folder / "vectors.tsv").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    split = load_split(scaled_split(folder / "s", copies, share))
    task, random = split.task(), np.random.default_rng(0)
    export(split, folder / "data")
    (folder / "kaggle").mkdir()
    for name, file in {"go-basic.obo": "ontology.obo", "train_sequences.fasta": "train.fasta"}.items():
        (folder / "kaggle" / name).symlink_to(folder / "data/task" / file)
    (folder / "kaggle/train_terms.tsv").symlink_to(folder / "data/task/train.tsv")

    # New ids for the targets' sequences, so that the frozen hits stand in for a search.
    (folder / "new.fasta").write_text("".join(f">new{n}\n{one}\n" for n, one in enumerate(task.sequences())))
    found = blast_knn(task).tocoo()
    ids, terms = pa.array(task.targets), task.ontology.table["term"]
    write(folder / "theirs.tsv", protein=ids.take(found.row), term=terms.take(found.col), score=found.data.round(3))
    rows = np.union1d(task.training_rows, task.target_rows)
    vectors = {str(at): random.normal(size=len(rows)).round(3) for at in range(320)}
    write(folder / "vectors.tsv", protein=split.proteins["protein"].take(rows), **vectors)
    return folder
