"""`bench blend`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_boards, print_json
from cafabench.runtime.errors import InputError, log

app = Typer()


@app.command()
def blend(
    methods: Annotated[list[str], Argument(help=options.METHODS_HELP)],
    weights: Annotated[str | None, Option(metavar="2,1", help="One for each method.  [default: equal]")] = None,
    fit: Annotated[bool, Option("--fit", help="Choose the weights on the split's validation part.")] = False,
    validation: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="With --fit, once for each prediction file: its counterpart on that part."),
    ] = None,
    split: Annotated[
        str | None, Option(metavar="NAME_OR_PATH", help="The split to run and score on.  [default: human]")
    ] = None,
    ontology: Annotated[
        Path | None, Option(metavar="OBO", help="Blend files that belong to no split, such as submissions.")
    ] = None,
    name: Annotated[str | None, Option(help="The blend's label.  [default: its weights and methods]")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the blended predictions there.")
    ] = None,
    format: Annotated[str, Option(help="That file's format: table, kaggle or cafa.")] = "table",
    author: Annotated[str | None, Option(help="Your team, for --format cafa.")] = None,
    out: options.Out = Path("leaderboard"),
    protocol: options.Protocol = None,
    seed: options.Seed = 0,
    resamples: options.Resamples = 1000,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Combine methods or files, as a leaderboard row or a file."""
    from cafabench.workflows.blend import blend

    if ontology and not output:
        raise InputError("Without a split there is nothing to score. Name a file for the blend with --output.")
    result = blend(
        *methods,
        weights=None if weights is None else _numbers(weights),
        fit=fit,
        validation=validation or (),
        split=split,
        ontology=ontology,
        name=name,
        output=output,
        format=format,
        author=author,
        out=out,
        protocol=protocol,
        seed=seed,
        resamples=resamples,
        jobs=jobs,
    )
    if json:
        rows = result.board.own_rows if result.board else [{"method": result.label}]
        print_json([row | {"weights": result.weights} for row in rows])
    elif result.board:
        print_boards([result.board])
    if output:
        log.info("The predictions of %s are in %s", result.label, output)


def _numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise InputError(f"Cannot read the weights {text}. Write numbers with commas between, as in 2,1.") from None
