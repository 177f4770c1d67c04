"""The leaderboard in Markdown, LaTeX and HTML."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cafabench.leaderboard.board import TIE_MARK, Board
from cafabench.report import LABELS
from cafabench.report.paragraph import paragraph
from cafabench.report.tables import cell_text, latex_text, markdown_table, markdown_text


def with_spread(row: dict[str, Any] | None, metric: str, brief: bool) -> str:
    """A score with its spread over folds, or else its interval, which is `brief` enough for a narrow terminal."""
    if not row or row.get(metric) is None:
        return "-"
    if row.get(f"{metric}_sd") is not None:
        return f"{row[metric]:.3f} ± {row[f'{metric}_sd']:.3f}"
    ends = [
        f"{row[end]:.2f}".lstrip("0") if brief else f"{row[end]:.3f}"
        for end in (f"{metric}_low", f"{metric}_high")
        if end in row
    ]
    return f"{row[metric]:.3f}" + f" ({'-'.join(ends)})" * bool(ends)


def headline_table(board: Board, subset: str, brief: bool = False) -> tuple[list[str], list[list[Any]]]:
    lines = board.lines(subset)
    sizes = {row["aspect"]: row["n"] for row in board.rows if row["subset"] == subset}
    headings = ["Method", *(f"{aspect} (n = {size:,})" for aspect, size in sizes.items()), "Mean"]
    cells = [
        [
            method,
            *(
                with_spread(line.get(a), board.headline, brief) + f" {TIE_MARK}" * line.get(a, {}).get("tied", False)
                for a in sizes
            ),
            board.mean(line),
        ]
        for method, line in lines.items()
    ]
    return headings, cells


def metrics_table(board: Board, metrics: list[str]) -> tuple[list[str], list[list[Any]]]:
    headings = ["Method", *(f"{LABELS.get(metric, metric)} {aspect}" for metric in metrics for aspect in board.aspects)]
    lines = {
        method: line
        for method, line in board.lines(board.subsets[0]).items()
        if any("n" in row for row in line.values())
    }
    return headings, [
        [method, *(line.get(a, {}).get(m) for m in metrics for a in board.aspects)] for method, line in lines.items()
    ]


def _strata_tables(board: Board) -> Iterator[str]:
    for kind in dict.fromkeys(row["kind"] for row in board.strata):
        cells: dict[tuple[str, str, int], list[float]] = {}
        for row in board.strata:
            if row["kind"] == kind:
                cells.setdefault((row["aspect"], row["stratum"], row["n"]), []).append(row["fmax"])
        headings = ["Aspect", kind.capitalize(), "n", *(result.method.label for result in board.ranked)]
        yield from (f"## Fmax by {kind}", markdown_table(headings, ([*key, *values] for key, values in cells.items())))


def markdown(board: Board) -> str:
    parts = [f"# Leaderboard: {markdown_text(board.title)}"]
    for subset in board.subsets:
        parts += [f"## {LABELS[board.headline]}, {subset} targets", markdown_table(*headline_table(board, subset))]
    parts.append("\n".join(f"- {markdown_text(note)}" for note in board.notes))
    parts += ["![Precision against recall](precision-recall.png)", f"## Other scores, {board.subsets[0]} targets"]
    parts += [
        markdown_table(*metrics_table(board, metrics)) for metrics in (["wfmax", "smin"], ["aupr", "auc", "coverage"])
    ]
    parts += [*_strata_tables(board), "## Evaluation", markdown_text(paragraph(board))]
    if credit := board.outcome.split.manifest.get("credit"):
        parts += ["## Data", "\n".join(f"- {markdown_text(line)}" for line in credit)]
    return "\n\n".join(parts) + "\n"


def latex(board: Board) -> str:
    headings, cells = headline_table(board, board.subsets[0])
    head, *body = (" & ".join(latex_text(cell_text(cell)) for cell in row) + r" \\" for row in (headings, *cells))
    caption = latex_text(f"{LABELS[board.headline]} on {board.title}. {' '.join(board.notes)}")
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{caption}}}",
    ]
    lines += [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * (len(headings) - 1)}r}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
        r"\bottomrule",
    ]
    return "\n".join([*lines, r"\end{tabular}}", r"\end{table}", ""])


def page(board: Board) -> str:
    import jinja2

    from cafabench.report.figures import STYLES

    curves = [
        {"method": result.method.label, "aspect": aspect, "subset": subset}
        | {name: values[~np.isnan(values)].round(3).tolist() for name, values in curve.items()}
        for result in board.ranked
        for (aspect, subset), curve in result.curves.items()
    ]
    metrics = {
        name: LABELS.get(name, name) for name in (board.headline, "fmax", "wfmax", "smin", "aupr", "auc", "coverage")
    }
    data = {
        "rows": [
            {name: round(v, 5) if isinstance(v, float) else v for name, v in row.items()}
            for row in board.rows + board.published
        ],
        "strata": [row | {"fmax": round(row["fmax"], 4)} for row in board.strata],
        "curves": curves,
        "methods": [result.method.label for result in board.ranked],
        "colours": [colour for colour, _ in STYLES],
        "headline": board.headline,
    }
    template = jinja2.Template(Path(__file__).with_name("page.html.jinja").read_text(encoding="utf-8"), autoescape=True)
    return template.render(board=board, metrics=metrics, data=data, paragraph=paragraph(board))
