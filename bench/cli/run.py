"""`bench run` and `bench list`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_board, print_json
from cafabench.runtime.errors import log

app = Typer()

Methods = Annotated[list[str] | None, Argument(help=options.METHODS_HELP, show_default=False)]


@app.command()
def run(
    methods: Methods = None,
    everything: Annotated[bool, Option("--all", help="Every method that the split has evidence for.")] = False,
    split: options.Split = "human",
    out: options.Out = Path("leaderboard"),
    protocol: options.Protocol = "cafa",
    step: options.Step = None,
    resamples: options.Resamples = 2000,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    timeout: options.Timeout = None,
    json: options.Json = False,
) -> None:
    """Run methods, score them and write the leaderboard."""
    from cafabench.metrics.protocols import protocol_named
    from cafabench.runner.dispatch import Resources
    from cafabench.workflows.run import leaderboard

    rules, resources = protocol_named(protocol, step=step), Resources(jobs, scheduler, timeout)
    board = leaderboard(methods or [], everything, split, rules, out, seed, resamples, resources)
    if json:
        print_json(board.rows)
    elif board.rows:
        print_board(board)
    if board.rows:
        log.info("Tables, figures and index.html are in %s", board.folder(out))
    for label, reason in board.outcome.skipped.items():
        log.warning("Skipped %s: %s", label, reason)
    for label, reason in board.outcome.failed.items():
        log.error("%s failed: %s", label, reason)
    raise Exit(1 if board.outcome.failed else 0)


@app.command("list")
def list_methods(
    plugins: Annotated[list[str] | None, Argument(help="Plug-in files to list as well.", show_default=False)] = None,
    json: options.Json = False,
) -> None:
    """Show the methods, their parameters and what they need."""
    from cafabench.runner.methods import resolve_methods

    rows = [
        {"method": one.label, "summary": one.predictor.summary, "needs": one.needs, "parameters": one.parameters}
        for one in resolve_methods(plugins or [], everything=True)
        if one.predictor
    ]
    if json:
        print_json(rows)
        return
    from textwrap import fill

    from cafabench.report.tables import cell_text

    for row in rows:
        settings = " ".join(f"{name}={value}" for name, value in row["parameters"].items())  # type: ignore[attr-defined]
        print(f"{cell_text(row['method'])}: {cell_text(row['summary'])}\n    needs       {row['needs']}")
        print(
            fill(
                settings or "none",
                100,
                initial_indent="    parameters  ",
                subsequent_indent=" " * 16,
                break_on_hyphens=False,
            )
        )
