"""Tables as text. Names that users chose stay text in every format."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

_FORMULA = tuple("=+-@\t\r")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}
_LATEX |= {"|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "†": r"\dag{}", "±": r"$\pm$", "≈": r"$\approx$"}
_LATEX |= {mark: "\\" + mark for mark in "&%$#_{}"}


def cell_text(value: Any) -> str:
    """A cell for people to read."""
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.0005 else f"{value:.1e}"
    text = f"{value:,}" if isinstance(value, int) else str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$!#]", r"\\\g<0>", cell_text(text))


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in cell_text(text))


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    head, *body = (
        "| " + " | ".join(markdown_text(cell_text(cell)) for cell in row) + " |" for row in (headings, *rows)
    )
    return "\n".join([head, "|" + "---|" * len(headings), *body])


def delimited(table: Any, delimiter: str = ",", header: bool = True) -> str:
    """A DataFrame or records as CSV or TSV. Text that a spreadsheet would run as a formula gets a leading quote."""
    import pandas as pd

    def guarded(values: Any) -> Any:
        if pd.api.types.is_numeric_dtype(values):
            return values
        risky = [value for value in set(values.tolist()) if isinstance(value, str) and value.startswith(_FORMULA)]
        return values.replace(risky, [f"'{value}" for value in risky]) if risky else values

    frame = pd.DataFrame(table, dtype=object if isinstance(table, list) else None)
    frame = frame.assign(**{name: guarded(values) for name, values in frame.items()})
    headings = header and guarded(frame.columns.to_series()).tolist()
    return str(frame.to_csv(sep=delimiter, header=headings, index=False, lineterminator="\n"))
