"""Choosing a split's validation part, and its practice proteins, from its training data alone."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from cafabench.datasets.arrays import Ints, Mask
from cafabench.datasets.building import designs
from cafabench.datasets.building.designs import LIMITED_KNOWLEDGE, NO_KNOWLEDGE, PAIR, PARTIAL_KNOWLEDGE, Design
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.building.writing import canonical
from cafabench.datasets.dates import as_date
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.split import Split

PRACTICE = 8000
MOST_TARGETS = 4000  # half of the practice proteins are left to learn on
HIDDEN_SHARE = 0.2  # of the annotations if they are dated, and at most this share of the proteins if not


@dataclass(frozen=True)
class Validation:
    hidden: pd.DataFrame  # the protein-term pairs of the training data that its methods do not see
    truth: pd.DataFrame
    known: pd.DataFrame
    t0: str | None = None  # where its training data ends, if it is temporal

    @classmethod
    def of(cls, split: Split) -> "Validation":
        hidden, truth, known = (split.table(f"validation-{name}").to_pandas() for name in ("hidden", "truth", "known"))
        return cls(hidden, truth, known, split.manifest["validation"]["t0"])

    def tables(self) -> dict[str, pa.Table]:
        """As a split stores it."""
        frames = {"hidden": self.hidden[PAIR], "truth": self.truth[[*PAIR, "subset"]], "known": self.known[PAIR]}
        return {f"validation-{name}": canonical(rows) for name, rows in frames.items()}

    def only(self, scored: Mask, ontology: Ontology) -> "Validation":
        """The part that `scored` marks among the rows of the truth."""
        truth = self.truth[scored]
        return replace(self, truth=truth, known=self.known[designs.in_aspects_of(self.known, truth, ontology)])

    def without(self, reserved: Mask, ontology: Ontology) -> "Validation":
        """Without what `reserved` marks by protein and aspect."""
        return self.only(~reserved[self.truth["protein"], ontology.aspect_of[self.truth["term"]]], ontology)


def by_resemblance(materials: Materials, design: Design) -> Ints:
    """The training proteins in a random order that favours those like targets: of their species, and little studied."""
    terms = design.training.groupby("protein")["term"].nunique()
    rows = terms.index.to_numpy()
    taxa = pd.Series(materials.taxa[rows])
    wanted = taxa.map(pd.Series(materials.taxa[design.targets]).value_counts()).fillna(1e-6).to_numpy()
    odds = pd.Series(1 / terms.to_numpy())
    odds = odds * wanted / odds.groupby(taxa).transform("sum")
    waits = np.random.RandomState(0).exponential(size=len(rows)) / odds.to_numpy()  # a weighted draw, without repeats
    return rows[np.argsort(waits, kind="stable")]


def practice_rows(ranked: Ints, validation: Validation) -> Ints:
    """Training proteins for methods to learn on: the validation targets, and then the first of those `ranked`."""
    is_target = np.isin(ranked, validation.truth["protein"])
    return np.sort(np.concatenate([ranked[is_target], ranked[~is_target]])[:PRACTICE])


def choose_validation(
    materials: Materials,
    design: Design,
    candidates: Ints,
    reserved: Mask,
    given: Validation | None = None,
    clusters: Ints | None = None,
) -> Validation:
    """The `given` part; else one by date, if the split is temporal and that leaves enough targets; else one held out.

    `candidates` are the proteins to hold out, the most suitable first, and `clusters` are held out whole. Neither the
    test's targets nor what `reserved` marks, by protein and aspect, are scored.
    """
    ontology = materials.ontology
    if design.folds:
        return _held_out_like_folds(materials, design, candidates, clusters).without(reserved, ontology)
    reserved = reserved.copy()
    reserved[design.targets] = True
    if given:
        return given.without(reserved, ontology)
    wanted = min(len(design.targets), MOST_TARGETS)
    if (design.training["date"] > 0).mean() >= 1 - HIDDEN_SHARE:
        temporal = _temporal(materials, design).without(reserved, ontology)
        targets = np.random.RandomState(0).permutation(np.unique(temporal.truth["protein"]))
        if len(targets) >= wanted / 4:
            return temporal.only(np.isin(temporal.truth["protein"], targets[:MOST_TARGETS]), ontology)
    count = min(wanted, round(HIDDEN_SHARE * design.training["protein"].nunique()))
    return _held_out_like_subsets(materials, design, candidates[~reserved[candidates].any(axis=1)], count)


def _after_hiding(materials: Materials, design: Design, hidden: Mask, t0: str | None = None) -> Validation:
    """The benchmark in which the `hidden` training rows play the later annotations.

    The networks stay as at t0, and an interaction gives protein binding away, so that term counts as known.
    """
    rows, ontology = design.training, materials.ontology
    before = rows[~hidden | designs.is_binding(rows, ontology)]
    counted = designs.without_bare_binding(before, ontology)
    truth = designs.gains(materials, counted, ontology.propagate(designs.as_matrix(rows, materials)))
    known = before[designs.in_aspects_of(before, truth, ontology)]
    return Validation(rows[~designs.is_among(rows, counted)][PAIR], truth, known[PAIR], t0)


def _temporal(materials: Materials, design: Design) -> Validation:
    """Hide the newest annotations, and score the species and subsets that the test has."""
    first_dates = design.training.groupby(PAIR)["date"].transform("min").to_numpy()
    last_day = int(np.quantile(first_dates, 1 - HIDDEN_SHARE, method="higher"))
    validation = _after_hiding(materials, design, first_dates > last_day, as_date(last_day))
    truth = validation.truth
    of_species = np.isin(materials.taxa[truth["protein"]], materials.taxa[design.targets])
    return validation.only(of_species & np.isin(truth["subset"], design.truth["subset"]), materials.ontology)


def _held_out_like_subsets(materials: Materials, design: Design, candidates: Ints, count: int) -> Validation:
    """Hide, of `count` proteins, everything, one aspect or half of an aspect, as often as the test has each subset."""
    ontology, rows, random = materials.ontology, design.training, np.random.RandomState(0)
    pairs = rows[rows["protein"].isin(candidates) & ~designs.is_binding(rows, ontology)][PAIR].drop_duplicates()
    pairs = pairs.sort_values(PAIR).sample(frac=1, random_state=random)
    pairs["aspect"] = ontology.aspect_of[pairs["term"]]
    by_protein, by_aspect = pairs.groupby("protein")["aspect"], pairs.groupby(["protein", "aspect"])["term"]
    in_drawn_aspect = pairs["aspect"] == by_protein.transform("first")
    to_hide = {
        PARTIAL_KNOWLEDGE: pairs[in_drawn_aspect & (by_aspect.cumcount() < by_aspect.transform("size") // 2)],
        LIMITED_KNOWLEDGE: pairs[in_drawn_aspect & (by_protein.transform("nunique") > 1)],
        NO_KNOWLEDGE: pairs,
    }
    shares = design.truth.drop_duplicates(["protein", "subset"])["subset"].value_counts(normalize=True)
    hidden = []
    for subset, hideable in to_hide.items():
        suited = candidates[np.isin(candidates, hideable["protein"])][: int(np.ceil(count * shares.get(subset, 0)))]
        hidden.append(hideable[hideable["protein"].isin(suited)])
        candidates = candidates[~np.isin(candidates, suited)]
    return _after_hiding(materials, design, designs.is_among(rows, pd.concat(hidden)))


def _held_out_like_folds(materials: Materials, design: Design, candidates: Ints, clusters: Ints | None) -> Validation:
    """Hold out, of the first fold's training proteins, as many as that fold does.

    They are targets of no fold, unless the folds leave too few: then they are only none of the first.
    """
    rows, first = design.training, design.folds[0]
    count = min(len(first), MOST_TARGETS, max(1, round(HIDDEN_SHARE * rows["protein"].nunique())))
    of_species = np.isin(materials.taxa[candidates], materials.taxa[design.targets])
    candidates = candidates[of_species & ~np.isin(candidates, first)]
    if len(never_drawn := np.setdiff1d(candidates, design.targets)) >= count / 4:
        candidates = never_drawn
    clusters = np.arange(len(materials.proteins)) if clusters is None else clusters
    chosen = designs.draw_clusters(clusters[candidates], count, np.random.RandomState(0))
    held_out = np.isin(clusters[rows["protein"]], chosen)
    truth = rows[held_out & rows["protein"].isin(candidates)][PAIR].assign(subset=NO_KNOWLEDGE)
    return Validation(rows[held_out | rows["protein"].isin(first)][PAIR], truth, designs.no_pairs())
