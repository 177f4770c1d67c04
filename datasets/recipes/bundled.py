"""The data that comes with the package."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from cafabench.datasets.ontology import Ontology

DATA = Path(__file__).parent.parent / "data"


def bundled_table(name: str) -> pa.Table:
    return pq.ParquetFile(DATA / f"{name}.parquet").read().combine_chunks()


def newest_ontology() -> Ontology:
    """The most recent GO that the package carries."""
    return Ontology(bundled_table("go-2026"))


def bundled_hits(split: str) -> list[Path]:
    return sorted((DATA / "hits").glob(f"{split}-*.parquet"))
