"""The errors that users are meant to see, and the channel for what they should know."""

from __future__ import annotations

import logging
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("cafabench")


class InputError(ValueError):
    """Input that cannot be used. The message names the place, the cause and the remedy."""


class Unavailable(InputError):
    """Something a method needs, such as a network or a search program, is not there."""


class MethodFailed(RuntimeError):
    """Some methods failed.

    Attributes:
        failed: The reason, by each method's label.
        scores: From `run`, the results of the others.
    """

    def __init__(self, failed: dict[str, str], scores: pd.DataFrame | None = None) -> None:
        super().__init__("; ".join(f"{label} failed: {reason}" for label, reason in failed.items()))
        self.failed = failed
        self.scores = scores

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...], dict[str, object]]:
        return type(self), (self.failed,), vars(self)


def describe(error: BaseException) -> str:
    """An exception in one line, with the last place in a user's code that it passed through."""
    if isinstance(error, InputError):
        return str(error)
    frames = users_frames(error)
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The places in a user's code that an exception passed through."""
    from cafabench.runtime.places import is_users

    return [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)]


def save_traceback() -> str:
    """Write the traceback of the exception in hand into the cache. Returns its path, or "" if the disk refuses."""
    from cafabench.runtime.cache import cache_folder, digest

    text = traceback.format_exc()
    path = cache_folder("tracebacks", f"{digest(text)}.txt").absolute()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
    except OSError:
        return ""
    return str(path)


def mention_traceback(label: str, path: str) -> None:
    if path:
        log.warning("The traceback of %s is in %s", label, path)
