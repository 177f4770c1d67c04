"""Tables about proteins' ids: lists of them, maps between them, and their taxa."""

from collections.abc import Iterable, Iterator, Mapping

import pyarrow as pa

from cafabench.datasets.arrays import text_array
from cafabench.datasets.readers.columns import PROTEIN, Column
from cafabench.datasets.readers.formats import Format, Opening
from cafabench.datasets.readers.layout import Schema
from cafabench.datasets.readers.source import TableSource, as_table
from cafabench.datasets.readers.tables import read_table
from cafabench.datasets.readers.text import Text

_FROM = Column("from", "alias old oldid otherid", "name symbol genesymbol genename")
_TO = Column("to", "new newid", f"protein {PROTEIN.headings}")
_TAXON = Column("taxon", "taxonomyid taxonid taxid taxonomy organismid", "species organism", bounds=(0, 2**31 - 1))


def _fasta_ids(text: Text) -> Iterator[pa.Table]:
    headers = (line[1:].split() for _, line in text.lines() if line.startswith(">"))
    yield pa.Table.from_arrays([text_array(words[0] for words in headers if words)], ["protein"])


_FASTA = Format("fasta", "FASTA", Opening(r"\A\s*>", _fasta_ids), {"protein": 0}, "Its headers' ids")


def read_protein_list(source: "TableSource | Iterable[str]") -> pa.ChunkedArray:
    """The ids in a list, in a table's column of proteins, or in a FASTA file's headers."""
    return read_table(as_table(source, "protein"), Schema("the protein list", [PROTEIN], formats=[_FASTA]))["protein"]


def read_id_map(source: "TableSource | Mapping[str, str]") -> tuple[list[str], list[str]]:
    """Other ids, and the protein that each stands for."""
    table = read_table(as_table(source, "from", "to"), Schema("the id map", [_FROM, _TO]))
    return table["from"].to_pylist(), table["to"].to_pylist()


def read_taxa(source: TableSource) -> pa.Table:
    """The columns `protein`, and `taxon` as an NCBI number."""
    table = read_table(source, Schema("the taxa", [PROTEIN, _TAXON]))
    return table.set_column(1, "taxon", table["taxon"].cast(pa.int32(), safe=False))
