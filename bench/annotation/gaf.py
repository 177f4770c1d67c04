"""Annotations as GAF 2.2, the GO Consortium's exchange format."""

import re
from collections.abc import Iterator
from datetime import date

import cafabench
from cafabench.annotation.annotations import Annotations
from cafabench.datasets.ontology import GAF_ASPECTS, Ontology
from cafabench.report.tables import cell_text
from cafabench.runtime.errors import InputError

_COMPLEX = "GO:0032991"
_BARRED = ("GO:0005488", "GO:0005515")  # GO takes no electronic annotation to "binding" or "protein binding" itself
_UNIDENTIFIED = 32644  # NCBI's taxon for an unknown organism
_UNIPROT = re.compile(r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})(-\d+)?")


def gaf(annotations: Annotations) -> Iterator[str]:
    """Every row has the evidence code IEA, and names the hit that has the term under With/From."""
    if not annotations.ontology.aspects.keys() <= GAF_ASPECTS.keys():
        raise InputError("A GAF holds only the three aspects of GO. Choose another format, such as tsv.")
    today = date.today()
    complexes = _complexes(annotations.ontology)
    yield f"!gaf-version: 2.2\n!generated-by: cafabench\n!date-generated: {today}\n"
    yield f"!{cell_text(annotations.provenance)}\n"
    reference = f"cafabench:{cafabench.__version__}"
    day = f"{today:%Y%m%d}"
    for batch in annotations.batches():
        rows = annotations.rows(batch, annotations.most_specific(batch))
        columns = (rows[name].to_pylist() for name in ("protein", "aspect", "term", "hit", "taxon"))
        lines = []
        for protein, aspect, term, hit, taxon in zip(*columns, strict=True):
            letter, relation = GAF_ASPECTS[aspect]
            relation = "part_of" if term in complexes else relation
            source = f"{_database(hit)}:{hit}" if hit and hit != protein else ""
            annotation = [_database(protein), protein, protein, relation, term, reference, "IEA", source, letter]
            about = ["", "", "protein", f"taxon:{taxon or _UNIDENTIFIED}", day, "cafabench", "", ""]
            if term not in _BARRED:
                lines.append("\t".join(annotation + about) + "\n")
        yield "".join(lines)


def _database(protein: str) -> str:
    return "UniProtKB" if _UNIPROT.fullmatch(protein) else "local"


def _complexes(ontology: Ontology) -> set[str]:
    """Every kind of protein-containing complex. A protein is `part_of` one, where it is `located_in` other places."""
    if _COMPLEX not in ontology.index:
        return set()
    kinds = {ontology.index[_COMPLEX]}
    below = sorted(ontology.descendants(ontology.index[_COMPLEX]).tolist(), reverse=True)  # parents come first
    for term, row in zip(below, ontology.table.take(below).to_pylist(), strict=True):
        if any(
            parent in kinds and link == "is_a" for parent, link in zip(row["parents"], row["relations"], strict=True)
        ):
            kinds.add(term)
    return {ontology.terms[term] for term in kinds}
