"""`bench run`, `compare`, `check` and `list`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from cafabench.cli import options
from cafabench.cli.printing import print_board, print_json, print_records, print_table
from cafabench.datasets.errors import log

_HELP = "Names such as 'smiss[scaling=one,none]', plug-in files, or prediction files."
Methods = Annotated[list[str] | None, Argument(help=_HELP, show_default=False)]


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
    from cafabench.running import leaderboard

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


def compare(
    methods: Annotated[list[str], Argument(help=_HELP)],
    split: options.Split = "human",
    metric: Annotated[
        str | None, Option(help="fmax, wfmax, smin, fmax_micro or wfmax_micro.  [default: the protocol's]")
    ] = None,
    subset: Annotated[str | None, Option(help="Such as no-knowledge.  [default: all]")] = None,
    protocol: options.Protocol = "cafa",
    resamples: options.Resamples = 10_000,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Test the first method against each of the others."""
    from cafabench import comparing
    from cafabench.report import LABELS

    settings = {"split": split, "metric": metric, "subset": subset, "protocol": protocol, "resamples": resamples}
    rows = comparing.compare(methods, seed=seed, jobs=jobs, **settings).to_dict("records")  # type: ignore[arg-type]
    if json:
        print_json(rows)
        return
    cells = (
        [
            *(row[name] for name in ("against", "aspect", "difference")),
            f"{row['low']:+.3f} to {row['high']:+.3f}",
            row["p"],
            row["p_corrected"],
            "no clear gap"
            if row["p_corrected"] >= 0.05
            else "better"
            if (row["difference"] > 0) != (row["metric"] == "smin")
            else "worse",
        ]
        for row in rows
    )
    title = "{method}: {} on {split}, protocol {protocol}, {subset} targets".format(
        LABELS[rows[0]["metric"]], **rows[0]
    )
    note = f"{resamples:,} paired resamples of the proteins. Holm's correction covers all {len(rows)} rows."
    print_table(["Against", "Aspect", "Difference", "95% interval", "p", "Holm p", "Verdict"], cells, title, [note])


def check(
    methods: Annotated[list[str] | None, Argument(help=f"{_HELP}  [default: all in expected.json]")] = None,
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
    from cafabench import checking, expectations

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


def list_methods(
    plugins: Annotated[list[str] | None, Argument(help="Plug-in files to list as well.", show_default=False)] = None,
    json: options.Json = False,
) -> None:
    """Show the methods, their parameters and what they need."""
    from cafabench.runner.entrants import entrants

    rows = [
        {"method": one.label, "summary": one.method.summary, "needs": one.needs, "parameters": one.parameters}
        for one in entrants(plugins or [], everything=True)
        if one.method
    ]
    if json:
        print_json(rows)
        return
    from textwrap import fill

    from cafabench.report.tables import shown

    for row in rows:
        settings = " ".join(f"{name}={value}" for name, value in row["parameters"].items())  # type: ignore[attr-defined]
        print(f"{shown(row['method'])}: {shown(row['summary'])}\n    needs       {row['needs']}")
        print(
            fill(
                settings or "none",
                100,
                initial_indent="    parameters  ",
                subsequent_indent=" " * 16,
                break_on_hyphens=False,
            )
        )
