"""How close a split's targets are to its training data: the places where an answer could leak."""

from typing import TypedDict

import numpy as np
import pandas as pd

from cafabench.datasets.building.designs import in_aspects_of
from cafabench.datasets.dates import is_later
from cafabench.datasets.identity import frozen_search, identity_groups, nearest_identity
from cafabench.datasets.manifest import SUBSETS
from cafabench.datasets.networks import incidence
from cafabench.datasets.split import Split
from cafabench.datasets.task import Task

DOMINANT_TARGETS = 5
DOMINANT_SHARE = 0.1  # of an aspect's targets
DOMINANT_RATIO = 10  # times its share of the training proteins


class DominantTerm(TypedDict):
    """A term that is true of many targets but was rare in training: often one large screen, or a change of rules."""

    term: str
    name: str
    targets: int
    share_of_targets: float
    share_of_training: float


class Audit(TypedDict):
    training_proteins: int
    training_annotations: int
    targets: int
    sizes: dict[str, dict[str, int]]  # by subset and aspect: the targets that have a term left to score
    targets_without_a_sequence: int
    targets_annotated_in_training: int
    targets_annotated_in_a_scored_aspect: int  # partial-knowledge ones aside
    targets_identical_to_another_training_protein: int
    targets_with_a_term_dated_before_t0: int | None  # None if the later annotations had no dates to check
    training_rows_dated_after_t0: int  # they were left out
    identity_search: str | None
    identity_to_nearest_training_protein: dict[str, int]
    dominant_terms: list[DominantTerm]
    later_or_undated_inputs: dict[str, str]  # with the reason for admitting each


def audit(split: Split, search: str | None = None) -> Audit:
    """Sizes and leaks, of the first fold. `search` measures identity, in place of a frozen one."""
    task, manifest, targets = split.task(), split.manifest, split.target_rows(0)
    truth = split.table("truth").to_pandas()
    truth = truth[truth["protein"].isin(targets)]
    truth["aspect"] = task.ontology.aspect_of[truth["term"]]
    gained = _gained(split, truth)
    truth = truth[in_aspects_of(truth, gained, task.ontology)]
    sizes = truth.groupby(["subset", "aspect"])["protein"].nunique()
    unknown = truth[truth["subset"] != SUBSETS.index("partial-knowledge")]

    search = search or frozen_search(split)
    groups = identity_groups(nearest_identity(task, search)) if search else {}
    t0 = manifest["t0"]
    late = {
        source["name"]: source["admitted"]
        for source in manifest["evidence"]
        if t0 and source["admitted"] and (not source["date"] or is_later(source["date"], t0))
    }
    return Audit(
        training_proteins=len(task.training_rows),
        training_annotations=task.labels.nnz,
        targets=len(targets),
        sizes={
            SUBSETS[subset]: {
                aspect: int(sizes.get((subset, number), 0)) for number, aspect in enumerate(task.ontology.aspects)
            }
            for subset in np.unique(truth["subset"])
        },
        targets_without_a_sequence=len(targets) - len(task.target_rows),
        targets_annotated_in_training=int(task.annotated[targets].any(axis=1).sum()),
        targets_annotated_in_a_scored_aspect=unknown["protein"][
            task.annotated[unknown["protein"], unknown["aspect"]]
        ].nunique(),
        targets_identical_to_another_training_protein=_twins(task),
        targets_with_a_term_dated_before_t0=manifest.get("backdated_targets"),
        training_rows_dated_after_t0=sum(
            account["left_out"].get(f"dated after {t0}", 0)
            for account in manifest["inputs"]
            if account["input"].endswith("by date")
        ),
        identity_search=search,
        identity_to_nearest_training_protein={name: int(mask.sum()) for name, mask in groups.items()},
        dominant_terms=_dominant_terms(task, gained),
        later_or_undated_inputs=late | manifest.get("admitted", {}),
    )


def _twins(task: Task) -> int:
    """How many targets have the sequence of another training protein."""
    owners: dict[str, set[int]] = {}
    for row, sequence in zip(task.training_rows, task.sequences(task.training_rows), strict=True):
        owners.setdefault(sequence, set()).add(row)
    targets = zip(task.target_rows, task.sequences(), strict=True)
    return len([row for row, sequence in targets if owners.get(sequence, set()) - {row}])


def _gained(split: Split, truth: pd.DataFrame) -> pd.DataFrame:
    """The `protein` and `term` of all that the truth implies and that was not known, roots aside."""
    ontology = split.ontology
    true, known = (
        ontology.propagate(incidence(rows["protein"], rows["term"], (len(split.proteins), len(ontology))))
        for rows in (truth, split.table("known").to_pandas())
    )
    protein, term = (true > known).nonzero()
    return pd.DataFrame({"protein": protein, "term": term})[~ontology.is_root[term]]


def _dominant_terms(task: Task, gained: pd.DataFrame) -> list[DominantTerm]:
    """The most specific of them, the commonest first."""
    ontology = task.ontology
    carriers = np.bincount(gained["term"], minlength=len(ontology))
    sizes = gained.groupby(ontology.aspect_of[gained["term"]])["protein"].nunique()
    sizes = sizes.reindex(range(len(ontology.aspects)), fill_value=0).to_numpy()
    shares = carriers / np.maximum(sizes[ontology.aspect_of], 1)
    dominant = (carriers >= DOMINANT_TARGETS) & (shares >= DOMINANT_SHARE) & (shares >= DOMINANT_RATIO * task.frequency)
    dominant[ontology.parents[np.flatnonzero(dominant)].indices] = False
    return [
        DominantTerm(
            term=ontology.terms[term],
            name=ontology.names[term],
            targets=int(carriers[term]),
            share_of_targets=float(shares[term]),
            share_of_training=float(task.frequency[term]),
        )
        for term in sorted(np.flatnonzero(dominant), key=lambda term: -shares[term])
    ]
