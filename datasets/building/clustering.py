"""Groups of similar sequences: the clusters that a split holds out, and the families that its intervals resample."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse.csgraph import connected_components

from cafabench.datasets.arrays import Ints
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.building.writing import canonical
from cafabench.datasets.networks import incidence
from cafabench.datasets.search.database import Database
from cafabench.datasets.search.programs import DIAMOND_FOR_FAMILIES, Program, program_named
from cafabench.runtime.errors import log

MOST_MINUTES = 10
FAMILY_IDENTITY = 0.3
FAMILY_BITS = 0.25
"""Bits for each residue of the longer protein. Without this, shared domains chain most proteins into one family."""


def identity_clusters(
    materials: Materials, rows: Ints, identity: float, program: Program, bits_per_residue: float = 0
) -> Ints:
    """For each protein, the first row of its cluster. A chain of strong enough hits joins the proteins at `rows`."""
    sequences = materials.sequences(rows)
    database = Database.of(sequences)
    lengths = np.array([len(sequence) for sequence in database.sequences])
    hits = database.search(program, database.sequences).rows.to_pandas()
    longer = np.maximum(lengths[hits["query"]], lengths[hits["subject"]])
    hits = hits[(hits["identity"] >= round(1000 * identity)) & (hits["bitscore"] >= bits_per_residue * longer)]
    _, components = connected_components(incidence(hits["query"], hits["subject"], (len(lengths),) * 2), directed=False)
    clusters = np.arange(len(materials.proteins))
    clusters[rows] = (
        pd.Series(rows).groupby(components[pd.Index(database.sequences).get_indexer(sequences)]).transform("min")
    )
    return clusters


def find_families(materials: Materials, targets: Ints, search: str) -> pa.Table | None:
    """The columns `protein` and `family`, for the targets that are not alone or first in theirs.

    None if the search would take too long.
    """
    program = program_named(search)
    program = DIAMOND_FOR_FAMILIES if program.command == "diamond" else program
    targets = targets[materials.has_sequence[targets]]
    minutes = program.cpu_minutes(len(targets), sum(map(len, materials.sequences(targets))))
    if minutes > MOST_MINUTES and not program.is_quick:
        log.warning(
            "Finding families with %s would take %.0f CPU minutes, so the split has none, and its intervals will "
            "resample single proteins. With DIAMOND installed it gets them.",
            search,
            minutes,
        )
        return None
    families = identity_clusters(materials, targets, FAMILY_IDENTITY, program, FAMILY_BITS)
    members = np.flatnonzero(families != np.arange(len(families)))
    return canonical(pd.DataFrame({"protein": members, "family": families[members]}))
