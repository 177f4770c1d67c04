"""Results on the terminal."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

LABELS = {"fmax": "Fmax", "wfmax": "wFmax", "smin": "Smin", "aupr": "AUPR", "auc": "AUC"}


def print_json(rows: Any) -> None:
    print(json.dumps(rows, indent=1, allow_nan=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]], title: str = "", notes: Iterable[str] = ()) -> None:
    """Cells are text, never markup. Numbers align right, and no cell is cut to fit."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console, cells = Console(highlight=False, markup=False, emoji=False), [list(row) for row in rows]
    table = Table(title=Text(title, "bold") if title else None, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for at, heading in enumerate(headings):
        numeric = any(isinstance(row[at], int | float) for row in cells)
        table.add_column(Text(heading), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*(cell if isinstance(cell, Text) else Text(shown(cell)) for cell in row))
    if not console.is_terminal:
        console.width = 240
    console.print(table)
    for note in notes:
        console.print(note, style="dim")


def shown(value: Any) -> str:
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.001 else f"{value:.1e}"
    return f"{value:,}" if isinstance(value, int) else "".join(filter(str.isprintable, str(value)))


def print_records(records: Sequence[dict[str, Any]], title: str = "", notes: Iterable[str] = ()) -> None:
    headings = list(records[0]) if records else []
    print_table([LABELS.get(name, name) for name in headings], (record.values() for record in records), title, notes)


def print_scores(rows: Sequence[dict[str, Any]], protocol: Any) -> None:
    names = ["method", "aspect", "subset", "n", "fmax", "threshold", "precision", "recall", "coverage", "wfmax", "smin"]
    names = [name for name in dict.fromkeys([*names, protocol.headline, "aupr", "auc"]) if any(row[name] is not None for row in rows)]
    headline: dict[str, list[float]] = {}
    for row in rows:
        if row["subset"] == rows[0]["subset"]:
            headline.setdefault(row["method"], []).append(row[protocol.headline])
    label = LABELS.get(protocol.headline, protocol.headline)
    notes = [f"{method}: mean {label} {sum(values) / len(values):.5f}" for method, values in headline.items()]
    title = f"Protocol {protocol.name}" + (f" on {rows[0]['split']}" if rows[0]["split"] else "")
    print_records([{name: row[name] for name in names} for row in rows], title, notes)
