"""Progress, on standard error: a bar in a terminal, and otherwise a line now and then."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cafabench.runtime.errors import log

SECONDS_BETWEEN_LINES = 15


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the work by some amount. `total` is None if it cannot be told."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
    task = bar.add_task(escape(description), total=total)
    ended = threading.Event()

    def write_lines() -> None:
        while not ended.wait(SECONDS_BETWEEN_LINES):
            state = f"{bar.tasks[0].percentage:.0f}% done" if total else "still working"
            log.info("%s: %s after %.0f s.", description, state, bar.tasks[0].elapsed)

    if not console.is_terminal:
        threading.Thread(target=write_lines, daemon=True).start()
    try:
        with bar:
            yield lambda amount: bar.advance(task, amount)
    finally:
        ended.set()
