"""Adding a run's results to the leaderboard in a folder."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path

from cafabench.datasets.readers.source import FilePath
from cafabench.datasets.split import Split
from cafabench.leaderboard import folders
from cafabench.leaderboard.board import Board
from cafabench.leaderboard.facts import SplitFacts
from cafabench.leaderboard.growth import grown
from cafabench.leaderboard.records import Outcome
from cafabench.leaderboard.storage import RESULTS, as_stored
from cafabench.metrics.protocols import Protocol
from cafabench.report import publishing
from cafabench.report.page import PAGE
from cafabench.runtime.errors import InputError


def check_destination(out: FilePath | None, split: Split, protocol: Protocol, replace: bool = False) -> None:
    """Refuse, before anything runs, a folder whose results the new ones could not join."""
    if out is None:
        return
    folder = folders.folder_for(Path(out), split, protocol)
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"The leaderboard cannot be written into {nearest}. Name another folder with --out.")
    if not replace:
        folders.comparable_board(folder, split, protocol)


def publish(outcome: Outcome, out: FilePath | None, replace: bool = False) -> Board:
    """Add a run's results to the leaderboard under `out`, or with `replace` put them in its place.

    Without `out`, the leaderboard has only these results, and nothing is written.
    """
    split, protocol = outcome.split, outcome.protocol
    alone = Board(SplitFacts.of(split), protocol, [as_stored(result) for result in outcome.results])
    if out is None:
        return grown(alone, [], outcome.failed)
    folder = folders.folder_for(Path(out), split, protocol)
    if not alone.results and (replace or not (folder / RESULTS).exists()):
        return alone  # there is neither a row to add nor one to mark as failed
    with folders.locked(Path(out)):
        earlier = None if replace else folders.comparable_board(folder, split, protocol)
        board = grown(dataclasses.replace(alone, folder=folder), earlier.results if earlier else [], outcome.failed)
        if publishing.write_files(board, folder) or not Path(out, PAGE).exists():
            write_index(Path(out))
    return board


def write_index(out: Path) -> None:
    """Write the page that shows all the leaderboards under `out`."""
    publishing.write_index(folders.stored_boards(out, with_resamples=False), out)
