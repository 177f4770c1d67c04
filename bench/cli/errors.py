"""`bench errors`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_table

if TYPE_CHECKING:
    import pandas as pd

    from cafabench.workflows.errors import ErrorReport

app = Typer()

HEADINGS = {
    "f": "F",
    "other_f": "Other's F",
    "other_wrong": "Other's wrong",
    "other_missed": "Other's missed",
    "n": "n",
}


@app.command()
def errors(
    method: Annotated[str, Argument(help="One method, plug-in file or prediction file.")],
    other: Annotated[str | None, Argument(help="A second one, to hold the first against.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Write the full tables there, as TSV.")
    ] = None,
    top: Annotated[int, Option(min=1, help="Rows in each table of the summary.")] = 5,
    split: options.Split = "human",
    subset: Annotated[str | None, Option(help="Such as no-knowledge.  [default: all]")] = None,
    protocol: options.Protocol = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Show the proteins and terms that a method gets most wrong."""
    from cafabench.workflows.errors import errors

    report = errors(method, other, split=split, subset=subset, output=output, protocol=protocol, seed=seed, jobs=jobs)
    if json:
        tables = report.tables().items()
        print_json({name: table.astype(object).where(table.notna(), None).to_dict("records") for name, table in tables})
        return
    _print_summary(report, top)
    print("Each aspect is judged at the threshold of its Fmax. Frequency is a term's share of the training proteins.")
    print(f"The full tables are in {output}." if output else "For the full tables, give --output DIR.")


def _print_summary(report: ErrorReport, top: int) -> None:
    worst = report.proteins.head(top)
    columns = ["aspect", "protein", "f", "wrong", "missed", "nearest", "identity"]
    examples = {f"such_as_{verdict}": _examples(report, worst, verdict) for verdict in ("wrong", "missed")}
    _print(f"The worst proteins of {report.method}", worst[columns].assign(**examples))
    counts = ["aspect", "term", "name", "wrong", "missed"]
    _print(f"The worst terms of {report.method}", report.terms.head(top)[[*counts, "frequency"]])
    _print("Mean F by identity to the nearest training protein", report.identity)
    if report.other:
        terms = report.terms[[*counts, "other_wrong", "other_missed", "gain"]]
        wins = terms[terms["gain"] > 0].nlargest(top, "gain")
        losses = terms[terms["gain"] < 0].nsmallest(top, "gain")
        _print(f"Terms where {report.method} beats {report.other}", wins.drop(columns="gain"))
        _print(f"Terms where {report.method} loses to {report.other}", losses.drop(columns="gain"))


def _examples(report: ErrorReport, proteins: pd.DataFrame, verdict: str) -> list[str]:
    """For each protein, the name of the first of its specific terms with that verdict."""
    names = dict(zip(report.terms["term"], report.terms["name"], strict=True))
    firsts = (terms.partition(" ")[0] for terms in proteins[f"{verdict}_terms"])
    return [names.get(term) or term or "-" for term in firsts]


def _print(title: str, table: pd.DataFrame) -> None:
    if len(table):
        headings = [HEADINGS.get(name, name.replace("_", " ").capitalize()) for name in table.columns]
        print_table(headings, table.to_numpy(object).tolist(), title)
