"""Where leaderboards lie under `--out`: a split's own protocol in `SPLIT/`, and any other in `SPLIT/PROTOCOL/`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from cafabench.datasets.manifest import is_plain_name, read_manifest
from cafabench.datasets.split import Split
from cafabench.leaderboard.board import Board
from cafabench.leaderboard.storage import RESULTS, read_board
from cafabench.metrics.protocols import Protocol
from cafabench.runtime.errors import InputError, log
from cafabench.scoring.reference import SplitSource


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Let one process at a time change the leaderboards in `out`, so that runs side by side lose nothing."""
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".leaderboard.lock"):
        yield


def folder_for(out: Path, split: Split, protocol: Protocol) -> Path:
    if not is_plain_name(protocol.name):
        raise InputError(f"The protocol's name, {protocol.name!r}, cannot name a folder. Choose another.")
    return out / split.name if protocol.name == split.protocol else out / split.name / protocol.name


def comparable_board(folder: Path, split: Split, protocol: Protocol) -> Board | None:
    """The leaderboard that results on this split would join, if there is one. One for other data is refused."""
    if not (folder / RESULTS).exists():
        return None
    board = read_board(folder)
    remedy = "Write elsewhere with --out, or discard those results with --replace."
    if board.split.checksum != split.checksum:
        raise InputError(
            f"{folder} holds results on another version of {split.name} (checksum {board.split.checksum[:12]}, not "
            f"{split.checksum[:12]}), which cannot be ranked with new ones. {remedy}"
        )
    if board.protocol != protocol:
        rules = [name for name, rule in vars(protocol).items() if rule != getattr(board.protocol, name)]
        raise InputError(f"{folder} holds results under another protocol: its {', '.join(rules)} differs. {remedy}")
    return board


def stored_folder(out: Path, split: SplitSource, protocol: str | None) -> Path:
    """The folder of a stored leaderboard. The split is only named, so it need not be on this machine."""
    folder = out / _split_name(split)
    if protocol is None:
        return folder
    is_own = (folder / RESULTS).exists() and read_board(folder, with_resamples=False).protocol.name == protocol
    return folder if is_own else folder / protocol


def stored_boards(out: Path, with_resamples: bool = True) -> list[Board]:
    """Every leaderboard under `out`. One that cannot be read is reported and passed over."""
    boards = []
    for path in (*sorted(out.glob(f"[!.]*/{RESULTS}")), *sorted(out.glob(f"[!.]*/[!.]*/{RESULTS}"))):
        try:
            boards.append(read_board(path.parent, with_resamples))
        except InputError as error:
            log.warning("Passed over: %s", error)
    return boards


def _split_name(split: SplitSource) -> str:
    if isinstance(split, Split):
        return split.name
    text = os.fspath(split)
    place = text.removesuffix(":validation")
    if Path(place, "manifest.json").is_file():
        return read_manifest(Path(place))["name"] + text.removeprefix(place)
    if not is_plain_name(text):
        raise InputError(f"{split} is neither a split's name nor its folder.")
    return text
