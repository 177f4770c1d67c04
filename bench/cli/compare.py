"""`bench compare`."""

from typing import Annotated

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_layout, print_table
from cafabench.cli.run import Seeds
from cafabench.metrics.table import METRICS
from cafabench.runtime.errors import InputError, log

app = Typer()


@app.command()
def compare(
    methods: Annotated[list[str], Argument(help=options.METHODS_HELP)],
    split: options.Split = "human",
    metric: Annotated[str | None, Option(help=f"{', '.join(METRICS)}.  [default: the protocol's]")] = None,
    subset: Annotated[str | None, Option(help="Such as no-knowledge.  [default: the one that ranks methods]")] = None,
    stratum: Annotated[str | None, Option(help="Such as 'under 30%', 'Homo sapiens' or 'each family once'.")] = None,
    ablation: Annotated[bool, Option("--ablation", help="Show each method's difference from the first.")] = False,
    latex: Annotated[bool, Option("--latex", help="Print that ablation's table as LaTeX.")] = False,
    protocol: Annotated[str | None, Option(help="The rules of scoring.  [default: the split's]")] = None,
    resamples: options.Resamples = 10_000,
    seed: Seeds = None,
    resume: Annotated[bool, Option("--resume", help="Reuse what your own code finished in an earlier run.")] = False,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Test the first method against each of the others."""
    from cafabench.report.ablation import ablation_table, setting_text
    from cafabench.report.tables import cell_text, difference_text, interval_text
    from cafabench.runtime.seeding import checked_seeds
    from cafabench.workflows import compare as comparing

    if latex and json:
        raise InputError("Give --latex or --json, not both.")
    differences = comparing.compare(
        methods,
        split=split,
        metric=metric,
        subset=subset,
        stratum=stratum,
        ablation=ablation or latex,
        protocol=protocol,
        seed=checked_seeds(seed or 0),
        resamples=resamples,
        resume=resume,
        jobs=jobs,
    )
    rows = differences.to_dict("records")
    if json:
        print_json(rows)
    elif latex:
        print(comparing.latex_ablation(differences), end="")
    elif ablation:
        print_layout(ablation_table(rows))
    else:
        cells = (
            [
                *(row["against"], row["aspect"], difference_text(row["difference"])),
                *(interval_text(row["low"], row["high"]), row["p"], row["p_corrected"], row["verdict"]),
            ]
            for row in rows
        )
        headings = ["Against", "Aspect", "Difference", "95% interval", "p", "Holm p", "Verdict"]
        note = f"The methods met the same resamples. Holm's correction covers all {len(rows)} rows."
        print_table(headings, cells, f"{rows[0]['method']}: {setting_text(rows[0])}", [note])
    for note in differences.attrs["notes"]:
        log.info("%s", cell_text(note))
