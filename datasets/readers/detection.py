"""Working out a table's layout from its first lines."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from cafabench.datasets.readers.layout import DELIMITERS, Column, Layout, holds_no_data, number, split
from cafabench.datasets.readers.text import Text
from cafabench.runtime.errors import log

_SAMPLE = 60
_TITLE_LINES = 10


def first_lines(text: Text, count: int) -> list[tuple[int, str]]:
    """The first lines that are neither blank nor comments, with their positions."""
    return list(islice(((at, line) for at, line in enumerate(text.head) if not holds_no_data(line)), count))


def _pass_over(text: Text, lines: list[int]) -> None:
    if lines:
        log.info("%s: took line %s as a title or header.", text.name, ", ".join(str(at + 1) for at in lines))


@dataclass(frozen=True)
class Row:
    """The line that shows a file to be in a known format."""

    fields: list[str]
    delimiter: str
    start: int  # lines before the data
    as_specified: bool  # rather than as a spreadsheet saves it, with quotes or another delimiter

    def layout(self, columns: Sequence[Column], positions: Sequence[int]) -> Layout:
        return Layout(columns, positions, self.delimiter, self.start, strict=self.as_specified)


def find_row(text: Text, fits: Callable[[list[str]], object], header: bool = False) -> Row | None:
    """The first row of data whose fields fit, below any title. Or the first `header`, which may be a comment."""
    lines = first_lines(text, _TITLE_LINES)
    for at, line in enumerate(text.head[: lines[-1][0] + 1 if lines else None]) if header else lines:
        for mark in DELIMITERS[: 4 if header else 3]:
            plain = mark == "\t" and not line.startswith('"')
            if fits(fields := split(line, mark, quoted=not plain)):
                # A line of ids above is a damaged row, for the parser to refuse, and no title.
                damaged = (n for n, above in lines if n < at and len(re.findall(r"[A-Za-z]:\w", above)) > 1)
                start = at + 1 if header else next(damaged, at)
                _pass_over(text, [n for n, _ in lines if n < min(start, at)])
                return Row(fields, mark, start, plain)
    return None


def best_delimiter(lines: Sequence[str]) -> str:
    """The first of tab, semicolon, comma and space that splits most lines."""
    return next((mark for mark in DELIMITERS if 2 * sum(mark in line for line in lines) >= len(lines)), "\t")


def detect(text: Text, columns: Sequence[Column]) -> Layout:
    """Work out the layout from a file's first lines."""
    positions = range(len(columns))
    lines = first_lines(text, _SAMPLE)

    def signs_of_data(line: str, delimiter: str) -> int:
        signs, readings = 0, (split(line, delimiter), Layout(columns, positions, delimiter).fields(line))
        for column, field in (pair for fields in readings for pair in zip(columns, fields, strict=False)):
            if column.bounds and (value := number(field)) is not None:
                signs += column.bounds[0] <= value <= column.bounds[1]
            elif column.recognises:
                signs += column.recognises(field)
        return signs

    tabbed = len(columns) > 1 and lines and lines[-1][1].count("\t") >= len(columns) - 1  # so a space parts nothing
    signs = {mark: [signs_of_data(line, mark) for _, line in lines] for mark in DELIMITERS[: 3 if tabbed else 4]}
    delimiter = max(signs, key=lambda mark: sum(signs[mark]))
    first = next((at for (at, _), sign in zip(lines, signs[delimiter], strict=True) if sign), None)
    if first is None:  # nothing tells values from headings, as in a list of pairs
        delimiter = best_delimiter([line for _, line in lines[-20:]])
    elif delimiter == "\t" and not any("\t" in line for at, line in lines if at >= first):
        delimiter = " "

    # A header may follow a title, and may itself be written as a comment.
    for at, line in enumerate(text.head[: (lines[-1][0] if first is None and lines else first or 0) + 1]):
        for mark in (delimiter, *DELIMITERS):
            headings = split(line.lstrip("#! "), mark)
            named = [found for column in columns if (found := column.headed(headings)) is not None]
            if len(set(named)) == len(columns) and _heads(headings, mark, [row for n, row in lines if n > at]):
                return Layout(columns, named, mark, at + 1, headings)
    if first is None:
        first = next((at for at, line in lines if len(split(line, delimiter)) >= len(columns)), 0)
    _pass_over(text, [at for at, _ in lines if at < first])
    return Layout(columns, positions, delimiter, first)


def _heads(headings: list[str], delimiter: str, below: list[str]) -> bool:
    """Tell a header from a title or a comment that happens to use the same words."""
    return not below or any(len(split(line, delimiter)) == len(headings) for line in below[:3])
