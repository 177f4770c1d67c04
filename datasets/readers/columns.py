"""The columns that many tables share, with the headings that the field gives them."""

import re
from dataclasses import replace

from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.layout import Column

PROTEIN = Column(
    "protein",
    "proteinid entryid target targetid accession entry uniprot uniprotid query sequenceid dbobjectid gene geneid id",
)
SCORE = Column("score", "confidence probability prob prediction pred value", bounds=(0, 1))
WEIGHT = Column("weight", "ia informationaccretion ic value", bounds=(0, 1e6))
_TERM = Column("term", "termid goterm goid gotermid go hpoid hpoterm class label annotation")
_CURIE = re.compile(r"[A-Za-z]+[:_]\d+")


def term_column(ontology: Ontology) -> Column:
    return replace(_TERM, recognises=lambda field: bool(_CURIE.fullmatch(field)) or field in ontology.index)
