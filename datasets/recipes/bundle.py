"""Rebuild the data that the package carries, in place: `python -m cafabench.datasets.recipes.bundle SOURCES`.

The searches take about five CPU hours. They are cached, so a second run takes minutes.
"""

import logging
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cafabench.datasets.building.freezing import Draft, freeze
from cafabench.datasets.building.writing import SMALLEST, parquet_bytes
from cafabench.datasets.catalog import NAMED_SPLITS
from cafabench.datasets.readers.fasta import SCHEMA, read_fasta
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.recipes import human
from cafabench.datasets.recipes.bundled import DATA
from cafabench.datasets.recipes.named import identities, recipe, scored_by_tests
from cafabench.datasets.search.database import Database
from cafabench.datasets.search.programs import PROGRAMS
from cafabench.datasets.search.shards import sequence_key

FAMILY_SEARCH = "diamond"


def bundle(sources: Path) -> None:
    write_lookups(sources)
    # The other recipes take their sequences from `human`, whose validation part depends on their targets.
    bundled = human.prepare(sources)
    _write_human(bundled, None, ())
    downloaded = {name: recipe(name).prepare() for name in NAMED_SPLITS if name != "human"}
    tests = test_targets([bundled, *downloaded.values()])
    _write("test-targets", pa.Table.from_pandas(tests, preserve_index=False).replace_schema_metadata(None))
    _write_human(bundled, tests, human.SEARCHES)
    write_searches(downloaded, tests)
    for name, split in NAMED_SPLITS.items():
        if name in downloaded:
            shutil.rmtree(split.folder, ignore_errors=True)
        print(f"{name}: put {split.load().checksum[:8]} into catalog.py")


def write_lookups(sources: Path) -> None:
    """What is needed beyond `human`: a recent GO, the taxonomy, gene symbols, and more sequences."""
    _write("go-2026", read_ontology(sources / "ontology/go-basic-2026-05-19.obo.xz").table)
    parents = pd.read_csv(sources / "taxonomy/ncbi-parents-2024-09.tsv.xz", sep="\t", header=None, dtype="int32")
    _write("taxonomy", pa.table({"taxon": parents[0], "parent": parents[1]}))

    entries = pd.read_csv(sources / "sequences/uniprot-2016-entries.tsv.xz", sep="\t", keep_default_na=False)
    named = entries[entries["gene"] != ""].sort_values("entry_name")
    _write("genes", pa.table({"name": named["entry_name"], "gene": named["gene"], "taxon": named["taxon"]}))

    more = read_fasta(sources / "sequences/swissprot-additions.fasta.xz").to_pandas()
    listed = entries.set_index("accession").reindex(more["protein"]).reset_index()
    more["name"] = listed["entry_name"].fillna("")
    more["taxon"] = more["taxon"].where(more["taxon"] > 0, listed["taxon"].fillna(0)).astype(int)
    _write("more-proteins", pa.Table.from_pandas(more, SCHEMA, preserve_index=False).replace_schema_metadata(None))


def test_targets(drafts: list[Draft]) -> pd.DataFrame:
    """The `key` and `aspect` of all that the temporal splits score."""
    scored = []
    for draft in drafts:
        if not draft.design.folds:
            truth = draft.design.truth
            aspects = truth[["protein"]].assign(aspect=draft.materials.ontology.aspect_of[truth["term"]])
            scored.append(aspects.drop_duplicates().merge(identities(draft.materials))[["key", "aspect"]])
    return pd.concat(scored).drop_duplicates().sort_values(["key", "aspect"])


def write_searches(drafts: dict[str, Draft], tests: pd.DataFrame) -> None:
    """The families and hits of the downloaded splits. Splits with one database share its files of hits."""
    databases: dict[str, tuple[str, Database]] = {}
    queries: dict[tuple[str, str], set[str]] = defaultdict(set)
    for name, draft in drafts.items():
        materials = draft.materials
        with tempfile.TemporaryDirectory() as scratch:
            reserved = scored_by_tests(materials, tests)
            split = freeze(Path(scratch, name), draft, families=FAMILY_SEARCH, reserved=reserved)
            _write(f"families/{name}", split.table("families"))
            task = split.task()
            with_practice = np.union1d(split.target_rows(), split.table("practice")["protein"].to_numpy())
        database = Database.of(task.sequences(task.training.searched_rows))
        databases.setdefault(database.key, (name, database))
        is_small = len(with_practice) >= len(task.training.searched_rows)
        for program in recipe(name).SEARCHES:
            rows = with_practice if is_small or PROGRAMS[program].is_quick else draft.design.targets
            queries[database.key, program].update(filter(None, task.sequences(rows)))
    for (key, program), sequences in queries.items():
        name, database = databases[key]
        hits = database.search(PROGRAMS[program], sorted(sequences, key=sequence_key))
        (DATA / "hits" / f"{name}-{program}.parquet").write_bytes(hits.to_bytes())


def _write_human(draft: Draft, tests: pd.DataFrame | None, searches: tuple[str, ...]) -> None:
    shutil.rmtree(DATA / "human", ignore_errors=True)
    if tests is None:
        freeze(DATA / "human", draft)
    else:
        reserved = scored_by_tests(draft.materials, tests)
        freeze(
            DATA / "human", draft, searches=searches, families=FAMILY_SEARCH, reserved=reserved, compression=SMALLEST
        )


def _write(name: str, table: pa.Table) -> None:
    path = DATA / f"{name}.parquet"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(parquet_bytes(table, SMALLEST))


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    bundle(Path(sys.argv[1]))
