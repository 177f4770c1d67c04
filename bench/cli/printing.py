"""Results on the terminal."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from cafabench.metrics.table import METRICS
from cafabench.report.tables import PUBLISHED, Table, cell_text

if TYPE_CHECKING:
    from rich.console import Console

    from cafabench.leaderboard.board import Board
    from cafabench.metrics.protocols import Protocol

Record = Mapping[str, object]


def print_json(rows: object) -> None:
    print(json.dumps(rows, indent=1, allow_nan=False, default=str))


def print_table(
    headings: Sequence[str], rows: Iterable[Iterable[object]], title: str = "", notes: Iterable[str] = ()
) -> None:
    """Cells are text, never markup. Numbers align right, and no cell is cut to fit."""
    from rich import box
    from rich.table import Table as RichTable
    from rich.text import Text

    console, cells = _console(), [list(row) for row in rows]
    table = RichTable(
        box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0), show_header=any(headings)
    )
    for column, heading in enumerate(headings):
        numeric = any(isinstance(row[column], int | float) for row in cells)
        table.add_column(Text(heading), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*(Text(cell_text(cell)) for cell in row))
    if title:
        console.print(cell_text(title), style="bold")
    console.print(table)
    console.print()
    for note in notes:
        console.print(cell_text(note), style="dim")


def print_records(records: Sequence[Record], title: str = "", notes: Iterable[str] = ()) -> None:
    headings = [METRICS[name].label if name in METRICS else name for name in records[0]] if records else []
    print_table(headings, (record.values() for record in records), title, notes)


def print_scores(rows: Sequence[Record], protocol: Protocol) -> None:
    """The rows of `bench score`, then each method's headline figure."""
    main = (metric.name for metric in METRICS.values() if metric.main or metric == protocol.metric)
    names = dict.fromkeys(["method", "aspect", "subset", "n", "fmax", "threshold", "precision", "recall", *main])
    columns = [name for name in names if any(row.get(name) is not None for row in rows)]
    rows_of: dict[object, list[Record]] = {}
    for row in rows:
        rows_of.setdefault(row["method"], []).append(row)
    figures = {method: protocol.headline_figure(own) for method, own in rows_of.items()}
    notes = [
        f"{method}: mean {protocol.metric.label} {figure:.5f}"
        for method, figure in figures.items()
        if figure is not None
    ]
    title = f"Protocol {protocol.name} on {rows[0]['split']}" if rows[0]["split"] else f"Protocol {protocol.name}"
    print_records([{name: row.get(name) for name in columns} for row in rows], title, notes)


def print_layout(table: Table) -> None:
    published: list[Sequence[str]] = [[], [f"{PUBLISHED}:"], *table.published] if table.published else []
    print_table(
        table.flat_headings, [*table.rows, *(_padded(row, table) for row in published)], table.title, table.notes
    )


def print_boards(boards: Sequence[Board]) -> None:
    """One leaderboard's tables, or one table over several."""
    from cafabench.report.notes import reuse_notes
    from cafabench.report.overview import headline_overview

    boards = [board for board in boards if board.results]
    if len(boards) == 1:
        _print_board(boards[0])
    elif boards:
        table = headline_overview(boards)
        print_layout(replace(table, notes=[*table.notes, *reuse_notes(boards)]))


def _print_board(board: Board) -> None:
    """The table that ranks the methods comes last, where the eye is."""
    from cafabench.report.layout import headline_table, metrics_table, without_handicap_table
    from cafabench.report.notes import notes, reuse_notes, ties_note

    main, *other_subsets = board.subsets
    narrow = _width(headline_table(board, main)) > _console().width
    for subset in reversed(other_subsets):
        print_layout(headline_table(board, subset, narrow))
    if board.split.targets_without_sequence:
        print_layout(without_handicap_table(board))
    print_layout(metrics_table(board, main, [METRICS["smin"], METRICS["auc"]]))
    table = headline_table(board, main, narrow)
    print_layout(replace(table, notes=[ties_note(board), *notes(board), *reuse_notes([board])]))


def _width(table: Table) -> int:
    return sum(max(map(len, column)) + 2 for column in zip(table.headings, *table.rows, strict=True))


def _padded(row: Sequence[str], table: Table) -> list[str]:
    return [*row, *("" for _ in table.headings[len(row) :])]


def _console() -> Console:
    from rich.console import Console

    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 240
    return console
