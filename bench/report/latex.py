"""Tables for a paper, in LaTeX."""

import re
from collections.abc import Iterator, Sequence

from cafabench.report.tables import PUBLISHED, Best, Table, cell_text

_ESCAPES = {mark: "\\" + mark for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "±": r"$\pm$",
    "≈": r"$\approx$",
}


def latex_text(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in cell_text(text))


def latex(table: Table) -> str:
    """A floating table that shrinks to the width of the text. Its notes make up the caption."""
    columns = len(table.headings)
    caption = latex_text(" ".join([f"{table.title}.", *table.notes]))
    published = [
        r"\midrule",
        rf"\multicolumn{{{columns}}}{{l}}{{\emph{{{PUBLISHED}}}}} \\",
        *map(_row, table.published),
    ]
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{caption}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (columns - 1)}}}",
        r"\toprule",
        *_group_headings(table),
        _row(table.headings),
        r"\midrule",
        *map(_row, table.rows),
        *(published if table.published else []),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Sequence[str]) -> str:
    name, *numbers = cells
    return " & ".join([latex_text(name), *map(_number, numbers)]) + r" \\"


def _number(cell: str) -> str:
    text = re.sub(r"(?<!\d)-(?=\d)", "$-$", latex_text(cell))
    return rf"\textbf{{{text}}}" if isinstance(cell, Best) else text


def _group_headings(table: Table) -> Iterator[str]:
    if not table.groups:
        return
    yield " & ".join(rf"\multicolumn{{{width}}}{{c}}{{{latex_text(group)}}}" for group, width in table.spans) + r" \\"
    first = 1
    for group, width in table.spans:
        if group:
            yield rf"\cmidrule(lr){{{first}-{first + width - 1}}}"
        first += width
