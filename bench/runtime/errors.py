"""The errors that users are meant to see, and the channel for what they should know."""

from __future__ import annotations

import logging
import traceback
from contextlib import suppress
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
    from cafabench.runtime.places import is_users

    if isinstance(error, InputError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if is_users(frame.filename)]
    place = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{place}"


def keep_traceback(label: str, text: str) -> None:
    """Write a traceback into the cache, and say where."""
    from cafabench.runtime.cache import cache_folder, digest

    path = cache_folder("tracebacks", f"{digest(text)}.txt")
    with suppress(OSError):  # a full disk must not hide the error itself
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
        log.warning("The traceback of %s is in %s", label, path)
