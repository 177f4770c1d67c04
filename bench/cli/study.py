"""`bench study`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_records
from cafabench.runtime.errors import log

app = Typer(help="Repeat the papers' own experiments.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def smiss(
    split: options.Split = "human",
    search: Annotated[str, Option(help="The homology search for MIS and NET.")] = "psiblast",
    out: options.Out = Path("leaderboard"),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Cao and Cheng's Table 1, Fig. 2 and Fig. 3, and what each score adds."""
    from cafabench.runner.dispatch import Resources
    from cafabench.studies.smiss import study

    _show(study(split, out, search, seed, Resources(jobs, scheduler)), json)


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
    """Xiong et al.'s Figs. 2 to 5, and their tests of the network and of later annotations."""
    from cafabench.studies.gmup import study

    _show(study(split, out, full, process, seed, jobs), json)


@app.command()
def database(
    file: Annotated[Path, Argument(help="A new SQLite file.")], split: options.Split = "yeast", seed: options.Seed = 0
) -> None:
    """Write GMUP's evidence pairs, annotations and predictions as an SQLite database."""
    from cafabench.datasets.catalog import load_split
    from cafabench.studies.database import write_database

    write_database(load_split(split).task(seed=seed), file)
    print(f"Wrote {file}")


def _show(report: Any, json: bool) -> None:
    if json:
        print_json({name: records for name, (_, records) in report.tables.items()})
    else:
        for title, records in report.tables.values():
            print_records(records, title)
    log.info("Tables and figures are in %s", report.folder)
