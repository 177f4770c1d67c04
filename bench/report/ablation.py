"""An ablation as one table: what each variant gains or loses against the full method."""

from collections.abc import Sequence

from cafabench.leaderboard.records import MEAN, Row
from cafabench.metrics.table import METRICS
from cafabench.report.glossary import subset_text
from cafabench.report.tables import Table, difference_text, interval_text, score_text

SIGNIFICANT = "*"


def ablation_table(rows: Sequence[Row]) -> Table:
    """From the rows of `compare(..., ablation=True)`."""
    full = {row["aspect"]: score_text(row["against_score"]) for row in rows}
    variants: dict[str, dict[str, str]] = {}
    for row in rows:
        text = f"{difference_text(row['difference'])} ({interval_text(row['low'], row['high'])})"
        is_clear = row["verdict"] != "no clear gap"
        variants.setdefault(row["method"], {})[row["aspect"]] = f"{text} {SIGNIFICANT}" if is_clear else text
    metric = METRICS[rows[0]["metric"]]
    direction = "higher" if metric.higher_is_better else "lower"
    note = (
        f"The first row is the full method's {metric.label}, of which {direction} is better. "
        "The others are paired differences from it, with 95% intervals. "
        f"{SIGNIFICANT} marks p < 0.05 after Holm's correction over all {len(rows)} differences."
    )
    return Table(
        f"Ablation: {setting_text(rows[0])}",
        ["Method", *("Mean" if aspect == MEAN else aspect for aspect in full)],
        [
            [rows[0]["against"], *full.values()],
            *([label, *(cells.get(aspect, "-") for aspect in full)] for label, cells in variants.items()),
        ],
        notes=[note],
    )


def setting_text(row: Row) -> str:
    """What a row of `compare` has compared."""
    parts = [f"{METRICS[row['metric']].label} on {row['split']}", f"protocol {row['protocol']}"]
    return ", ".join(filter(None, [*parts, subset_text(row["subset"]), row["stratum"]]))
