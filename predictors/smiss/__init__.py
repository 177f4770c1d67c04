"""SMISS (Cao and Cheng 2016). Equations are numbered as in the paper, and all use direct annotations.

Each of the three scores is a noisy-or, 1 - product(1 - p). It is carried as its *strength*, the sum of -ln(1 - p),
which makes combining evidence a matrix product and keeps scores near 1 apart.
"""

import numpy as np

from cafabench.datasets.arrays import Floats

CERTAIN = 1000.0
"""The strength of p = 1."""


def strength(probability: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.minimum(-np.log1p(-probability), CERTAIN)


def probability(strength: Floats) -> Floats:
    return -np.expm1(-strength.astype(float))
