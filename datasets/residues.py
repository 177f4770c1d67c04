"""Protein sequences as small integers."""

from collections.abc import Sequence

import numpy as np

from cafabench.datasets.arrays import Ints

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_CODE = np.full(256, -1, np.int8)
_CODE[list(AMINO_ACIDS.encode())] = np.arange(len(AMINO_ACIDS))


def letters_of(sequences: Sequence[str]) -> Ints:
    """Sequences end to end as positions in AMINO_ACIDS, with -1 after each and for any other letter."""
    return _CODE[np.frombuffer(("*".join(sequences) + "*").encode(), np.uint8)]
