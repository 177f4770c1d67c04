"""The leaderboard in Markdown, as a code host shows it."""

from collections.abc import Iterable
from dataclasses import replace

from cafabench.leaderboard.board import Board
from cafabench.report.layout import headline_table, metrics_table, strata_tables, without_handicap_table
from cafabench.report.notes import notes, ties_note
from cafabench.report.paragraph import paragraph
from cafabench.report.tables import PUBLISHED, Table, markdown_table, markdown_text


def markdown(board: Board) -> str:
    main, *other_subsets = board.subsets
    _, *other_metrics = board.metrics
    half = len(other_metrics) // 2
    parts = [
        f"# Leaderboard: {markdown_text(board.title)}",
        markdown_text(board.split.description),
        _section(replace(headline_table(board, main), notes=[ties_note(board), *notes(board)])),
        "![Precision against recall](precision-recall.png)",
        *(_section(headline_table(board, subset)) for subset in other_subsets),
        _section(without_handicap_table(board)) if board.split.targets_without_sequence else "",
        *(_section(metrics_table(board, main, some)) for some in (other_metrics[:half], other_metrics[half:])),
        *map(_section, strata_tables(board, main)),
        "## Evaluation",
        markdown_text(paragraph(board)),
        f"## Data\n\n{_bullets(board.split.credit)}" if board.split.credit else "",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _section(table: Table) -> str:
    parts = [f"## {markdown_text(table.title)}", markdown_table(table.flat_headings, table.rows)]
    if table.published:
        parts.append(markdown_table([PUBLISHED, *table.flat_headings[1:]], table.published))
    return "\n\n".join(filter(None, [*parts, _bullets(table.notes)]))


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown_text(line)}" for line in lines)
