"""Finding ids such as GO:0005524 by their number, which is four times as fast as hashing their text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import Ints, to_numpy

_FORM = r"^..:\d{7}$"
_TEXT = np.dtype([("prefix", "<u2"), ("rest", "<u8")])  # `GO`, and `:0005524`
_NUMBERS = 1 << 25  # more than any seven bytes can spell


@dataclass(frozen=True, eq=False)
class NumberedIds:
    """Those of some names that are two letters, a colon and seven digits."""

    texts: np.ndarray  # of _TEXT
    places: Ints  # of each among all the names
    by_number: Ints  # each number's position in `texts`. Memory is taken only where there are ids

    @classmethod
    def among(cls, names: pa.Array) -> "NumberedIds | None":
        numbered = pc.and_(pc.match_substring_regex(names, _FORM), pc.string_is_ascii(names))
        if (texts := _texts(names.filter(numbered))) is None:
            return None
        by_number = np.zeros(_NUMBERS, np.int32)
        by_number[_numbers(texts["rest"])[::-1]] = np.arange(len(texts))[::-1]  # the first of two equal names counts
        return cls(texts, np.flatnonzero(to_numpy(numbered)).astype(np.int32), by_number)

    def find(self, wanted: pa.Array) -> Ints | None:
        """The place of each name, or -1 where its text must be looked up. None unless all have the right length."""
        if (texts := _texts(wanted)) is None:
            return None
        rest = np.ascontiguousarray(texts["rest"])
        guess = self.by_number.take(_numbers(rest))
        ours = self.texts.take(guess)
        places = self.places.take(guess)
        places[(ours["rest"] != rest) | (ours["prefix"] != texts["prefix"])] = -1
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


def _numbers(rest: Ints) -> Ints:
    """The seven digits in the last bytes of each word: neighbours are joined into pairs, then fours, then all."""
    digits = rest & 0x0F0F0F0F0F0F0F00
    pairs = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF
    fours = (pairs * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF
    return (fours * (10_000 << 32 | 1) >> 32).view(np.int64)
