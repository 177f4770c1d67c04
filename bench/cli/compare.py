"""`bench compare`."""

from typing import Annotated

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_table

app = Typer()


@app.command()
def compare(
    methods: Annotated[list[str], Argument(help=options.METHODS_HELP)],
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
    from cafabench.report import LABELS
    from cafabench.workflows import compare as comparing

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
