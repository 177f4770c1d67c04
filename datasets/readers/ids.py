"""Tables about proteins' ids: lists of them, maps between them, and their taxa."""

import pyarrow as pa

from cafabench.datasets.readers.columns import PROTEIN
from cafabench.datasets.readers.layout import Column
from cafabench.datasets.readers.source import TableSource
from cafabench.datasets.readers.tables import read_table

_FROM = Column("from", "alias name symbol old")
_TO = Column("to", f"protein {PROTEIN.aliases}")
_TAXON = Column("taxon", "taxonomyid taxonid taxid taxonomy", bounds=(0, 2**31 - 1))


def read_id_map(source: TableSource) -> tuple[list[str], list[str]]:
    """Other ids, and the protein that each stands for."""
    table = read_table(source, [_FROM, _TO], "the id map")
    return table["from"].to_pylist(), table["to"].to_pylist()


def read_taxa(source: TableSource) -> pa.Table:
    """The columns `protein`, and `taxon` as an NCBI number."""
    table = read_table(source, [PROTEIN, _TAXON], "the taxa")
    return table.set_column(1, "taxon", table["taxon"].cast(pa.int32()))
