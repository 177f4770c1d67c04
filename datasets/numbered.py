"""Finding ids such as GO:0005524 by their number, which is many times as fast as hashing their text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import Ints, to_numpy

_FORM = r"^[A-Za-z]{2}:[0-9]{7}$"
_TEXT = np.dtype([("prefix", "<u2"), ("rest", "<u8")])  # `GO`, and `:0005524`
_ZERO = int.from_bytes(b":0000000", "little")


@dataclass(frozen=True, eq=False)
class NumberedIds:
    """Those of some names that have the first one's two letters, a colon and seven digits."""

    prefix: int  # the two letters
    places: Ints  # for each number, 1 more than its place among the names. Memory is taken only where there are ids

    @classmethod
    def among(cls, names: pa.Array) -> "NumberedIds | None":
        numbered = pc.match_substring_regex(names, _FORM)
        if (texts := _texts(names.filter(numbered))) is None:
            return None
        ours = texts["prefix"] == texts["prefix"][0]
        numbers = _numbers(texts["rest"][ours] ^ _ZERO)
        places = np.zeros(numbers.max() + 2, np.int32)  # the last stands for all higher numbers
        places[numbers[::-1]] = np.flatnonzero(to_numpy(numbered))[ours][::-1] + 1  # the first of equal names counts
        return cls(texts["prefix"][0], places)

    def find(self, wanted: pa.Array) -> Ints | None:
        """The place of each name, or -1 where its text must be looked up. None unless all have the right length."""
        if (texts := _texts(wanted)) is None:
            return None
        digits = texts["rest"] ^ _ZERO
        # The colon has become 0, and each digit its value: a byte to which 6 can be added without reaching 16.
        faults = digits + 0x0606060606060600
        faults |= digits
        faults &= 0xF0F0F0F0F0F0F0FF
        places = self.places.take(_numbers(digits), mode="clip")
        places[(faults != 0) | (texts["prefix"] != self.prefix)] = 0
        places -= 1
        return places


def _texts(names: pa.Array) -> np.ndarray | None:
    """A view of strings that are all ten bytes long."""
    if names.type != pa.string() or not len(names):
        return None
    _, offsets, data = names.buffers()
    starts = np.frombuffer(offsets, np.int32, len(names) + 1, 4 * names.offset)
    if (np.diff(starts) != _TEXT.itemsize).any():
        return None
    return np.frombuffer(data, _TEXT, len(names), int(starts[0]))


def _numbers(digits: Ints) -> Ints:
    """From a digit in each byte of a word: neighbours are joined into pairs, then fours, then all, in place."""
    for factor, bits, kept in ((10, 8, 0x00FF00FF00FF00FF), (100, 16, 0x0000FFFF0000FFFF), (10_000, 32, 0xFFFFFFFF)):
        digits *= factor << bits | 1
        digits >>= bits
        digits &= kept
    return digits.view(np.int64)
