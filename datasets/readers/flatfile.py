"""The GO annotations in a UniProt flat file."""

import re
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa

from cafabench.datasets.readers.text import Text

_SCHEMA = pa.schema(dict.fromkeys(("protein", "term", "evidence", "taxon"), pa.string()))
_CROSS_REFERENCE = re.compile(r"GO;\s(\S+);\s.*;\s(\w+)(:.*|\.)")


def flat_file_blocks(text: Text) -> Iterator[pa.Table]:
    """Rows of protein, term, evidence code and taxon."""
    rows = _rows(text)
    while batch := list(islice(rows, 100_000)):
        yield pa.table(list(zip(*batch, strict=True)), schema=_SCHEMA)


def _rows(text: Text) -> Iterator[tuple[str, str, str, str]]:
    protein = taxon = ""
    closed = True
    number = 0
    for number, line in text.lines():
        tag, content = line[:2], line[5:].strip()
        if tag == "DR" and content.startswith("GO;"):
            if not (protein and (reference := _CROSS_REFERENCE.fullmatch(content))):
                raise text.error(number, "expected 'DR   GO; id; name; code:source.' after an AC line. Correct it.")
            yield protein, reference[1], reference[2], taxon
        elif tag == "ID":
            protein = taxon = ""
            closed = False
        elif tag == "AC":
            protein = protein or content.split(";")[0]
        elif tag == "OX":
            taxon = taxon or content.partition("=")[2].partition(" ")[0].rstrip(",;")  # evidence may run on below
        elif tag == "//":
            closed = True
    if not closed:
        raise text.error(number, "the last entry stops without '//'. Copy or download the file again.")
