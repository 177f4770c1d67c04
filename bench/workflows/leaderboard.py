"""Showing, pruning and rewriting stored leaderboards, without running anything."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from cafabench.datasets.readers.source import FilePath
from cafabench.leaderboard import folders
from cafabench.leaderboard.board import Board
from cafabench.leaderboard.records import Result
from cafabench.leaderboard.storage import read_board
from cafabench.report import publishing
from cafabench.report.latex import latex
from cafabench.report.layout import paper_table
from cafabench.report.overview import overview_table
from cafabench.runtime.errors import InputError
from cafabench.scoring.reference import SplitSource
from cafabench.workflows.publication import write_index

if TYPE_CHECKING:
    import pandas as pd


def show_leaderboard(
    *methods: str,
    split: SplitSource | Sequence[SplitSource] | None = None,
    out: FilePath = "leaderboard",
    protocol: str | None = None,
) -> pd.DataFrame:
    """The rows of stored leaderboards. Nothing is run, and the splits need not be on this machine.

    Args:
        methods: The labels of the rows to give; by default all. Ties are then among those named.
        split: A split or its name, or a list of them; by default every leaderboard in `out`.
        out: The folder that `run` wrote to.
        protocol: The protocol's name; by default the split's own.

    Returns:
        A row for each `split`, `method`, `aspect` and `subset`, the best method first, with the columns of `run`.
        `tied` is None where a row is untested, and `last_run_failed` marks a row that a failed run has left.

    Examples:
        >>> _ = cafabench.run("prior[top=100]", out="shown", resamples=100)
        >>> show_leaderboard(split="human", out="shown").method.unique().tolist()
        ['prior[top=100]']
    """
    import pandas as pd

    return pd.DataFrame([row for board in open_boards(methods, split, out, protocol) for row in board.rows])


def latex_table(
    *methods: str,
    split: SplitSource | Sequence[SplitSource] | None = None,
    out: FilePath = "leaderboard",
    protocol: str | None = None,
    subset: str | None = None,
) -> str:
    """A table for a paper, from stored leaderboards, with the best of each column in bold.

    One split gives Fmax, Smin, AUPR and AUC in each aspect. Several give each one's headline metric, side by side.

    Args:
        methods: The labels of the rows to include; by default all.
        split: A split or its name, or a list of them; by default every leaderboard in `out`.
        out: The folder that `run` wrote to.
        protocol: The protocol's name; by default the split's own.
        subset: For one split, a subset such as "no-knowledge"; by default the one that ranks the methods.

    Returns:
        LaTeX that needs the packages booktabs and graphicx.

    Examples:
        >>> _ = cafabench.run("prior[top=100]", out="paper", resamples=100)
        >>> "toprule" in latex_table(split="human", out="paper")
        True
    """
    board, *others = boards = open_boards(methods, split, out, protocol)
    if others and subset:
        raise InputError("A table over several splits shows the subset that ranks each. Name one split for a subset.")
    return latex(overview_table(boards) if others else paper_table(board, board.subset_named(subset)))


def remove_from_leaderboard(
    *methods: str, split: SplitSource = "human", out: FilePath = "leaderboard", protocol: str | None = None
) -> list[str]:
    """Remove rows from a stored leaderboard, and write its files again. Nothing is run.

    Args:
        methods: The labels of the rows. If any is not there, none is removed.
        split: The split, or its name.
        out: The folder that `run` wrote to.
        protocol: The protocol's name; by default the split's own.

    Returns:
        The labels that remain, the best first. If none does, the leaderboard's files are deleted.

    Examples:
        >>> _ = cafabench.run("prior[top=100]", out="pruned", resamples=100)
        >>> remove_from_leaderboard("prior[top=100]", split="human", out="pruned")
        []
    """
    if not methods:
        raise InputError("Name the rows to remove.")
    folder = folders.stored_folder(Path(out), split, protocol)
    read_board(folder, with_resamples=False)  # refuses a wrong folder before the lock creates it
    with folders.locked(Path(out)):
        board = read_board(folder)
        _check_labels(methods, [board])
        removed = _named(methods, board)
        board = dataclasses.replace(board, results=[result for result in board.results if result not in removed])
        if board.results:
            publishing.write_files(board, folder)
        else:
            publishing.delete_files(folder)
        write_index(Path(out))
    return [result.label for result in board.ranked]


def write_leaderboards(out: FilePath = "leaderboard") -> list[Path]:
    """Write the tables, figures and pages of every leaderboard in `out` from its stored results. Nothing is run.

    A checkout holds only the results and what a code host shows. This gives the rest.

    Args:
        out: The folder that `run` wrote to.

    Returns:
        The leaderboards' folders.

    Examples:
        >>> _ = cafabench.run("prior[top=100]", out="written", resamples=100)
        >>> [folder.as_posix() for folder in write_leaderboards("written")]
        ['written/human']
    """
    stored = [board.folder for board in open_boards((), None, out, None) if board.folder]
    with folders.locked(Path(out)):
        for folder in stored:
            publishing.write_files(read_board(folder), folder)
        write_index(Path(out))
    return stored


def open_boards(
    methods: Sequence[str], split: SplitSource | Sequence[SplitSource] | None, out: FilePath, protocol: str | None
) -> list[Board]:
    """Stored leaderboards, with only the rows of `methods` if any are named."""
    if split:
        boards = [read_board(folders.stored_folder(Path(out), name, protocol)) for name in listed_splits(split)]
    else:
        boards = [board for board in folders.stored_boards(Path(out)) if protocol in (None, board.protocol.name)]
    if not boards:
        raise InputError(f"There is no such leaderboard in {out}. `bench run` makes one.")
    if not methods:
        return boards
    _check_labels(methods, boards)
    return [dataclasses.replace(board, results=chosen) for board in boards if (chosen := _named(methods, board))]


def listed_splits(given: SplitSource | Sequence[SplitSource]) -> list[SplitSource]:
    """The splits in a list, or in text such as "human,yeast". A folder may have a comma in its name."""
    if isinstance(given, str) and not os.path.isdir(given.removesuffix(":validation")):
        return [name.strip() for name in given.split(",")]
    if isinstance(given, list | tuple):
        return [split for some in given for split in listed_splits(some)]
    return [cast("SplitSource", given)]


def _named(labels: Sequence[str], board: Board) -> list[Result]:
    return [result for result in board.results if result.label in labels or board.common_name(result) in labels]


def _check_labels(labels: Sequence[str], boards: Sequence[Board]) -> None:
    for label in labels:
        if not any(_named([label], board) for board in boards):
            known = dict.fromkeys(result.label for board in boards for result in board.ranked)
            raise InputError(f"The leaderboard has no row called {label}. It has {', '.join(known)}.")
