"""What the rehearsals teach: examples for each forest, and for each profile regression."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, vstack

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.task import Task
from cafabench.predictors.stack import profile, trees
from cafabench.predictors.stack.candidates import Candidates
from cafabench.runtime.threads import in_order

REAL_GAINS = 5  # count this many times as much as annotations that were hidden at random
MOST_BITS = 6  # a term counts by its information accretion, up to this
# Most candidates are wrong, and a weighted sample of those teaches as much. Likewise for the barely right.
WRONG_KEPT = 0.1
BARELY_RIGHT_KEPT = 0.25

Group = tuple[int, bool]
"""An aspect, and whether a target is annotated in it already. Each group has models of its own."""


def groups(annotated: Mask) -> Iterator[tuple[Group, Mask]]:
    """Each group with its members, from a table of targets by aspects."""
    for aspect, has_terms in enumerate(annotated.T):
        yield (aspect, False), ~has_terms
        yield (aspect, True), has_terms


class Lessons:
    """Collects examples block by block, and then fits the models to them."""

    def __init__(self, task: Task, common: Ints) -> None:
        self._seed = task.seed
        self._random = np.random.RandomState(task.seed)
        self._aspect_of = task.ontology.aspect_of
        self._common = common
        self._importance = (np.minimum(task.weights, MOST_BITS) + 0.5) / 1.5
        self._pairs: dict[Group, list[tuple[Floats, Floats, Floats]]] = defaultdict(list)
        self._profiles: dict[Group, list[tuple[Floats, csr_array]]] = defaultdict(list)

    def add(self, table: Candidates, gains: csr_array) -> None:
        """Learn from a block of practice proteins and the terms that they gained."""
        pairs = table.pairs
        chance = pairs.values_in(gains)
        importance = self._importance[pairs.term] * np.where(table.dated[pairs.target], REAL_GAINS, 1)
        sampled = np.minimum(importance * np.where(chance > 0, np.maximum(chance, BARELY_RIGHT_KEPT), WRONG_KEPT), 1)
        kept = self._random.random(len(chance)) < sampled
        weight = (importance / sampled).astype(np.float32)
        for group, members in groups(table.annotated):
            aspect, _ = group
            in_aspect = self._aspect_of == aspect
            ours = kept & members[pairs.target] & in_aspect[pairs.term]
            if ours.any():
                self._pairs[group].append((table.features[ours], chance[ours], weight[ours]))
            gainers = members & (gains @ in_aspect > 0)
            terms = self._common[in_aspect[self._common]]
            if gainers.any() and len(terms):
                self._profiles[group].append((table.profiles[gainers], gains[gainers][:, terms]))

    def forests(self) -> dict[Group, trees.Forest]:
        def grow(group: Group) -> trees.Forest:
            features, chance, weight = map(np.concatenate, zip(*self._pairs.pop(group), strict=True))
            return trees.fit(features, chance, weight, self._seed)

        taught = list(self._pairs)
        return dict(zip(taught, in_order(grow, taught), strict=True))

    def kernels(self) -> dict[Group, profile.Kernel]:
        kernels = {}
        for group in list(self._profiles):
            profiles, gains = zip(*self._profiles.pop(group), strict=True)
            kernels[group] = profile.fit(np.vstack(profiles), vstack(gains).toarray())
        return kernels
