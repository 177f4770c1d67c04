"""Tables as text. Names that users chose stay text in every format."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = tuple("=+-@\t\r")


class Best(str):
    """The text of a cell that is the best of its column."""


@dataclass(frozen=True)
class Table:
    """A table for people to read, in any format. Its first column names the rows."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    groups: Sequence[str] = ()  # for each column, a heading above its own that neighbours share
    published: Sequence[Sequence[str]] = ()  # rows from the literature, which stand in a block of their own
    notes: Sequence[str] = ()

    @property
    def flat_headings(self) -> list[str]:
        """Each heading with its group, for formats that have one line of headings."""
        return [" ".join(pair).strip() for pair in zip_longest(self.groups, self.headings, fillvalue="")]

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each group, with its number of columns."""
        return [(group, len(list(columns))) for group, columns in groupby(self.groups)]


PUBLISHED = "Published, not ranked"
"""The heading of a table's block of rows from the literature."""


def score_text(score: float | None) -> str:
    """The one place where a score is rounded."""
    return "-" if score is None else f"{score:.3f}"


def difference_text(difference: float) -> str:
    return f"{difference:+z.3f}"


def interval_text(low: float, high: float) -> str:
    """The interval of a difference."""
    return f"{difference_text(low)} to {difference_text(high)}"


def listed(words: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def cell_text(value: object) -> str:
    """A cell for people to read."""
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.0005 else f"{value:.1e}"
    text = f"{value:,}" if isinstance(value, int) else str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$!#]", r"\\\g<0>", cell_text(text))


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    head, *body = (
        "| " + " | ".join(markdown_text(cell_text(cell)) for cell in row) + " |" for row in (headings, *rows)
    )
    return "\n".join([head, "|" + "---|" * len(headings), *body])


def delimited(table: "pd.DataFrame | Sequence[Mapping[str, object]]", delimiter: str = ",", header: bool = True) -> str:
    """A DataFrame or records as CSV or TSV. Text that a spreadsheet would run as a formula gets a leading quote."""
    import pandas as pd

    def guarded(values: "pd.Series") -> "pd.Series":
        if pd.api.types.is_numeric_dtype(values):
            return values
        risky = [value for value in set(values.tolist()) if isinstance(value, str) and value.startswith(_FORMULA)]
        return values.replace(risky, [f"'{value}" for value in risky]) if risky else values

    frame = pd.DataFrame(table, dtype=object if isinstance(table, list) else None)
    frame = frame.assign(**{name: guarded(values) for name, values in frame.items()})
    headings = header and guarded(frame.columns.to_series()).tolist()
    return str(frame.to_csv(sep=delimiter, header=headings, index=False, lineterminator="\n"))
