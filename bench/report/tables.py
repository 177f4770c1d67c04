"""Tables as text. Names that users chose stay text in every format."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cafabench.datasets.cache import write_text

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}
_LATEX |= {"|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "†": r"\dag{}", "±": r"$\pm$", "≈": r"$\approx$"}
_LATEX |= {mark: "\\" + mark for mark in "&%$#_{}"}


def shown(value: Any) -> str:
    """A cell for people to read."""
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.0005 else f"{value:.1e}"
    return f"{value:,}" if isinstance(value, int) else "".join(c if c.isprintable() else " " for c in str(value))


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$!#]", r"\\\g<0>", shown(text))


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in shown(text))


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    head, *body = ("| " + " | ".join(markdown_text(shown(cell)) for cell in row) + " |" for row in (headings, *rows))
    return "\n".join([head, "|" + "---|" * len(headings), *body])


def delimited(records: Sequence[Mapping[str, Any]], delimiter: str = ",", header: bool = True) -> str:
    """CSV or TSV. Text that a spreadsheet would run as a formula gets a leading quote mark."""

    def cell(value: Any) -> Any:
        return (
            f"'{value}"
            if isinstance(value, str) and value.startswith(tuple("=+-@\t\r"))
            else value
            if value == value
            else None
        )

    text, names = io.StringIO(), list(dict.fromkeys(name for record in records for name in record))
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows([list(map(cell, names))] * header)
    writer.writerows([cell(record.get(name)) for name in names] for record in records)
    return text.getvalue()


def write_tsv(path: Path, frame: Any, header: bool = True) -> None:
    write_text(path, delimited(frame.to_dict("records"), "\t", header))
