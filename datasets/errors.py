"""The one error that users are meant to see, and the channel for what they should know."""

import logging

log = logging.getLogger("cafabench")


class InputError(ValueError):
    """Input that cannot be used. The message names the place, the cause and the remedy."""


class Unavailable(InputError):
    """Something a method needs, such as a network or a search program, is not there."""
