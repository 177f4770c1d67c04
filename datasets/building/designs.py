"""Which proteins train, which are for practice, and which are targets: by time, at random, or by sequence cluster."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from cafabench.datasets.arrays import Ints
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.search.database import Database
from cafabench.datasets.search.programs import program_named
from cafabench.datasets.split import SUBSETS
from cafabench.datasets.task import incidence
from cafabench.runtime.errors import InputError

PROTEIN_BINDING = "GO:0005515"
MAX_FOLDS = 1000
PRACTICE = 8000


@dataclass(frozen=True)
class Design:
    training: pd.DataFrame  # protein, term, evidence
    truth: pd.DataFrame  # protein, term, and the subset as a position in SUBSETS
    known: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({"protein": [], "term": []}))
    folds: Sequence[Ints] = ()  # the proteins held out of training in each; none for a temporal split


def without_bare_binding(rows: pd.DataFrame, ontology: Ontology) -> pd.DataFrame:
    """A protein whose only molecular function is protein binding counts as having none."""
    if (binding := ontology.index.get(PROTEIN_BINDING)) is None:
        return rows
    function = ontology.aspect_of[rows["term"]] == ontology.aspect_of[binding]
    telling = function & ~np.isin(rows["term"], ontology.ancestors[[binding]].indices)
    return rows[~function | np.isin(rows["protein"], rows["protein"][telling])]


def temporal(
    materials: Materials,
    training: pd.DataFrame,
    before: pd.DataFrame,
    after: pd.DataFrame,
    later_ontology: Ontology,
    subsets: Collection[str] = SUBSETS,
) -> Design:
    """Targets are the proteins that gain terms between `before` (at t0) and `after` (at t1, on `later_ontology`)."""
    ontology, size = materials.ontology, len(materials.proteins)

    def matrix(rows: pd.DataFrame, on: Ontology) -> csr_array:
        return incidence(rows["protein"], rows["term"], (size, len(on)))

    protein, term = later_ontology.propagate(
        matrix(without_bare_binding(after, later_ontology), later_ontology)
    ).nonzero()
    term = ontology.vocabulary("live").find(later_ontology.table["term"])[term]
    true = ontology.propagate(incidence(protein[term >= 0], term[term >= 0], (size, len(ontology))))

    had, gained = np.zeros((2, size, len(ontology.aspects)), bool)
    counted = without_bare_binding(before, ontology)
    had[counted["protein"], ontology.aspect_of[counted["term"]]] = True
    protein, term = (true > ontology.propagate(matrix(counted, ontology))).nonzero()
    gained[protein[~ontology.is_root[term]], ontology.aspect_of[term[~ontology.is_root[term]]]] = True
    subset = np.where(had, 2, had.any(axis=1, keepdims=True))
    scored = gained & np.isin(subset, [SUBSETS.index(name) for name in subsets])

    protein, term = (true > true @ ontology.parents).nonzero()  # the most specific terms say it all
    truth = pd.DataFrame({"protein": protein, "term": term, "subset": subset[protein, ontology.aspect_of[term]]})
    truth, known = (rows[scored[rows["protein"], ontology.aspect_of[rows["term"]]]] for rows in (truth, before))
    return Design(without_bare_binding(training, ontology), truth, known[["protein", "term"]])


def held_out(
    materials: Materials,
    training: pd.DataFrame,
    truth: pd.DataFrame,
    share: float = 0.1,
    folds: int = 1,
    seed: int = 0,
    clusters: Ints | None = None,
) -> Design:
    """In each fold, hold out a fresh draw of `share` of the proteins with a truth, and keep clusters whole."""
    if not (0 < share < 1 and 1 <= folds <= MAX_FOLDS):
        raise InputError(f"The share to hold out must lie between 0 and 1, and the folds between 1 and {MAX_FOLDS}.")
    training, truth = (without_bare_binding(rows, materials.ontology) for rows in (training, truth))
    clusters = np.arange(len(materials.proteins)) if clusters is None else clusters
    candidates = np.unique(truth["protein"])
    names, sizes = np.unique(clusters[candidates], return_counts=True)
    random, drawn = np.random.RandomState(seed), []  # the legacy generator's stream never changes
    for _ in range(folds):
        room, chosen = max(1, round(share * len(candidates))), []
        for at in random.permutation(len(names)):
            if sizes[at] <= room:
                room -= sizes[at]
                chosen.append(names[at])
        if not chosen or len(chosen) == len(names):
            raise InputError("These proteins cannot be divided: there are too few, or too few clusters.")
        drawn.append(
            np.intersect1d(np.flatnonzero(np.isin(clusters, chosen)), np.union1d(candidates, training["protein"]))
        )
    truth = truth[np.isin(truth["protein"], np.concatenate(drawn))]
    return Design(training, truth[["protein", "term"]].assign(subset=0), folds=drawn)


def identity_clusters(materials: Materials, rows: Ints, identity: float, search: str) -> Ints:
    """Each protein's cluster: a chain of hits with at least `identity` joins the proteins at `rows`."""
    sequences = materials.proteins["sequence"].take(rows).to_pylist()
    database = Database.of(sequences)
    hits = database.search(program_named(search), database.sequences).rows.to_pandas()
    hits = hits[hits["identity"] >= round(1000 * identity)]
    size = len(database.sequences)
    count, component = connected_components(incidence(hits["query"], hits["subject"], (size, size)), directed=False)
    clusters = count + np.arange(len(materials.proteins))
    clusters[rows] = component[pd.Index(database.sequences).get_indexer(sequences)]
    return clusters


def practice_rows(materials: Materials, design: Design, targets: Ints) -> Ints:
    """Training proteins for methods to learn on. Like targets, they are of the targets' species and little studied."""
    terms = design.training.groupby("protein")["term"].nunique()
    rows = terms.index.to_numpy()
    taxa = pd.Series(materials.taxa[rows])
    wanted = taxa.map(pd.Series(materials.taxa[targets]).value_counts()).fillna(1e-6).to_numpy()
    odds = pd.Series(1 / terms.to_numpy())
    odds = odds * wanted / odds.groupby(taxa).transform("sum")
    waits = np.random.RandomState(0).exponential(size=len(rows)) / odds.to_numpy()  # a weighted draw, without repeats
    return np.sort(rows[np.argsort(waits, kind="stable")[:PRACTICE]])
