"""Tables about terms: their weights, and lists of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, Ints, Mask, to_numpy
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.columns import WEIGHT, term_column
from cafabench.datasets.readers.tables import is_path, read_table
from cafabench.datasets.vocabulary import Vocabulary
from cafabench.runtime.errors import InputError, log

ALMOST_NOTHING = 0.05


def account_for_terms(name: object, rows: int, unknown: int, example: object, ontology: Ontology) -> None:
    """Say how many rows have a term that the ontology lacks; refuse a table in which nearly all do."""
    if unknown > (1 - ALMOST_NOTHING) * rows:
        sides = f"it has {example}, the ontology has {ontology.terms[0]}"
        raise InputError(f"Almost no term of {name} is in the ontology: {sides}. Check the files, and their columns.")
    if unknown:
        log.info("%s: left out %s of %s rows, for terms outside the ontology.", name, f"{unknown:,}", f"{rows:,}")


def find_terms(names: pa.Array, ontology: Ontology, vocabulary: Vocabulary, source: Any, role: str) -> Ints:
    terms = vocabulary.find(names)
    account_for_terms(
        source if is_path(source) else role, len(terms), int((terms < 0).sum()), len(terms) and names[0], ontology
    )
    return terms


def read_weights(source: Any, ontology: Ontology) -> Floats:
    """From a table, a mapping or a Series. A retired id's weight described another term, so it is not passed on."""
    if isinstance(source, Mapping) or (hasattr(source, "items") and not hasattr(source, "columns")):
        source = {"term": [term for term, _ in source.items()], "weight": [weight for _, weight in source.items()]}
    table = read_table(source, [term_column(ontology), WEIGHT], "the weights")
    terms = find_terms(table["term"], ontology, ontology.vocabulary("live"), source, "the weights")
    weights = np.full(len(ontology), np.nan)
    weights[terms[terms >= 0]] = to_numpy(table["weight"])[terms >= 0]
    if missing := np.count_nonzero(np.isnan(weights)):
        log.info("%s terms have no weight, and count as 0.", f"{missing:,}")
    return np.nan_to_num(weights)


def read_term_list(source: Any, ontology: Ontology, vocabulary: Vocabulary) -> Mask:
    table = source if is_path(source) or hasattr(source, "columns") else {"term": list(source)}
    names = read_table(table, [term_column(ontology)], "the term list")["term"]
    return np.isin(np.arange(len(ontology)), find_terms(names, ontology, vocabulary, source, "the term list"))
