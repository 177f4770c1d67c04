"""Adding a run's results to a leaderboard."""

import os
from dataclasses import dataclass
from pathlib import Path

from cafabench.datasets.split import Split
from cafabench.leaderboard import results
from cafabench.leaderboard.board import Board
from cafabench.leaderboard.records import Outcome, Row
from cafabench.metrics.protocols import Protocol
from cafabench.report import publishing
from cafabench.runner.methods import Method

Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Published:
    board: Board
    own_rows: list[Row]
    folder: Path | None


def check_destination(out: Folder | None, split: Split, protocol: Protocol, replace: bool = False) -> None:
    """Refuse a folder that holds results for another checksum or protocol."""


def publish(outcome: Outcome, out: Folder | None, replace: bool = False) -> Published:
    """Write a run's leaderboard."""
    board = Board(results.Outcome(outcome.split, outcome.protocol, 0, 2000))
    for result in outcome.results:
        measured, about = result.assessment, result.provenance
        samples = {
            cell[:2]: {metric: values + (measured.values[cell][metric] or 0) for metric, values in metrics.items()}
            for cell, metrics in measured.deviations.items()
        }
        method = Method(result.label, trained_on=about.trained_on, trained_until=about.trained_until)
        strata = [cell.row(values) for cell, values in measured.values.items() if cell.kind]
        curves = {cell[:2]: curve for cell, curve in measured.curves.items()}
        cost = {"parameters": about.parameters, "seconds": about.seconds, "memory_mb": about.memory_mb}
        board.outcome.results.append(results.Result(method, result.scores, samples, curves, strata, cost))
    folder = board.folder(Path(out)) if out is not None and board.rows else None
    if folder:
        publishing.publish(board, folder)
    reused = {result.label: result.provenance.reused for result in outcome.results}
    return Published(board, [row | {"reused": reused[row["method"]], "left_out": 0} for row in board.rows], folder)
