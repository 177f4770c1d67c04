"""How a table is laid out: its delimiter, where the data starts and which field is which column."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats

DELIMITERS = "\t;, "
MISSING = ("", "NA", "N/A", "#N/A", "NAN", "NULL")
_CELL_LINES = 50  # the most lines that a quoted cell may span
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_KEYWORD = re.compile(r'"?(END(?=[\s,;"]*$)|MODEL(?=[\s,;"]+\d[\s,;"]*$)|(?:AUTHOR|KEYWORDS|ACCURACY)(?=[\s,;"]|$))')
_FREE_TEXT = re.compile(r"[^\s,;]+[\t ,;]+\"?Text\"?[\t ,;]")


@dataclass(frozen=True)
class Column:
    """A column that a reader wants."""

    name: str
    aliases: str = ""  # what else a header may call it, separated by spaces
    bounds: tuple[float, float] | None = None  # of a number; None for text
    recognises: Callable[[str], bool] | None = None  # tells a value from a heading
    optional: bool = False  # may be empty; a missing number is NaN
    large: bool = False  # is often in the thousands, so 1,500 need not be a decimal

    def excludes(self, values: Floats) -> bool:
        """Whether any of some numbers is out of bounds, or NaN where none may be missing."""
        values = values[~np.isnan(values)] if self.optional else values
        low, high = self.bounds or (0, 0)
        return bool(len(values)) and not (low <= values.min() and values.max() <= high)

    def within_bounds(self, values):  # type: ignore[no-untyped-def]
        return None if self.excludes(values.ravel()) else values

    def first_out_of_bounds(self, values: Floats) -> int:
        return int(np.argmin((values >= 0) & (values <= 1)))

    def fault(self, value: object) -> str:
        return self.out_of_bounds(value)

    def value(self, field: str) -> float | None:
        return np.nan if self.optional and field.upper() in MISSING else number(field)

    def out_of_bounds(self, value: object) -> str:
        low, high = self.bounds or (0, 0)
        return f"the {self.name} {value} is not between {low:g} and {high:g}. Rescale or correct the {self.name}s."

    def headed(self, headings: Sequence[object]) -> int | None:
        """The position of this column among some headings."""
        plain, names = list(map(_plain, headings)), (_plain(self.name), *self.aliases.split())
        return next((plain.index(name) for name in names if name in plain), None)


def _plain(heading: object) -> str:
    return re.sub(r"[^a-z0-9]", "", str(heading).lower())


def schema_of(columns: Sequence[Column]) -> pa.Schema:
    return pa.schema([(column.name, pa.float64() if column.bounds else pa.string()) for column in columns])


def listed(columns: Sequence[Column]) -> str:
    return ", ".join(dict.fromkeys(column.name for column in columns))


@dataclass(frozen=True)
class Layout:
    columns: Sequence[Column]
    positions: Sequence[int]
    delimiter: str = "\t"
    start: int = 0  # lines before the data
    headings: Sequence[str] = ()
    strict: bool = False  # a format with its own specification: no quotes, and only its delimiter

    def fields(self, line: str) -> list[str]:
        fields = split(line, self.delimiter, quoted=not self.strict)
        if self.strict or self.headings or (len(fields) > max(self.positions) and all(fields[: len(self.columns)])):
            return fields
        by_hand = self.delimiter == "\t" and not any(column.optional for column in self.columns)
        return split(line, " ") if by_hand else fields  # tabs and spaces may be mixed

    def records(self, lines: list[str]) -> Iterator[tuple[int, str]]:
        """Numbered lines, joined where a quoted cell holds line breaks. Stray quotes never join whole rows."""
        at = 0
        while at < len(lines):
            spanned = lines[at : at + 1]
            if not self.strict and lines[at].count('"') % 2 and not holds_no_data(lines[at]):
                with suppress(csv.Error):
                    reader = csv.reader(lines[at : at + _CELL_LINES], delimiter=self.delimiter, strict=True)
                    width, joined = len(next(reader)), lines[at : at + reader.line_num]
                    if any(line and line.count(self.delimiter) < width - 1 for line in joined):
                        spanned = joined
            yield at + 1, " ".join(spanned)
            at += len(spanned)


def split(line: str, delimiter: str, quoted: bool = True) -> list[str]:
    if quoted and '"' in line and len(line) < csv.field_size_limit():
        line = " ".join(line.split()) if delimiter == " " else line
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        fields = line.split(None if delimiter == " " else delimiter)
    return [field.strip() for field in fields]


def number(field: str) -> float | None:
    """A decimal with a point or a comma."""
    return float(field.replace(",", ".")) if _NUMBER.fullmatch(field) else None


def keyword(line: str) -> str | None:
    """The keyword of a CAFA submission's AUTHOR, MODEL, KEYWORDS, ACCURACY or END line."""
    found = _KEYWORD.match(line)
    return found[1] if found else None


def holds_no_data(line: str) -> bool:
    """True for blank lines, comments, a submission's keywords and Kaggle's free-text rows."""
    line = line.lstrip(DELIMITERS + '"')
    return not line.strip() or line[0] in "#!" or bool(keyword(line) or _FREE_TEXT.match(line))
