"""The errors that users are meant to see, and the channel for what they should know."""

import logging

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
