"""The data that comes with the package."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from cafabench.datasets.ontology import Ontology

# An editable install links to each file. Following the link lets `bundle` write into the checkout.
DATA = Path(__file__).resolve().parents[1] / "data"


def bundled_table(name: str) -> pa.Table:
    return pq.ParquetFile(DATA / f"{name}.parquet").read().combine_chunks()


def sequence_pool() -> pa.Table:
    """Every sequence that the package carries, with the columns of `Split.proteins`."""
    return pa.concat_tables([bundled_table("human/proteins"), bundled_table("more-proteins")])


def newest_ontology() -> Ontology:
    """The most recent GO that the package carries."""
    return Ontology(bundled_table("go-2026"))
