"""Writing a split. It appears under its name only once it is whole."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cafabench.datasets.arrays import Floats
from cafabench.datasets.building.designs import Design, practice_rows
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.manifest import checksum
from cafabench.datasets.search.database import Database
from cafabench.datasets.search.programs import program_named
from cafabench.datasets.search.shards import Shard, sequence_key
from cafabench.datasets.split import Split
from cafabench.datasets.task import incidence
from cafabench.runtime.cache import file_digest
from cafabench.runtime.errors import InputError
from cafabench.runtime.files import atomic


def refuse_existing(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already, and is never overwritten. Choose another folder, or remove it.")


def freeze(
    folder: Path,
    materials: Materials,
    design: Design,
    about: Mapping[str, Any],
    searches: Sequence[str] = (),
    ready_hits: Sequence[Path] = (),
    weights: Floats | None = None,
    compression: int = 3,
) -> Split:
    """Write a split. `about` describes it; `searches` are run and frozen, and `ready_hits` taken as they are."""
    refuse_existing(folder)
    if design.truth.empty or design.training.empty:
        raise InputError("The split would have no targets, or nothing to train on. Check the files, taxa and codes.")
    tables = _tables(materials, design, weights)

    def sequences(rows: Any) -> list[str]:
        return sorted(set(materials.proteins["sequence"].take(np.asarray(rows)).to_pylist()), key=sequence_key)

    database = Database.of(sequences(design.training["protein"].unique()))
    ready = [Shard.from_bytes(path.read_bytes()) for path in ready_hits]
    hits = {shard.search["program"]: shard for shard in ready if shard.search["database"] == database.key}
    for program in searches:  # methods that learn do so from DIAMOND's hits, which are cheap enough for that
        queries = [
            tables[name]["protein"] for name in (("targets", "practice") if program == "diamond" else ("targets",))
        ]
        hits[program] = database.search(program_named(program), sequences(np.concatenate(queries)))

    with atomic(folder) as draft:
        draft.mkdir()
        contents = {f"{name}.parquet": _content(table) for name, table in tables.items()}
        for name, table in tables.items():
            write_table(table, draft / f"{name}.parquet", compression)
        for program, shard in hits.items():
            (draft / f"hits-{program}.parquet").write_bytes(shard.to_bytes())
            contents[f"hits-{program}.parquet"] = _content(shard.rows, shard.queries)
        manifest = {
            "format": 1,
            "name": folder.name,
            "t0": materials.t0,
            **about,
            "ontology": materials.ontology.version,
            "folds": max(1, len(design.folds)),
            "held_out": bool(design.folds),
            "evidence": materials.sources,
            "searches": {program: hits[program].search for program in sorted(hits)},
            "inputs": materials.report,
            "files": {
                name: {"sha256": file_digest(draft / name), "content": contents[name]} for name in sorted(contents)
            },
        }
        manifest["checksum"] = checksum(manifest)
        (draft / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")
    return Split.open(folder)


def write_table(table: pa.Table, path: Path, compression: int) -> None:
    """One page to a column, so that the compressor sees related sequences together."""
    whole = {
        "data_page_size": 1 << 27,
        "max_rows_per_page": 1 << 30,
        "use_dictionary": False,
        "write_statistics": False,
    }
    pq.write_table(table, path, compression="zstd", compression_level=compression, **whole)


def _tables(materials: Materials, design: Design, weights: Floats | None) -> dict[str, pa.Table]:
    def table(rows: pd.DataFrame) -> pa.Table:
        rows = rows.drop_duplicates().sort_values(list(rows.columns))
        kinds = {name: pa.string() if name == "evidence" else pa.int32() for name in rows.columns}
        return pa.table({name: pa.array(rows[name].to_numpy(), kind) for name, kind in kinds.items()})

    folds = design.folds or [np.unique(design.truth["protein"])]
    targets = pd.concat(pd.DataFrame({"fold": at, "protein": rows}) for at, rows in enumerate(folds))
    pairs = [pd.DataFrame({"source": at, "a": a, "b": b}) for at, (a, b) in enumerate(materials.pairs)]

    def accretion(hidden: Any) -> Floats:
        rows = design.training[~np.isin(design.training["protein"], hidden)]
        labels = incidence(rows["protein"], rows["term"], (len(materials.proteins), len(materials.ontology)))
        return materials.ontology.information_accretion(labels).round(10)  # log2's last bit varies by processor

    return {
        "ontology": materials.ontology.table,
        "proteins": materials.proteins.set_column(2, "taxon", pa.array(materials.taxa, pa.int32())),
        "annotations": table(design.training),
        "targets": table(targets),
        "practice": table(pd.DataFrame({"protein": practice_rows(materials, design, targets["protein"].unique())})),
        "evidence": table(pd.concat(pairs) if pairs else pd.DataFrame({"source": [], "a": [], "b": []})),
        "truth": table(design.truth),
        "known": table(design.known),
        "weights": pa.table(
            {str(at): accretion(rows) if weights is None else weights for at, rows in enumerate(design.folds or [[]])}
        ),
    }


def _content(table: pa.Table, *more: object) -> str:
    """A digest of a table's values."""
    sha = hashlib.sha256(json.dumps([table.column_names, more]).encode())
    for column in table.columns:
        numeric = pa.types.is_primitive(column.type)
        sha.update(column.to_numpy().astype("<f8").tobytes() if numeric else json.dumps(column.to_pylist()).encode())
    return sha.hexdigest()[:32]
