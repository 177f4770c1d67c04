"""`bench check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_records

app = Typer()


@app.command()
def check(
    methods: Annotated[
        list[str] | None, Argument(help=f"{options.METHODS_HELP}  [default: all in expected.json]")
    ] = None,
    update: Annotated[bool, Option("--update", help="Write the scores to expected.json.")] = False,
    split: options.Split = "human",
    out: options.Out = Path("leaderboard"),
    protocol: options.Protocol = "cafa",
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    json: options.Json = False,
) -> None:
    """Run afresh and compare with expected.json.

    Exits with 0 if the scores are the same, 1 if any moved, and 2 on bad input.
    """
    from cafabench.workflows import check as checking
    from cafabench.workflows import expectations

    try:
        ran = checking.check(
            methods or [], split=split, out=out, update=update, protocol=protocol, seed=seed, jobs=jobs, timeout=timeout
        )
    except checking.ScoresChanged as error:
        changes = [vars(change) for change in error.changes]
        if json:
            print_json(changes)
        else:
            exact = [
                {name: f"{v:.7f}" if isinstance(v, float) else v for name, v in change.items()} for change in changes
            ]
            print_records(exact, "Scores that moved", ["If this is intended, run again with --update."])
        raise Exit(1) from None
    verdict = "Recorded the scores of" if update else f"No score moved by more than {expectations.TOLERANCE:g} for"
    print_json([]) if json else print(f"{verdict} {', '.join(ran)}.")
