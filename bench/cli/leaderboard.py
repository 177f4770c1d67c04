"""`bench leaderboard`: stored results, without running anything."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_boards, print_json
from cafabench.runtime.errors import InputError, log

app = Typer(help="Show or prune stored leaderboards. Nothing is run.", no_args_is_help=True)

Out = Annotated[Path, Option(metavar="DIR", help="The folder that `bench run` wrote to.")]
ProtocolName = Annotated[str | None, Option(help="The protocol's name.  [default: the split's]")]


@app.command()
def show(
    methods: Annotated[list[str] | None, Argument(help="Show only these rows.", show_default=False)] = None,
    split: Annotated[list[str] | None, Option(metavar="A,B", help="Several give one table.  [default: all]")] = None,
    out: Out = Path("leaderboard"),
    protocol: ProtocolName = None,
    latex: Annotated[bool, Option("--latex", help="Print the table for a paper.")] = False,
    subset: Annotated[str | None, Option(help="The subset for --latex, such as no-knowledge.")] = None,
    json: options.Json = False,
) -> None:
    """Print a leaderboard, or one table over several."""
    from cafabench.workflows.leaderboard import latex_table, open_boards

    if latex and json:
        raise InputError("Give --latex or --json, not both.")
    if subset and not latex:
        raise InputError("--subset chooses the table of --latex. Without that, every subset is shown.")
    if latex:
        print(latex_table(*methods or [], split=split, out=out, protocol=protocol, subset=subset), end="")
    elif json:
        print_json([row for board in open_boards(methods or [], split, out, protocol) for row in board.rows])
    else:
        print_boards(open_boards(methods or [], split, out, protocol))


@app.command()
def remove(
    methods: Annotated[list[str], Argument(help="The rows, as the leaderboard names them.")],
    split: options.Split = "human",
    out: Out = Path("leaderboard"),
    protocol: ProtocolName = None,
) -> None:
    """Remove rows from a leaderboard."""
    from cafabench.workflows.leaderboard import remove_from_leaderboard

    remaining = remove_from_leaderboard(*methods, split=split, out=out, protocol=protocol)
    log.info("Removed %s. Rows left: %d.", ", ".join(methods), len(remaining))


@app.command()
def write(out: Out = Path("leaderboard")) -> None:
    """Write all tables, figures and pages from the stored results, as after a checkout."""
    from cafabench.workflows.leaderboard import write_leaderboards

    for folder in write_leaderboards(out):
        log.info("Tables, figures and index.html are in %s", folder)
