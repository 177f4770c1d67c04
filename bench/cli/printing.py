"""Results on the terminal."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from cafabench.report import LABELS
from cafabench.report.tables import cell_text


def print_json(rows: Any) -> None:
    print(json.dumps(rows, indent=1, allow_nan=False, default=str))


def print_table(
    headings: Sequence[str], rows: Iterable[Iterable[Any]], title: str = "", notes: Iterable[str] = ()
) -> None:
    """Cells are text, never markup. Numbers align right, and no cell is cut to fit."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console, cells = Console(highlight=False, markup=False, emoji=False), [list(row) for row in rows]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0), show_header=any(headings))
    for at, heading in enumerate(headings):
        numeric = any(isinstance(row[at], int | float) for row in cells)
        table.add_column(Text(heading), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*(Text(cell_text(cell)) for cell in row))
    if not console.is_terminal:
        console.width = 240
    if title:
        console.print(cell_text(title), style="bold")
    console.print(table)
    console.print()
    for note in notes:
        console.print(cell_text(note), style="dim")


def print_records(records: Sequence[dict[str, Any]], title: str = "", notes: Iterable[str] = ()) -> None:
    headings = list(records[0]) if records else []
    print_table([LABELS.get(name, name) for name in headings], (record.values() for record in records), title, notes)


def print_scores(rows: Sequence[dict[str, Any]], protocol: Any) -> None:
    names = ["method", "aspect", "subset", "n", "fmax", "threshold", "precision", "recall", "coverage", "wfmax", "smin"]
    names = [
        name
        for name in dict.fromkeys([*names, protocol.headline, "aupr", "auc"])
        if any(row[name] is not None for row in rows)
    ]
    headline: dict[str, list[float]] = {}
    for row in rows:
        if row["subset"] == rows[0]["subset"]:
            headline.setdefault(row["method"], []).append(row[protocol.headline])
    label = LABELS.get(protocol.headline, protocol.headline)
    notes = [f"{method}: mean {label} {sum(values) / len(values):.5f}" for method, values in headline.items()]
    title = f"Protocol {protocol.name}" + (f" on {rows[0]['split']}" if rows[0]["split"] else "")
    print_records([{name: row[name] for name in names} for row in rows], title, notes)


def print_board(board: Any) -> None:
    from cafabench.report.documents import headline_table, metrics_table

    for subset in reversed(board.subsets):  # the whole benchmark comes last, where the eye is
        if subset == board.subsets[0]:
            print_table(*metrics_table(board, ["smin", "auc"]), f"Smin and AUC, {subset} targets")
        title = f"{LABELS[board.headline]} on {board.title}, {subset} targets"
        print_table(
            *headline_table(board, subset, brief=True), title, board.notes if subset == board.subsets[0] else ()
        )


def print_boards(boards: Sequence[Any]) -> None:
    for published in boards:
        if published.own_rows:
            print_board(published.board)
