"""The file that keeps the hits of some queries: one finished unit of a search, or a split's frozen hits.

Hits are filed under sequences, not ids, so they outlive a renaming and serve any later set of queries.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from cafabench.datasets.arrays import to_numpy
from cafabench.datasets.manifest import SearchRecord
from cafabench.datasets.search.programs import Alignment
from cafabench.runtime.errors import InputError

FORMAT = 1
COLUMNS = ("query", "subject", "evalue", "bitscore", "identity")
_ZERO_EVALUE = 40_000
_BEST_FIRST = [("query", "ascending"), ("evalue", "descending"), ("bitscore", "descending"), ("subject", "ascending")]


def sequence_key(sequence: str) -> str:
    return hashlib.blake2b(sequence.encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class ShardHeader:
    """What a file of hits says about itself, which is quick to read."""

    search: SearchRecord
    queries: list[str]

    @classmethod
    def of(cls, content: bytes) -> "ShardHeader":
        header = json.loads(pq.ParquetFile(pa.BufferReader(content)).metadata.metadata[b"cafabench"])
        if header["format"] > FORMAT:
            raise InputError(f"These search hits have format {header['format']}. Upgrade cafabench to read them.")
        return cls(header["search"], header["queries"])


@dataclass(frozen=True)
class Shard:
    """Rows of small integers, which pack to a few bytes a hit.

    `query` is a position in `queries`, and `subject` one in the database's sorted, distinct sequences. `evalue` is
    -100 log10 E (about 1%, where the programs print two or three digits), `bitscore` is in whole bits, and
    `identity` in thousandths.
    """

    search: SearchRecord
    queries: list[str]  # sequence keys, also of the queries without a hit
    rows: pa.Table

    @classmethod
    def of(cls, search: SearchRecord, queries: Sequence[str], alignments: Sequence[Alignment]) -> "Shard":
        query, subject, evalue, bitscore, identity = np.array(alignments, float).reshape(-1, 5).T
        with np.errstate(divide="ignore"):
            exponent = np.minimum(-100 * np.log10(evalue), _ZERO_EVALUE)
        columns = [np.rint(column).astype(np.int32) for column in (query, subject, exponent, bitscore, identity * 10)]
        return cls(search, list(map(sequence_key, queries)), pa.table(columns, COLUMNS))

    @classmethod
    def gather(cls, shards: Sequence["Shard"], keys: Sequence[str]) -> "Shard":
        """The hits of the distinct queries `keys`, best first, each from the first shard that has it."""
        wanted = {key: position for position, key in enumerate(keys)}
        parts = []
        for shard in shards:
            query = np.array([wanted.pop(key, -1) for key in shard.queries], np.int32)[to_numpy(shard.rows["query"])]
            parts.append(shard.rows.set_column(0, "query", pa.array(query)).filter(query >= 0))
        return cls(shards[0].search, list(keys), pa.concat_tables(parts).sort_by(_BEST_FIRST))

    def to_bytes(self) -> bytes:
        about = json.dumps({"format": FORMAT, "search": self.search, "queries": self.queries})
        sink = pa.BufferOutputStream()
        with pq.ParquetWriter(
            sink,
            self.rows.schema,
            compression="brotli",
            compression_level=9,
            use_dictionary=False,
            column_encoding="BYTE_STREAM_SPLIT",
            store_schema=False,
            data_page_size=1 << 24,
        ) as writer:
            writer.write_table(self.rows)
            writer.add_key_value_metadata({"cafabench": about})
        return bytes(sink.getvalue())

    @classmethod
    def from_bytes(cls, content: bytes) -> "Shard":
        header = ShardHeader.of(content)
        rows = pq.ParquetFile(pa.BufferReader(content)).read()
        return cls(header.search, header.queries, rows.replace_schema_metadata(None))
