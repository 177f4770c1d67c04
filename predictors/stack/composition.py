"""What a sequence alone says: its residues, its ends and its hydrophobic stretches."""

from collections.abc import Sequence

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.residues import letters_of
from cafabench.runtime.compiled import compiled

# Kyte and Doolittle's hydropathy and the charge, in the order of AMINO_ACIDS, and 0 for any other letter.
_HYDROPATHY = np.array(
    [1.8, 2.5, -3.5, -3.5, 2.8, -0.4, -3.2, 4.5, -3.9, 3.8, 1.9, -3.5, -1.6, -3.5, -4.5, -0.8, -0.7, 4.2, -0.9, -1.3, 0]
)
_CHARGE = np.array([0, 0, -1, -1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0.0])
_LETTERS = 21
_LEAST_HYDROPATHY = -4.5
_HELIX, _HELIX_HYDROPATHY = 19, 1.603  # a stretch this long and this hydrophobic may cross a membrane
_MEASURES = 4 * 20 + 12


def describe(sequences: Sequence[str]) -> Floats:
    """A row of measures for each sequence."""
    starts = np.cumsum([0, *(len(sequence) + 1 for sequence in sequences)])
    return _describe_all(letters_of(sequences) % _LETTERS, starts)


@compiled
def _describe_all(letters: Ints, starts: Ints) -> Floats:
    measures = np.zeros((len(starts) - 1, _MEASURES))
    for row in range(len(measures)):
        residues = letters[starts[row] : starts[row + 1] - 1]
        # Signals for secretion and import sit near the start, and those for retention at the end.
        _composition(residues, measures[row, :20])
        _composition(residues[:20], measures[row, 20:40])
        _composition(residues[20:60], measures[row, 40:60])
        _composition(residues[-30:], measures[row, 60:80])
        _hydrophobic_stretches(residues, measures[row, 80:87])
        _charges(residues, measures[row, 87:91])
        measures[row, 91] = np.log(len(residues))
    return measures


@compiled
def _composition(residues: Ints, out: Floats) -> None:
    """The square root of each amino acid's share."""
    for letter in residues:
        if letter < len(out):
            out[letter] += 1
    for letter in range(len(out)):
        out[letter] = np.sqrt(out[letter] / max(len(residues), 1))


@compiled
def _hydrophobic_stretches(residues: Ints, out: Floats) -> None:
    windows = _window_sums(residues, _HYDROPATHY, _HELIX)
    helices = _count_helices(windows)
    out[0] = _highest(_window_sums(residues[:30], _HYDROPATHY, 9), 9)  # the core of a signal peptide
    out[1] = _highest(windows[:45], _HELIX)
    out[2] = _highest(windows[45:-30], _HELIX)
    out[3] = _highest(windows[45:][-30:], _HELIX)
    out[4] = np.sqrt(helices)
    out[5] = min(helices, 1)
    out[6] = _total(residues, _HYDROPATHY) / len(residues)


@compiled
def _charges(residues: Ints, out: Floats) -> None:
    windows = _window_sums(residues, _CHARGE, 12)
    out[0] = windows.max()  # a basic patch, as in a nuclear localisation signal
    out[1] = windows.min()
    out[2] = _total(residues[:30], _CHARGE)
    out[3] = _total(residues, _CHARGE) / len(residues)


@compiled
def _count_helices(windows: Floats) -> int:
    """The hydrophobic windows that do not overlap."""
    count = position = 0
    while position < len(windows):
        if windows[position] > _HELIX * _HELIX_HYDROPATHY:
            count += 1
            position += _HELIX
        else:
            position += 1
    return count


@compiled
def _window_sums(residues: Ints, scale: Floats, width: int) -> Floats:
    """For each residue, the scale's sum over it and those before it, `width` in all."""
    sums = np.empty(len(residues))
    running = 0.0
    for position, letter in enumerate(residues):
        running += scale[letter]
        if position >= width:
            running -= scale[residues[position - width]]
        sums[position] = running
    return sums


@compiled
def _highest(window_sums: Floats, width: int) -> float:
    """The highest mean hydropathy of a window."""
    return window_sums.max() / width if len(window_sums) else _LEAST_HYDROPATHY


@compiled
def _total(residues: Ints, scale: Floats) -> float:
    total = 0.0
    for letter in residues:
        total += scale[letter]
    return total
