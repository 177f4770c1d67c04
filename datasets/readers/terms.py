"""Tables about terms: their weights, and lists of them."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, Ints, Mask, to_numpy
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.account import Account
from cafabench.datasets.readers.cells import TermCells
from cafabench.datasets.readers.columns import WEIGHT
from cafabench.datasets.readers.layout import Layout, Places, Schema, Top
from cafabench.datasets.readers.roles import find_roles, has_names
from cafabench.datasets.readers.source import TableSource, as_table, name_of
from cafabench.datasets.readers.tables import read_table, stream_table
from cafabench.datasets.vocabulary import Vocabulary
from cafabench.runtime.errors import InputError, log

ALMOST_NOTHING = 0.05
UNKNOWN_TERM = "term outside the ontology"


def require_terms(name: str, rows: int, unknown: int, example: object, ontology: Ontology) -> None:
    """Refuse a table in which nearly all rows have a term that the ontology lacks."""
    if unknown > (1 - ALMOST_NOTHING) * rows:
        sides = f"it has {example}, the ontology has {ontology.terms[0]}"
        raise InputError(f"Almost no term of {name} is in the ontology: {sides}. Check the files, and their columns.")


def find_terms(
    names: pa.Array | pa.ChunkedArray,
    ontology: Ontology,
    vocabulary: Vocabulary,
    name: str,
    earlier: Account | None = None,
) -> Ints:
    """The positions of a table's terms, or -1. It reports these rows, and those that were left out `earlier`."""
    terms = vocabulary.find(names)
    unknown = int(np.count_nonzero(terms < 0))
    require_terms(name, len(terms), unknown, names[0] if len(terms) else "", ontology)
    (Account(len(terms), {UNKNOWN_TERM: unknown}) + (earlier or Account())).report(name)
    return terms


def read_weights(source: "TableSource | Mapping[str, float]", ontology: Ontology) -> Floats:
    """From a table, a mapping or a Series. A retired id's weight described another term, so it is not passed on."""
    live = ontology.vocabulary("live")
    schema = Schema("the weights", [TermCells(ontology, live).column, WEIGHT])
    table = read_table(as_table(source, "term", "weight"), schema)
    terms = find_terms(table["term"], ontology, live, name_of(source, schema.name))
    weights = np.full(len(ontology), np.nan)
    weights[terms[terms >= 0]] = to_numpy(table["weight"])[terms >= 0]
    if missing := np.count_nonzero(np.isnan(weights)):
        log.info("%s terms have no weight, and count as 0.", f"{missing:,}")
    return np.nan_to_num(weights)


def read_term_list(source: "TableSource | Iterable[str]", ontology: Ontology, vocabulary: Vocabulary) -> Mask:
    """For each term, whether it is listed."""
    cells = TermCells(ontology, vocabulary)
    schema = Schema("the term list", [cells.column], arrange=_as_list)
    blocks = stream_table(as_table(source, "term"), schema, lambda block, _: cells.listed(block["term"]).terms)
    names = pa.chunked_array([terms.cast(pa.string()) for terms in blocks], pa.string())
    return np.isin(np.arange(len(ontology)), find_terms(names, ontology, vocabulary, name_of(source, schema.name)))


def _as_list(top: Top, schema: Schema, chosen: Places) -> Layout:
    """Without a header, a line may list several terms."""
    (term,) = schema.columns
    places = find_roles(top, schema, chosen)
    later = (cell for row in top.rows for cell in row[1:] if cell)
    several = not (chosen or has_names(top)) and top.width > 1 and all(map(term.fits, later))
    return Layout(top, places, open_ended=term if several and not top.headings else None)
