"""Which proteins train and which are targets: by time, at random, or by a benchmark's own truth.

Annotations are DataFrames here, with `protein` and `term` as positions.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.dates import first_day
from cafabench.datasets.manifest import SUBSETS
from cafabench.datasets.networks import incidence
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.codes import EXPERIMENTAL
from cafabench.runtime.errors import InputError

PROTEIN_BINDING = "GO:0005515"
MAX_FOLDS = 1000
NO_KNOWLEDGE, LIMITED_KNOWLEDGE, PARTIAL_KNOWLEDGE = range(len(SUBSETS))
PAIR = ["protein", "term"]


def no_pairs() -> pd.DataFrame:
    return pd.DataFrame(columns=PAIR, dtype=int)


@dataclass(frozen=True)
class Design:
    training: pd.DataFrame  # protein, term, evidence, date
    truth: pd.DataFrame  # protein, term, and the subset as a position in SUBSETS
    known: pd.DataFrame = field(default_factory=no_pairs)  # what is not scored, since it was known at t0
    folds: Sequence[Ints] = ()  # the proteins held out of training in each; none for a temporal split
    electronic: pd.DataFrame | None = None  # like `training`
    all_code_truth: pd.DataFrame | None = None  # protein and term
    terms_of_interest: Ints | None = None
    weights: Floats | None = None  # unless they are to be computed from `training`

    @property
    def targets(self) -> Ints:
        """Those of any fold."""
        return np.unique(np.concatenate(self.folds) if self.folds else self.truth["protein"])


def as_matrix(rows: pd.DataFrame, materials: Materials) -> csr_array:
    return incidence(rows["protein"], rows["term"], (len(materials.proteins), len(materials.ontology)))


def most_specific(labels: csr_array, ontology: Ontology) -> pd.DataFrame:
    """The pairs that imply all of some labels, and that no other of them implies."""
    protein, term = (labels > ontology.propagate(labels @ ontology.parents)).nonzero()
    return pd.DataFrame({"protein": protein, "term": term})


def target_aspects(rows: pd.DataFrame, ontology: Ontology) -> Ints:
    """For each row, one number that stands for its protein and aspect."""
    return rows["protein"].to_numpy(np.int64) * len(ontology.aspects) + ontology.aspect_of[rows["term"].to_numpy(int)]


def in_aspects_of(rows: pd.DataFrame, others: pd.DataFrame, ontology: Ontology) -> Mask:
    """For each of `rows`, whether `others` annotate the same protein in the same aspect."""
    return np.isin(target_aspects(rows, ontology), target_aspects(others, ontology))


def is_among(rows: pd.DataFrame, others: pd.DataFrame) -> Mask:
    """For each of `rows`, whether `others` has the same protein and term."""
    ours, theirs = (
        pairs["protein"].to_numpy(np.int64) << 32 | pairs["term"].to_numpy(np.int64) for pairs in (rows, others)
    )
    return np.isin(ours, theirs)


def is_binding(rows: pd.DataFrame, ontology: Ontology) -> Mask:
    """For each row, whether its term is protein binding or an ancestor of that."""
    binding = ontology.index.get(PROTEIN_BINDING)
    return np.isin(rows["term"], [] if binding is None else ontology.ancestors[[binding]].indices)


def electronic_only(rows: pd.DataFrame) -> pd.DataFrame:
    """The annotations whose evidence is not experimental: computed, inferred by a curator, or merely stated."""
    return rows[~rows["evidence"].isin([*EXPERIMENTAL, ""])]


def without_bare_binding(rows: pd.DataFrame, ontology: Ontology) -> pd.DataFrame:
    """A protein whose only molecular function is protein binding counts as having none."""
    return rows[in_aspects_of(rows, rows[~is_binding(rows, ontology)], ontology)]


def drop_bare_binding(materials: Materials, name: str, rows: pd.DataFrame, ontology: Ontology) -> pd.DataFrame:
    """`without_bare_binding`, with the rows that it drops in the account of the inputs."""
    kept = without_bare_binding(rows, ontology)
    if len(kept) < len(rows):
        materials.account(name, len(kept), Counter({"only protein binding": len(rows) - len(kept)}))
    return kept


def on_earlier_terms(rows: pd.DataFrame, later: Ontology, materials: Materials) -> csr_array:
    """Later annotations, propagated on the `later` ontology, cut to the split's terms and propagated again."""
    labels = incidence(rows["protein"], rows["term"], (len(materials.proteins), len(later)))
    protein, term = later.propagate(labels).nonzero()
    term = materials.ontology.vocabulary("live").find(later.table["term"])[term]
    lasting = pd.DataFrame({"protein": protein, "term": term})[term >= 0]
    return materials.ontology.propagate(as_matrix(lasting, materials))


def temporal(
    materials: Materials,
    training: pd.DataFrame,
    before: pd.DataFrame,
    after: pd.DataFrame,
    later_ontology: Ontology,
    subsets: Collection[str] = SUBSETS,
    binding_counts_at_t0: bool = False,
) -> Design:
    """Targets are the proteins that gain terms between `before` (at t0) and `after` (at t1, on `later_ontology`).

    A protein whose only molecular function is protein binding has none at t1. Nor does it at t0, unless
    `binding_counts_at_t0`, as in LAFA.
    """
    ontology, counted = materials.ontology, before
    if not binding_counts_at_t0:
        training = drop_bare_binding(materials, "training rows", training, ontology)
        counted = without_bare_binding(before, ontology)
    after = drop_bare_binding(materials, "later rows", after, later_ontology)
    truth = gains(materials, counted, on_earlier_terms(after, later_ontology, materials))
    truth = truth[truth["subset"].isin([SUBSETS.index(name) for name in subsets])]
    return Design(training, truth, before[in_aspects_of(before, truth, ontology)][PAIR])


def gains(materials: Materials, before: pd.DataFrame, true: csr_array) -> pd.DataFrame:
    """The truth, with its subset, of each protein and aspect in which the propagated `true` adds to `before`."""
    ontology = materials.ontology
    protein, term = (true > ontology.propagate(as_matrix(before, materials))).nonzero()
    gained = pd.DataFrame({"protein": protein, "term": term})[~ontology.is_root[term]]
    truth = most_specific(true, ontology)
    truth = truth[in_aspects_of(truth, gained, ontology)]
    conditions = [in_aspects_of(truth, before, ontology), truth["protein"].isin(before["protein"])]
    return truth.assign(subset=np.select(conditions, [PARTIAL_KNOWLEDGE, LIMITED_KNOWLEDGE], NO_KNOWLEDGE))


def backdated_targets(materials: Materials, design: Design, after: pd.DataFrame, later_ontology: Ontology) -> int:
    """How many targets are scored on a term that the later annotations themselves date before t0.

    If they are many, the earlier annotations are incomplete, and old annotations pass for new ones.
    """
    ontology = materials.ontology
    older = after[after["date"].between(1, first_day(materials.t0 or "0") - 1)]
    true, known = (ontology.propagate(as_matrix(rows, materials)) for rows in (design.truth, design.known))
    protein, term = (true > known).multiply(on_earlier_terms(older, later_ontology, materials)).nonzero()
    return len(np.unique(protein[~ontology.is_root[term]]))


def from_gains(materials: Materials, annotations: pd.DataFrame, gained: pd.DataFrame) -> Design:
    """The design for a published truth, which lists every term `gained`, ancestors included, with the subset.

    Training keeps the `annotations` that cannot have come after t0: none of a no-knowledge target, none of a
    limited-knowledge target in its scored aspect, and none that implies a gained term. What is left in a scored aspect
    is known. So is an ancestor that the list leaves out, or else the truth would be larger than the published one.
    """
    ontology, listed = materials.ontology, as_matrix(gained, materials)

    def implies_a_gain(rows: pd.DataFrame) -> Mask:
        return np.diff(ontology.ancestors[rows["term"]].multiply(listed[rows["protein"]]).tocsr().indptr) > 0

    partial = gained["subset"] == PARTIAL_KNOWLEDGE
    later = in_aspects_of(annotations, gained[~partial], ontology)
    later |= np.isin(annotations["protein"], gained["protein"][gained["subset"] == NO_KNOWLEDGE])
    of_partial = in_aspects_of(annotations, gained[partial], ontology)
    later[of_partial] |= implies_a_gain(annotations[of_partial])

    protein, term = ontology.propagate(as_matrix(gained[partial], materials)).nonzero()
    implied = pd.DataFrame({"protein": protein, "term": term})
    known = pd.concat([annotations[of_partial & ~later][PAIR], implied[~implies_a_gain(implied)]])
    truth = most_specific(listed, ontology).merge(gained[[*PAIR, "subset"]])
    return Design(annotations[~later], truth, most_specific(as_matrix(known, materials), ontology))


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
    training = drop_bare_binding(materials, "training rows", training, materials.ontology)
    truth = without_bare_binding(truth, materials.ontology)
    clusters = np.arange(len(materials.proteins)) if clusters is None else clusters
    candidates = np.unique(truth["protein"])
    annotated = np.union1d(candidates, training["protein"])
    random = np.random.RandomState(seed)  # the legacy generator's stream never changes
    drawn = []
    for _ in range(folds):
        chosen = draw_clusters(clusters[candidates], max(1, round(share * len(candidates))), random)
        if not len(chosen) or np.isin(clusters[candidates], chosen).all():
            raise InputError("These proteins cannot be divided: there are too few, or too few clusters.")
        drawn.append(annotated[np.isin(clusters[annotated], chosen)])
    truth = truth[np.isin(truth["protein"], np.concatenate(drawn))]
    return Design(training, truth[PAIR].assign(subset=NO_KNOWLEDGE), folds=drawn)


def draw_clusters(clusters: Ints, room: int, random: np.random.RandomState) -> Ints:
    """Clusters at random, with at most `room` proteins between them. `clusters` names each protein's."""
    names, sizes = np.unique(clusters, return_counts=True)
    chosen = []
    for cluster in random.permutation(len(names)):
        if sizes[cluster] <= room:
            room -= sizes[cluster]
            chosen.append(cluster)
    return names[chosen]
