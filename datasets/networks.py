"""Pairs of proteins that some evidence joins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Ints

KINDS = ("physical", "complex", "genetic", "expression", "hic", "functional")
INTERACTIONS = ("physical", "complex")
"""The kinds of network whose pairs bind each other."""


def incidence(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> csr_array:
    """A matrix with 1 at each listed place."""
    places = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return csr_array((np.ones(len(places[0]), np.float32), places), shape).sign()


@dataclass(frozen=True, eq=False)
class Network:
    """One source of protein pairs."""

    name: str
    kind: str  # one of KINDS
    pairs: tuple[Ints, Ints]  # the two ends of each, as positions in `Task.proteins`
    size: int  # the number of proteins

    @cached_property
    def matrix(self) -> csr_array:
        """Proteins by proteins: symmetric, with nothing on the diagonal."""
        return incidence(np.concatenate(self.pairs), np.concatenate(self.pairs[::-1]), (self.size, self.size))
