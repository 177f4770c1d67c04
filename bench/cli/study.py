"""`bench study`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_records
from cafabench.runtime.errors import log
from cafabench.runtime.threads import cores, thread_limits

if TYPE_CHECKING:
    from cafabench.studies.report import Report

app = Typer(help="Repeat the papers' own experiments.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def smiss(
    split: options.Split = "human",
    search: Annotated[
        str | None, Option(help="The homology search for MIS and NET.  [default: the split's, else psiblast]")
    ] = None,
    codes_search: Annotated[
        str, Option(help="The search for the trial with electronic annotations, which frozen hits do not cover.")
    ] = "diamond",
    out: options.Out = Path("leaderboard"),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Cao and Cheng's Table 1 and Figs. 2 and 3, and our tests of evidence codes, ties and each score's part."""
    os.environ.update(thread_limits(cores(jobs)))
    from cafabench.datasets.catalog import load_split
    from cafabench.studies.smiss.study import study

    _show(study(load_split(split), out, search, codes_search, seed), json)


@app.command()
def gmup(
    split: options.Split = "yeast-cv",
    full: Annotated[
        bool, Option("--full", help="The paper's setting: twenty folds, and every hidden size and balance.")
    ] = False,
    process: Annotated[str, Option(help="The term whose network is drawn.")] = "GO:0006396",
    out: options.Out = Path("leaderboard"),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Xiong et al.'s Figs. 2 to 5 and their other tests, and ours of the estimated precision."""
    os.environ.update(thread_limits(cores(jobs)))
    from cafabench.studies.gmup.study import study

    _show(study(split, out, full, process, seed), json)


@app.command()
def database(
    file: Annotated[Path, Argument(help="A new SQLite file.")], split: options.Split = "yeast", seed: options.Seed = 0
) -> None:
    """Write GMUP's evidence pairs, annotations and predictions as an SQLite database."""
    from cafabench.datasets.catalog import load_split
    from cafabench.studies.gmup.database import write_database

    write_database(load_split(split).task(seed=seed), file)
    print(f"Wrote {file}")


def _show(report: "Report", json: bool) -> None:
    if json:
        print_json({table.name: table.rounded for table in report.tables})
    else:
        for table in report.tables:
            print_records(table.rounded, table.title, [table.caption, ""])
    log.info("Tables and figures are in %s", report.folder)
