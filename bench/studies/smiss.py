"""The experiments of Cao and Cheng (2016)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.catalog import load_split
from cafabench.metrics.bootstrap import interval
from cafabench.metrics.protocols import PROTOCOLS
from cafabench.predictors.smiss.methods import LONGEST_RULE
from cafabench.predictors.smiss.rules import confident_rules, left_sides
from cafabench.report.figures import figure, plot_curve, style
from cafabench.runner.dispatch import Resources
from cafabench.runner.specs import resolve_methods
from cafabench.runtime.errors import MethodFailed
from cafabench.studies import Records, Report
from cafabench.workflows.evaluation import Result, evaluate_methods

SUPPORTS = (0.02, 0.05, 0.1, 0.2, 0.5)
CONFIDENCES = (60, 70, 80, 90)
FOLDS = 5


def rule_quality(transactions: csr_array, support: float, confidences: Sequence[float], seed: int) -> Records:
    """Mine rules on four fifths of the proteins. For the rest, infer each term from the protein's other terms."""
    fold_of = np.random.RandomState(seed).permutation(transactions.shape[0]) % FOLDS
    measures = np.zeros((FOLDS, len(confidences), 3))
    for fold in range(FOLDS):
        sides, held = (
            list(left_sides(transactions[fold_of != fold], support, LONGEST_RULE)),
            transactions[fold_of == fold],
        )
        for at, confidence in enumerate(confidences):
            rules = confident_rules(sides, confidence, transactions.shape[1])
            inferred = rules.infer(held)
            right = inferred.multiply(held).sum()
            measures[fold, at] = len(rules.right), right / max(inferred.nnz, 1), right / max(held.nnz, 1)
    return [
        {"support %": f"{support:g}", "confidence %": confidence, "rules": round(count)}
        | {"precision": precision, "recall": recall, "product": precision * recall}
        for confidence, (count, precision, recall) in zip(confidences, measures.mean(axis=0).tolist(), strict=True)
    ]


def _variants(search: str) -> dict[str, dict[str, dict[str, str]]]:
    """For each table, its panels, and each panel's methods. As in the paper, no method's terms are cut short."""

    def smiss(settings: str = "") -> str:
        return f"smiss[search={search},top=none,{settings}]".replace(",]", "]")

    mis, net, seq = "mis=1,net=0,seq=0", "mis=0,net=1,seq=0", "mis=0,net=0,seq=1"
    return {
        "fig2": {
            "Scaling MIS": {
                "MIS": smiss(mis),
                "MIS from the maximum": smiss(f"{mis},scaling=max"),
                "MIS unscaled": smiss(f"{mis},scaling=none"),
            },
            "MIS and SEQ": {"MIS": smiss(mis), "SEQ": smiss(seq), "SEQ unscaled": smiss(f"{seq},scaling=none")},
            "MIS and SMISS": {"MIS": smiss(mis), "SMISS": smiss()},
        },
        "fig3": {
            "SMISS and the baselines": {
                "SMISS": smiss(),
                "prior": "prior[top=836,floor=0]",
                "BLAST": "blast",
                "GOtcha": "gotcha",
            }
        },
        "contributions": {
            "Each score alone": {"MIS": smiss(mis), "NET": smiss(net), "SEQ": smiss(seq)},
            "Each left out": {
                "SMISS": smiss(),
                "without MIS": smiss("mis=0"),
                "without NET": smiss("net=0"),
                "without SEQ": smiss("seq=0"),
            },
            "Rules and networks": {
                "without rules": smiss("longest=0"),
                "interactions only": smiss("network=interactions"),
                "Hi-C only": smiss("network=hic"),
            },
        },
    }


def study(split: Any, out: Path, search: str, seed: int, resources: Resources) -> Report:
    frozen, variants = load_split(split), _variants(search)
    specs = dict.fromkeys(spec for panels in variants.values() for panel in panels.values() for spec in panel.values())
    outcome = evaluate_methods(resolve_methods(specs), frozen, PROTOCOLS["smiss"], seed, resources, 2000, ["fmax"])
    if outcome.failed:
        raise MethodFailed(outcome.failed)
    results = {result.method.label: result for result in outcome.results}
    report = Report(out / frozen.name / "study-smiss", f"The SMISS experiments on {frozen.name}")

    task = frozen.task()
    transactions = task.labels[task.training_rows]
    # Where one protein is support enough, every set of its terms is a rule, and the work explodes.
    supports = [support for support in SUPPORTS if support / 100 * transactions.shape[0] * (FOLDS - 1) / FOLDS > 1]
    table = [
        row for support in supports or SUPPORTS[-1:] for row in rule_quality(transactions, support, CONFIDENCES, seed)
    ]
    table.sort(key=lambda row: row["confidence %"])
    report.add("table1", "Table 1: association rules, five-fold", table)
    with figure(
        report.folder / "table1",
        ["Rules, from the highest support (left) to the lowest"],
        "Recall",
        "Precision",
        height=3,
    ) as (panel,):
        for at, confidence in enumerate(CONFIDENCES):
            rows = [row for row in table if row["confidence %"] == confidence and row["rules"]]
            panel.plot(
                [row["recall"] for row in rows],
                [row["precision"] for row in rows],
                label=f"{confidence}% confidence",
                **style(at),
            )

    titles = {
        "fig2": "Fig. 2: scaling, and MIS against SEQ and SMISS",
        "fig3": "Fig. 3: against the baselines",
        "contributions": "What each score adds",
    }
    for name, panels in variants.items():
        methods = {label: results[spec] for panel in panels.values() for label, spec in panel.items()}
        report.add(name, f"{titles[name]} (protocol smiss)", _scores(methods))
        with figure(
            report.folder / name,
            list(panels),
            "Recall",
            "Precision",
            height=2.5 if len(panels) > 1 else 3.5,
            sharey=True,
        ) as axes:
            for axis, panel in zip(axes, panels.values(), strict=True):
                for label in panel:
                    (curve,), (row,) = methods[label].curves.values(), methods[label].scores
                    plot_curve(
                        axis,
                        list(methods).index(label),
                        label,
                        curve["recall"],
                        curve["precision"],
                        (row["recall"], row["precision"]),
                    )
                axis.set(xlim=(0, 1), ylim=(0, 1))
    return report.write()


def _scores(methods: dict[str, Result]) -> Records:
    records = []
    for label, result in methods.items():
        (row,), (samples,), (curve,) = result.scores, result.samples.values(), result.curves.values()
        records.append(
            {
                "method": label,
                "Fmax": row["fmax"],
                "95% interval": "{:.3f}-{:.3f}".format(*interval(samples["fmax"])),
                "best precision x recall": row["best_product"],
                "highest recall": float(np.nan_to_num(curve["recall"]).max()),
            }
        )
    return records
