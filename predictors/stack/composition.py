"""What a sequence alone says: its residues, its ends and its hydrophobic stretches."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from cafabench.datasets.arrays import Floats, Ints
from cafabench.predictors.smiss.seq import letters_of

# Kyte and Doolittle's hydropathy and the charge, in the order of AMINO_ACIDS, and 0 for any other letter.
_HYDROPATHY = np.array(
    [1.8, 2.5, -3.5, -3.5, 2.8, -0.4, -3.2, 4.5, -3.9, 3.8, 1.9, -3.5, -1.6, -3.5, -4.5, -0.8, -0.7, 4.2, -0.9, -1.3, 0]
)
_CHARGE = np.array([0, 0, -1, -1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0.0])


def describe(sequences: Sequence[str]) -> tuple[Floats, Floats]:
    """For each sequence: measures of the whole and of its ends, and the square roots of its dipeptides' shares."""
    letters = letters_of(sequences) % 21
    start = np.cumsum([0, *(len(sequence) + 1 for sequence in sequences)])
    shares, extremes, pairs = (
        np.zeros((len(sequences), 4, 21)),
        np.zeros((len(sequences), 12)),
        np.zeros((len(sequences), 21, 21)),
    )
    _measure(letters, start, _HYDROPATHY, _CHARGE, shares, extremes, pairs)
    measures = np.hstack([np.sqrt(shares[:, :, :20]).reshape(-1, 80), extremes])
    return measures, np.sqrt(pairs[:, :20, :20]).reshape(-1, 400)


@njit(nogil=True, cache=True)
def _measure(
    letters: Ints, start: Ints, hydropathy: Floats, charge: Floats, shares: Floats, extremes: Floats, pairs: Floats
) -> None:
    for n in range(len(shares)):
        own = letters[start[n] : start[n + 1] - 1]
        size, out = len(own), extremes[n]
        helix = core = basic = 0.0  # sums over the last 19, 9 and 12 residues
        free_from = 0
        out[1:5] = -4.5
        for i in range(size):
            letter = own[i]
            shares[n, 0, letter] += 1 / size
            shares[n, 1, letter] += (i < 20) / 20
            shares[n, 2, letter] += (20 <= i < 60) / 40
            shares[n, 3, letter] += (i >= size - 30) / 30
            if i:
                pairs[n, own[i - 1], letter] += 1 / size
            helix += hydropathy[letter] - (hydropathy[own[i - 19]] if i >= 19 else 0)
            core += hydropathy[letter] - (hydropathy[own[i - 9]] if i >= 9 else 0)
            basic += charge[letter] - (charge[own[i - 12]] if i >= 12 else 0)
            if i < 30:  # a signal peptide
                out[1] = max(out[1], core / 9)
                out[8] += charge[letter]
            place = 2 if i < 45 else 3 if i < size - 30 else 4
            out[place] = max(out[place], helix / 19)
            if helix > 30.45 and i >= free_from:  # a membrane helix
                out[5], free_from = out[5] + 1, i + 19
            out[6], out[7] = max(out[6], basic), min(out[7], basic)
            out[9] += charge[letter] / size
            out[10] += hydropathy[letter] / size
        out[0], out[11], out[5] = np.log(size), min(out[5], 1), np.sqrt(out[5])
