"""Writing the files of a leaderboard, and the index of all. They change only when the results or this code do."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from cafabench.leaderboard.board import Board
from cafabench.leaderboard.storage import RESAMPLES, RESULTS, encoded
from cafabench.report import charts
from cafabench.report.latex import latex
from cafabench.report.layout import paper_table
from cafabench.report.markdown import markdown
from cafabench.report.notes import notes
from cafabench.report.page import PAGE, board_page, index_page
from cafabench.report.paragraph import paragraph
from cafabench.report.tables import delimited
from cafabench.runtime import fingerprint
from cafabench.runtime.cache import digest, file_digest
from cafabench.runtime.errors import log
from cafabench.runtime.files import write_text

STAMP = ".report"
"""The file that tells whether a folder's files are current: a digest of their sources and of themselves."""

_FIGURES = ("precision-recall", "uncertainty-misinformation", "scores", "identity")
_FILES = (
    *(RESAMPLES, RESULTS, "leaderboard.md", "leaderboard.csv", "leaderboard.tex", PAGE),
    *(f"{name}.{kind}" for name in _FIGURES for kind in ("png", "pdf")),
)
_OUR_PAGE = b'<meta name="generator" content="cafabench">'


def write_files(board: Board, folder: Path) -> bool:
    """Store a leaderboard with its tables, figures and page. Returns whether anything had to be written."""
    results, arrays = encoded(board, {"evaluation": paragraph(board), "notes": notes(board)})
    sources = digest(results, fingerprint.source("cafabench.report", "cafabench.leaderboard", "cafabench.metrics"))
    if (folder / STAMP).is_file() and (folder / STAMP).read_bytes() == _stamp(sources, folder):
        return False
    texts = {
        RESULTS: results,
        "leaderboard.md": markdown(board),
        "leaderboard.csv": delimited(board.rows + board.published_rows),
        "leaderboard.tex": latex(paper_table(board, board.headline.subset)),
        PAGE: board_page(board),
    }
    # All files are written before any is moved into place, so a failure leaves the earlier leaderboard whole.
    with _empty_draft(folder) as draft:
        np.savez_compressed(draft / RESAMPLES, **arrays)  # type: ignore[arg-type]
        for name, text in texts.items():
            (draft / name).write_text(text, encoding="utf-8", newline="")
        charts.draw(board, draft)
        (draft / STAMP).write_bytes(_stamp(sources, draft))
        for name in (*_FILES, STAMP):
            if (draft / name).exists():
                (draft / name).replace(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
    return True


def delete_files(folder: Path) -> None:
    """Delete a leaderboard's own files, and nothing else in its folder."""
    for name in (*_FILES, STAMP):
        (folder / name).unlink(missing_ok=True)


def write_index(boards: Sequence[Board], out: Path) -> None:
    """Write the page that shows every method on every split, unless somebody else's page has its name."""
    path = out / PAGE
    if path.exists() and _OUR_PAGE not in path.read_bytes():
        log.warning("%s was not written by cafabench, so the index of all splits was left out.", path)
    elif boards:
        write_text(path, index_page(boards, out))
    else:
        path.unlink(missing_ok=True)


@contextmanager
def _empty_draft(folder: Path) -> Iterator[Path]:
    """Writers take turns, so one name serves, and what a killed run has left there is cleared away."""
    draft = folder / ".partial-leaderboard"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft)


def _stamp(sources: str, folder: Path) -> bytes:
    return digest(sources, {name: file_digest(folder / name) for name in _FILES if (folder / name).is_file()}).encode()
