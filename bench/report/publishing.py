"""Writing a leaderboard's files. They change only when a score does."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

from cafabench.leaderboard.board import Board
from cafabench.report import documents
from cafabench.report.paragraph import paragraph
from cafabench.report.tables import delimited
from cafabench.runtime.cache import digest
from cafabench.runtime.files import write_text

FORMAT = 1
FIGURES = ("precision-recall", "uncertainty-misinformation", "scores")
FILES = (
    *(f"{name}.{kind}" for name in FIGURES for kind in ("png", "pdf")),
    "leaderboard.md",
    "leaderboard.csv",
    "leaderboard.tex",
    "index.html",
    "results.json",
)


def _rounded(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {name: round(value, 6) if isinstance(value, float) else value for name, value in row.items()} for row in rows
    ]


def publish(board: Board, folder: Path) -> None:
    state = digest(board.outcome.split.checksum, _rounded(board.rows), _rounded(board.strata), board.notes)
    if all((folder / name).exists() for name in FILES) and state.encode() in (folder / "results.json").read_bytes():
        return
    from cafabench.report.figures import draw

    results = {
        "format": FORMAT,
        "state": state,
        **board.provenance,
        "evaluation": paragraph(board),
        "notes": board.notes,
    }
    results |= {"scores": board.rows, "published": board.published, "strata": board.strata}
    folder.mkdir(parents=True, exist_ok=True)
    # All files are written before any is moved into place, so a failure leaves the earlier leaderboard whole.
    draft = Path(tempfile.mkdtemp(prefix=".partial-", dir=folder))
    try:
        draw(board, draft)
        write_text(draft / "leaderboard.md", documents.markdown(board))
        write_text(draft / "leaderboard.csv", delimited(board.rows + board.published))
        write_text(draft / "leaderboard.tex", documents.latex(board))
        write_text(draft / "index.html", documents.page(board))
        write_text(draft / "results.json", json.dumps(results, indent=1, default=str) + "\n")
        for name in FILES:
            (draft / name).replace(folder / name)
    finally:
        shutil.rmtree(draft)
