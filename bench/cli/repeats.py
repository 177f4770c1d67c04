"""One rule for every command: an option that is given twice is combined if it takes a list, and otherwise refused."""

from collections import Counter
from typing import Any

from typer import Context
from typer.core import TyperGroup

from cafabench.runtime.errors import InputError


class RefusingRepeats(TyperGroup):
    """The top group of commands. Left to itself, the parser would keep an option's last value without a word."""

    # Typer's versions differ in where the classes of contexts and commands come from.
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        command: Any = self
        words = list(args)
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        _, _, given = command.make_parser(Context(command, resilient_parsing=True)).parse_args(words)
        for option, times in Counter(given).items():
            if times > 1 and not (option.multiple or option.is_flag):
                raise InputError(f"{max(option.opts, key=len)} is given {times} times, but takes one value. Keep one.")
        return super().resolve_command(ctx, args)
