"""The errors that users are meant to see, and the channel for what they should know."""

import logging
import re
import traceback
from pathlib import Path

log = logging.getLogger("cafabench")


class InputError(ValueError):
    """Input that cannot be used. The message names the place, the cause and the remedy."""


class Unavailable(InputError):
    """Something a method needs, such as a network or a search program, is not there."""


class MethodFailed(RuntimeError):
    """Some methods failed. `failed` holds the reasons, and `scores` the results of the others."""

    def __init__(self, failed: dict[str, str], scores: object = None) -> None:
        super().__init__("; ".join(f"{label} failed: {reason}" for label, reason in failed.items()))
        self.failed, self.scores = failed, scores


def describe(error: BaseException) -> str:
    """An exception in one line, with the last place in a user's code that it passed through."""
    if isinstance(error, InputError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [
        frame
        for frame in frames
        if not re.search(r"[/\\](site-packages|cafabench|python3[.\d]*)[/\\]|^<", frame.filename)
    ]
    place = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{place}"
