"""How a table is laid out: its delimiter, where the data starts and which field is which column."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from cafabench.datasets.arrays import Floats
from cafabench.datasets.errors import log
from cafabench.datasets.readers.text import Text

_DELIMITERS = "\t;, "
_SAMPLE = 60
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
    optional: bool = False  # may be empty

    def excludes(self, values: Floats) -> bool:
        """Whether any of some numbers is NaN or out of bounds."""
        low, high = self.bounds or (0, 0)
        return bool(len(values)) and not (low <= values.min() and values.max() <= high)

    def out_of_bounds(self, value: object) -> str:
        low, high = self.bounds or (0, 0)
        return f"the {self.name} {value} is not between {low:g} and {high:g}. Rescale or correct the {self.name}s."

    def headed(self, headings: Sequence[object]) -> int | None:
        """The position of this column among some headings."""
        plain = [re.sub(r"[^a-z0-9]", "", str(heading).lower()) for heading in headings]
        return next((plain.index(name) for name in (self.name, *self.aliases.split()) if name in plain), None)


def schema_of(columns: Sequence[Column]) -> pa.Schema:
    return pa.schema([(column.name, pa.float64() if column.bounds else pa.string()) for column in columns])


def listed(columns: Sequence[Column]) -> str:
    return ", ".join(column.name for column in columns)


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
        return split(line, " ") if self.delimiter == "\t" else fields  # typed by hand, with tabs and spaces mixed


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
    line = line.lstrip(_DELIMITERS + '"')
    return not line.strip() or line[0] in "#!" or bool(keyword(line) or _FREE_TEXT.match(line))


def best_delimiter(lines: Sequence[str]) -> str:
    """The first of tab, semicolon, comma and space that splits most lines."""
    return next((mark for mark in _DELIMITERS if 2 * sum(mark in line for line in lines) >= len(lines)), "\t")


def detect(text: Text, columns: Sequence[Column]) -> Layout:
    """Work out the layout from a file's first lines."""
    positions = range(len(columns))
    lines = list(islice(((at, line) for at, line in enumerate(text.head) if not holds_no_data(line)), _SAMPLE))

    def signs_of_data(line: str, delimiter: str) -> int:
        signs, readings = 0, (split(line, delimiter), Layout(columns, positions, delimiter).fields(line))
        for column, field in (pair for fields in readings for pair in zip(columns, fields, strict=False)):
            if column.bounds and (value := number(field)) is not None:
                signs += column.bounds[0] <= value <= column.bounds[1]
            elif column.recognises:
                signs += column.recognises(field)
        return signs

    signs = {mark: [signs_of_data(line, mark) for _, line in lines] for mark in _DELIMITERS}
    delimiter = max(signs, key=lambda mark: sum(signs[mark]))
    first = next((at for (at, _), sign in zip(lines, signs[delimiter], strict=True) if sign), None)
    if first is None:  # nothing tells values from headings, as in a list of pairs
        delimiter = best_delimiter([line for _, line in lines[-20:]])
    elif delimiter == "\t" and not any("\t" in line for at, line in lines if at >= first):
        delimiter = " "

    # A header may follow a title, and may itself be written as a comment.
    for at, line in enumerate(text.head[: (lines[-1][0] if first is None and lines else first or 0) + 1]):
        for mark in (delimiter, *_DELIMITERS):
            headings = split(line.lstrip("#! "), mark)
            named = [found for column in columns if (found := column.headed(headings)) is not None]
            if len(set(named)) == len(columns) and _heads(headings, mark, [row for n, row in lines if n > at]):
                return Layout(columns, named, mark, at + 1, headings)
    if first is None:
        first = next((at for at, line in lines if len(split(line, delimiter)) >= len(columns)), 0)
    if above := [str(at + 1) for at, _ in lines if at < first]:
        log.info("%s: took line %s as a title or header.", text.name, ", ".join(above))
    return Layout(columns, positions, delimiter, first)


def _heads(headings: list[str], delimiter: str, below: list[str]) -> bool:
    """Tell a header from a title or a comment that happens to use the same words."""
    return not below or any(len(split(line, delimiter)) == len(headings) for line in below[:3])
