"""What a reader asks of a table: columns, each with the headings that the field gives it and the values it may hold."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cafabench.datasets.arrays import Floats
from cafabench.datasets.readers.lines import MISSING, number

ROUNDING = 1e-6
"""How far arithmetic in 32 bits may push a number past its bounds."""

_YES_OR_NO = {"TRUE": 1.0, "YES": 1.0, "FALSE": 0.0, "NO": 0.0}


@dataclass(frozen=True)
class Column:
    """A role that a table's column can play. Headings are written as `plain` gives them, with spaces between."""

    name: str
    headings: str = ""  # beside its name
    vague_headings: str = ""  # these count only if no column has one of the others
    bounds: tuple[float, float] | None = None  # of a number; None for text
    recognises: Callable[[str], object] | None = None  # tells its text from any other, such as a heading
    optional: bool = False  # a table may lack it
    blank: bool = False  # a cell may be empty; a missing number is NaN
    repeats: bool = False  # its text has few distinct values, so blocks hold it dictionary-encoded
    several: bool = False  # it may span columns. Blocks hold their numbers as a list, and their text joined by tabs
    large: bool = False  # is often in the thousands, so 1,500 need not be a decimal
    integer: bool = False  # so neither need 1.500
    yes_or_no: bool = False  # a number that may be written as True or False

    def headed(self, headings: Sequence[object], among: Iterable[int] | None = None) -> list[int]:
        """The positions of the headings that name this column."""
        written = {
            position: plain(headings[position]) for position in (range(len(headings)) if among is None else among)
        }
        for names in ({plain(self.name), *self.headings.split()}, set(self.vague_headings.split())):
            if positions := [position for position, heading in written.items() if heading in names]:
                return positions
        return []

    def fits(self, field: str) -> bool:
        """Whether a field shows that it is one of this column's values. Text that could be anything does not."""
        if self.bounds:
            value = self.value(field)
            return value is not None and self.bounds[0] - ROUNDING <= value <= self.bounds[1] + ROUNDING
        return bool(self.recognises and self.recognises(field))

    def value(self, field: str) -> float | None:
        """A field as a number; None if it is none."""
        if (value := number(field)) is not None:
            return value
        if self.blank and field.upper() in MISSING:
            return np.nan
        return _YES_OR_NO.get(field.upper()) if self.yes_or_no else None

    def within_bounds(self, values: Floats) -> Floats | None:
        """The numbers themselves; or a clipped copy, if some are off by rounding; or None if any is truly wrong."""
        if not values.size or not self.bounds:
            return values
        low, high = self.bounds
        lower, higher = (np.fmin, np.fmax) if self.blank else (np.minimum, np.maximum)
        least, most = float(lower.reduce(values, axis=None)), float(higher.reduce(values, axis=None))
        if (low <= least and most <= high) or (self.blank and np.isnan(least)):
            return values
        return values.clip(low, high) if low - ROUNDING <= least and most <= high + ROUNDING else None

    def first_out_of_bounds(self, values: Floats) -> int:
        """The flat position of the first number for which `within_bounds` gives None."""
        low, high = self.bounds or (-np.inf, np.inf)
        fine = (values >= np.float64(low - ROUNDING)) & (values <= np.float64(high + ROUNDING))
        return int(np.argmin(fine | np.isnan(values) if self.blank else fine))

    def out_of_bounds(self, value: object) -> str:
        """What to tell the user about such a number."""
        if value != value:
            return f"the {self.name} is missing or NaN. Correct or remove the row."
        low, high = self.bounds or (-np.inf, np.inf)
        return f"the {self.name} {value} is not between {low:g} and {high:g}. Rescale or correct the {self.name}s."


def plain(heading: object) -> str:
    """`GO term` and `#go_term` as `goterm`."""
    return re.sub(r"[^a-z0-9]", "", str(heading).lower())


PROTEIN = Column(
    "protein",
    "proteinid proteinaccession entryid entry target targetid accession acc uniprot uniprotid uniprotac "
    "uniprotaccession query queryid queryname queryaccession sequenceid sequencename seqid seqname dbobjectid",
    "proteins gene genes geneid id",
    repeats=True,
)
TERM = Column(
    "term",
    "terms termid go gos goterm goterms goid goids gotermid hpoid hpoterm",
    "class label annotation",
)
SCORE = Column("score", "scores confidence confidencescore probability prob proba prediction pred value", bounds=(0, 1))
LABEL = Column(
    "label", "labels y ytrue true istrue truth groundtruth positive ispositive annotated", "class target value",
    bounds=(-1, 1), optional=True, yes_or_no=True,
)  # fmt: skip
WEIGHT = Column("weight", "ia informationaccretion", "ic informationcontent value score", bounds=(0, 1e6))
