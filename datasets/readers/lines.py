"""One line of a text table: whether it holds data, its fields, and the numbers in them."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress

DELIMITERS = "\t;, "
MISSING = ("", "NA", "N/A", "#N/A", "NAN", "NULL")
MAX_CELL_LINES = 50
NUMBER = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?"

_NUMBER = re.compile(NUMBER, re.ASCII)
_KEYWORD = re.compile(r'"?(END(?=[\s,;"]*$)|MODEL(?=[\s,;"]+\d[\s,;"]*$)|(?:AUTHOR|KEYWORDS|ACCURACY)(?=[\s,;"]|$))')
_FREE_TEXT = re.compile(r"[^\s,;]+[\t ,;]+\"?Text\"?[\t ,;]")


def split(line: str, delimiter: str, quoted: bool = True) -> list[str]:
    """A line's fields, without their quotes and padding. The delimiter " " stands for any run of white space."""
    if quoted and '"' in line and len(line) < csv.field_size_limit():
        line = " ".join(line.split()) if delimiter == " " else line
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        fields = line.split(None if delimiter == " " else delimiter)
        fields = [field.strip().strip('"') for field in fields] if quoted and '"' in line else fields
    return [field.strip() for field in fields]


def records(lines: list[str], delimiter: str) -> Iterator[tuple[int, str]]:
    """Lines numbered from 1, joined where a quoted cell holds line breaks. Stray quotes never join whole rows."""
    index = 0
    while index < len(lines):
        spanned = lines[index : index + 1]
        if lines[index].count('"') % 2 and not holds_no_data(lines[index]):
            with suppress(csv.Error):
                reader = csv.reader(lines[index : index + MAX_CELL_LINES], delimiter=delimiter, strict=True)
                width = len(next(reader))
                joined = lines[index : index + reader.line_num]
                if any(line and line.count(delimiter) < width - 1 for line in joined):
                    spanned = joined
        yield index + 1, " ".join(spanned)
        index += len(spanned)


def number(field: str) -> float | None:
    """A decimal with a point or a comma."""
    return float(field.replace(",", ".")) if _NUMBER.fullmatch(field) else None


def is_missing(field: str) -> bool:
    return field == "-" or field.upper() in MISSING


def keyword(line: str) -> tuple[str, str] | None:
    """The keyword of a CAFA submission's AUTHOR, MODEL, KEYWORDS, ACCURACY or END line, and what follows it."""
    match = _KEYWORD.match(line)
    return (match[1], line[match.end() :].strip(DELIMITERS + '"')) if match else None


def holds_no_data(line: str) -> bool:
    """True for blank lines, comments, a submission's keywords and Kaggle's free-text rows."""
    line = line.lstrip(DELIMITERS + '"')
    return not line.strip() or line[0] in "#!" or bool(_KEYWORD.match(line) or _FREE_TEXT.match(line))
