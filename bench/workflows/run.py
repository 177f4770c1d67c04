"""Running methods on a split, and publishing their leaderboard."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cafabench.datasets.catalog import load_split
from cafabench.leaderboard.board import Board
from cafabench.metrics.protocols import Protocol, protocol_named
from cafabench.report.publishing import publish
from cafabench.runner.dispatch import Resources
from cafabench.runner.methods import flattened, resolve_methods
from cafabench.runtime.errors import MethodFailed
from cafabench.workflows.evaluation import evaluate_methods

if TYPE_CHECKING:
    import pandas as pd

RESAMPLES = 2000


def leaderboard(
    methods: list[Any],
    everything: bool,
    split: Any,
    protocol: Protocol,
    out: Any,
    seed: int,
    resamples: int,
    resources: Resources,
) -> Board:
    chosen = resolve_methods(methods, everything)
    board = Board(evaluate_methods(chosen, load_split(split), protocol, seed, resources, resamples))
    if out is not None and board.rows:
        publish(board, board.folder(Path(out)))
    return board


def run(
    *methods: Any,
    all: bool = False,
    split: Any = "human",
    protocol: str | Protocol = "cafa",
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    resamples: int = RESAMPLES,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    **rules: Any,
) -> pd.DataFrame:
    """Run and score methods: names such as `"mis[scaling=none]"`, decorated functions, plug-in or prediction files.

    With `all`, or with none named, every installed method that the split has evidence for runs. The leaderboard's
    files are written only if `out` names a folder.
    """
    import pandas as pd

    named, resources = flattened(methods), Resources(jobs, scheduler, timeout)
    board = leaderboard(
        named, all or not named, split, protocol_named(protocol, **rules), out, seed, resamples, resources
    )
    scores = pd.DataFrame(board.rows)
    scores.attrs["skipped"] = board.outcome.skipped
    if board.outcome.failed:
        raise MethodFailed(board.outcome.failed, scores)
    return scores
