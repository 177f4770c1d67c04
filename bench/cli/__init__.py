"""The `bench` command. Commands parse, call the API and print; each imports what it needs only when it runs."""

import atexit
import gc
import logging
import sys
from typing import Annotated

import typer

import cafabench
from cafabench.cli import (
    blend,
    cache,
    check,
    compare,
    embed,
    errors,
    leaderboard,
    predict,
    run,
    score,
    split,
    study,
    validate,
)
from cafabench.cli.repeats import RefusingRepeats
from cafabench.runtime.errors import InputError, MethodFailed, log

app = typer.Typer(
    cls=RefusingRepeats,
    help="Benchmark protein function predictors, the CAFA way.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    rich_markup_mode=None,
    no_args_is_help=True,
)
for commands in (run, score, compare, blend, errors, check, predict, validate, embed):
    app.add_typer(commands.app)
app.add_typer(leaderboard.app, name="leaderboard")
app.add_typer(split.app, name="split")
app.add_typer(study.app, name="study")
app.add_typer(cache.app, name="cache")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cafabench {cafabench.__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    # The scorer runs for about a second, so the interpreter's habits count: collecting garbage during imports and at
    # exit, and making parser threads wait 5 ms for each turn.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    sys.setswitchinterval(0.0002)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    try:
        app(prog_name="bench")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except MethodFailed as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    except OSError as error:
        print(
            f"Error: {error.filename or 'a write failed'}: {error.strerror}. Correct that and run again.",
            file=sys.stderr,
        )
        sys.exit(2)
