"""`bench run` and `bench list`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_boards, print_json
from cafabench.runtime.errors import log

app = Typer()

Methods = Annotated[list[str] | None, Argument(help=options.METHODS_HELP, show_default=False)]
Splits = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="Splits, by name or folder. See `bench split list`.  [default: human]"),
]
Seeds = Annotated[
    list[str] | None, Option(metavar="0,1,2", help="Seeds the methods. Several give a mean and a spread.  [default: 0]")
]
Save = Annotated[
    Path | None,
    Option(metavar="PATH", help="Write the predictions to this folder, or to a file such as {method}.tsv.gz."),
]


@app.command()
def run(
    methods: Methods = None,
    everything: Annotated[bool, Option("--all", help="Every method that the split has evidence for.")] = False,
    split: Splits = None,
    seed: Seeds = None,
    tune: Annotated[bool, Option("--tune", help="Choose settings on the validation part; test only the best.")] = False,
    out: options.Out = Path("leaderboard"),
    replace: Annotated[bool, Option("--replace", help="Start the leaderboard afresh.")] = False,
    save: Save = None,
    resume: Annotated[bool, Option("--resume", help="Reuse what your own code finished in an earlier run.")] = False,
    protocol: options.Protocol = None,
    step: options.Step = None,
    resamples: options.Resamples = 1000,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    timeout: options.Timeout = None,
    json: options.Json = False,
) -> None:
    """Run methods, score them and add them to the leaderboard."""
    from cafabench.metrics.protocols import protocol_named
    from cafabench.runner.dispatch import Resources
    from cafabench.runner.specs import resolve_methods
    from cafabench.runtime.seeding import checked_seeds
    from cafabench.workflows.run import Plan, carry_out, load_splits

    seeds = checked_seeds(seed or 0)
    chosen = resolve_methods(methods or [], everything)
    protocols = {each: protocol_named(protocol, each.protocol, step=step) for each in load_splits(split or "human")}
    resources = Resources(jobs, scheduler, timeout, resume=resume)
    report = carry_out(Plan(chosen, protocols, seeds, resamples, resources, tune, out, replace, save))
    if json:
        print_json(report.rows)
    else:
        print_boards(report.boards)
    for board in report.boards:
        if board.folder:
            log.info("Tables, figures and index.html are in %s", board.folder)
    for label, reason in report.skipped.items():
        log.warning("Skipped %s: %s", label, reason)
    for label, reason in report.failed.items():
        log.error("%s failed: %s", label, reason)
    raise Exit(1 if report.failed else 0)


@app.command("list")
def list_methods(
    plugins: Annotated[list[str] | None, Argument(help="Plug-in files to list as well.", show_default=False)] = None,
    json: options.Json = False,
) -> None:
    """Show the methods, their parameters and what they need."""
    from cafabench.runner.specs import resolve_methods

    methods = [method for method in resolve_methods(plugins or [], everything=True) if method.predictor]
    if json:
        print_json(
            [
                {"method": each.label, "summary": each.summary, "needs": each.needs, "parameters": each.parameters}
                for each in methods
            ]
        )
        return
    from textwrap import fill

    from cafabench.report.tables import cell_text

    for method in methods:
        settings = " ".join(f"{name}={value}" for name, value in method.parameters.items()) or "none"
        print(f"{cell_text(method.label)}: {cell_text(method.summary)}\n    needs       {method.needs}")
        print(fill(f"    parameters  {settings}", 100, subsequent_indent=" " * 16, break_on_hyphens=False))
