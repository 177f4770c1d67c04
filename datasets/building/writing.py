"""A split's files. The folder appears under its name only once it is whole."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cafabench.datasets.arrays import Floats
from cafabench.datasets.manifest import FileRecord, Manifest, checksum
from cafabench.datasets.networks import incidence
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.search.shards import Shard
from cafabench.datasets.split import Split
from cafabench.runtime.errors import InputError
from cafabench.runtime.files import atomic

QUICK, SMALLEST = 3, 22  # levels of compression


class Stored(NamedTuple):
    """A Parquet file, and a digest of its values."""

    data: bytes
    content: str

    @classmethod
    def of_table(cls, table: pa.Table, compression: int = QUICK) -> "Stored":
        return cls(parquet_bytes(table, compression), _content(table))

    @classmethod
    def of_hits(cls, data: bytes) -> "Stored":
        shard = Shard.from_bytes(data)
        return cls(data, _content(shard.rows, shard.queries))

    @classmethod
    def of_split(cls, split: Split, name: str) -> "Stored":
        file = f"{name}.parquet"
        return cls((split.folder / file).read_bytes(), split.manifest["files"][file]["content"])


def refuse_existing(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already, and is never overwritten. Choose another folder, or remove it.")


def write_split(folder: Path, manifest: Manifest, files: Mapping[str, Stored]) -> Split:
    """Write the files, and the manifest with their checksums filled in."""
    manifest = manifest.copy()
    manifest["files"] = {
        f"{name}.parquet": FileRecord(sha256=hashlib.sha256(file.data).hexdigest(), content=file.content)
        for name, file in sorted(files.items())
    }
    manifest["checksum"] = checksum(manifest)
    with atomic(folder) as draft:
        draft.mkdir()
        for name, file in files.items():
            (draft / f"{name}.parquet").write_bytes(file.data)
        (draft / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")
    return Split.open(folder)


def canonical(rows: pd.DataFrame) -> pa.Table:
    """Distinct rows in one order, so that equal data gives an equal checksum."""
    rows = rows.drop_duplicates().sort_values(list(rows.columns))
    kinds = {name: pa.string() if name == "evidence" else pa.int32() for name in rows.columns}
    return pa.table({name: pa.array(rows[name].to_numpy(), kind) for name, kind in kinds.items()})


def term_weights(training: pd.DataFrame, ontology: Ontology, proteins: int) -> Floats:
    """Information accretion, rounded because the last bit of log2 varies by processor."""
    labels = incidence(training["protein"], training["term"], (proteins, len(ontology)))
    return ontology.information_accretion(labels).round(10)


def parquet_bytes(table: pa.Table, compression: int) -> bytes:
    """One page to a column, so that the compressor sees related sequences together."""
    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        compression="zstd",
        compression_level=compression,
        data_page_size=1 << 27,
        max_rows_per_page=1 << 30,
        use_dictionary=False,
        write_statistics=False,
    )
    return bytes(sink.getvalue())


def _content(table: pa.Table, *more: object) -> str:
    sha = hashlib.sha256(json.dumps([table.column_names, more]).encode())
    for column in table.columns:
        numeric = pa.types.is_primitive(column.type)
        sha.update(column.to_numpy().astype("<f8").tobytes() if numeric else json.dumps(column.to_pylist()).encode())
    return sha.hexdigest()[:32]
