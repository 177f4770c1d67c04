"""`bench check`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_table

app = Typer()


@app.command()
def check(
    methods: Annotated[
        list[str] | None, Argument(help=f"{options.METHODS_HELP}  [default: all in expected.json]")
    ] = None,
    update: Annotated[bool, Option("--update", help="Write the scores to expected.json.")] = False,
    allow_better: Annotated[bool, Option("--allow-better", help="Pass if scores have only improved.")] = False,
    tolerance: Annotated[float, Option(metavar="T", help="How far a score may move unnoticed.")] = 1e-6,
    summary: Annotated[Path | None, Option(metavar="FILE", help="Also write the report there, as Markdown.")] = None,
    split: options.Split = "human",
    out: options.Out = Path("leaderboard"),
    protocol: options.Protocol = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    json: options.Json = False,
) -> None:
    """Run afresh and compare with expected.json.

    Exits with 0 if the scores are the same, 1 if any moved, and 2 on bad input.
    """
    from cafabench.workflows.changes import HEADINGS
    from cafabench.workflows.check import ScoresChanged, check

    try:
        report = check(
            *methods or [],
            split=split,
            out=out,
            update=update,
            allow_better=allow_better,
            tolerance=tolerance,
            summary=summary,
            protocol=protocol,
            seed=seed,
            jobs=jobs,
            timeout=timeout,
        )
    except ScoresChanged as error:
        report = error.report
    if json:
        print_json([asdict(change) for change in report.changes])
    else:
        for title, rows in report.tables():
            print_table(HEADINGS, rows, title)
        print(report.conclusion)
    raise Exit(0 if report.passed else 1)
