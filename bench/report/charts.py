"""A leaderboard's figures for print. Each has a panel for every aspect of the headline's subsets."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from cafabench.leaderboard.board import Board
from cafabench.leaderboard.records import Cell
from cafabench.report.curves import misinformation_against_uncertainty, precision_against_recall
from cafabench.report.figures import figure, legend_text, plot_curve, style
from cafabench.report.layout import size_text
from cafabench.report.looks import look_of
from cafabench.report.tables import cell_text

MOST_METHODS = 20


def draw(board: Board, folder: Path) -> None:
    """Write each figure as PNG and PDF into a folder that has none yet. That by identity needs frozen hits."""
    charts = {"precision-recall": _precision, "scores": _scores, "uncertainty-misinformation": _misinformation}
    if any(cell.kind == "identity" for cell in board.cells):
        charts["identity"] = _identity

    def draw_missing(names: Iterable[str]) -> None:
        for name in names:
            if not (folder / f"{name}.pdf").exists():
                charts[name](board, folder / name)

    # Drawing is half the time that adding a row takes, so a second process does half of it.
    with _meanwhile(lambda: draw_missing(list(charts)[2:])):
        draw_missing(list(charts)[:2])
    draw_missing(charts)


@contextmanager
def _meanwhile(work: Callable[[], None]) -> Iterator[None]:
    """Try `work` in a forked process, where that is safe. The caller must see to whatever it leaves undone."""
    if sys.platform != "linux" or threading.active_count() > 1:
        yield
        return
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about idle threads of libraries
        child = os.fork()
    if not child:
        try:
            work()
        finally:
            os._exit(0)
    try:
        yield
    finally:
        os.waitpid(child, 0)


def _panels(board: Board) -> dict[Cell, str]:
    """Each panel's cell and title."""
    subsets = board.headline_subsets
    cells = [cell for subset in subsets for cell in board.cells if cell.is_plain and cell.subset == subset]
    return {cell: f"{cell.aspect}, {cell.subset}" if len(subsets) > 1 else cell.aspect for cell in cells}


def _precision(board: Board, path: Path) -> None:
    cells = _panels(board)
    with figure(path, list(cells.values()), "Recall", "Precision", sharey=True) as panels:
        for panel, cell in zip(panels, cells, strict=True):
            for result in board.ranked[:MOST_METHODS]:
                if line := precision_against_recall(result, cell):
                    plot_curve(panel, look_of(result.label), result.label, line.x, line.y, line.mark)
            panel.set(xlim=(0, 1), ylim=(0, 1))


def _misinformation(board: Board, path: Path) -> None:
    cells = _panels(board)
    with figure(path, list(cells.values()), "Remaining uncertainty", "Misinformation") as panels:
        for panel, cell in zip(panels, cells, strict=True):
            worst_smin = 0.0
            for result in board.ranked[:MOST_METHODS]:
                if line := misinformation_against_uncertainty(result, cell):
                    plot_curve(panel, look_of(result.label), result.label, line.x, line.y, line.mark)
                    worst_smin = max(worst_smin, np.hypot(*line.mark))
            panel.set(xlim=(0, None), ylim=(0, 2 * worst_smin or 1))


def _scores(board: Board, path: Path) -> None:
    """The headline metric with its interval."""
    cells, metric, results = _panels(board), board.protocol.metric, board.ranked[:MOST_METHODS]
    with figure(path, list(cells.values()), metric.label, "", height=0.9 + 0.19 * len(results), sharey=True) as panels:
        for panel, cell in zip(panels, cells, strict=True):
            for place, result in enumerate(results):
                values, look = result.assessment.values.get(cell, {}), look_of(result.label)
                low, score, high = np.array([values.get(metric.name + end) for end in ("_low", "", "_high")], float)
                panel.plot([low, high], [-place, -place], color=look.colour)
                panel.plot(score, -place, **style(look))
        panels[0].set_yticks(-np.arange(len(results)), [cell_text(result.label)[:40] for result in results])


def _identity(board: Board, path: Path) -> None:
    """The headline metric by the identity of a target to its nearest training protein."""
    cells, metric = _panels(board), board.protocol.metric
    with figure(
        path, list(cells.values()), "Identity to training (n)", metric.label, height=2.8, sharey=True
    ) as panels:
        for panel, cell in zip(panels, cells, strict=True):
            strata = board.strata(cell, "identity")
            for result in board.ranked[:MOST_METHODS]:
                scores = np.array([result.score(stratum, metric) for stratum in strata], float)
                panel.plot(scores, label=legend_text(result.label), markersize=4, **style(look_of(result.label)))
            ticks = [f"{stratum.stratum} ({size_text(board, stratum)})" for stratum in strata]
            panel.set_xticks(range(len(strata)), ticks, rotation=35, ha="right", rotation_mode="anchor")
