"""SMISS in its own setting. The paper searched all of Swiss-Prot, whatever the evidence for an annotation."""

from collections.abc import Iterator

from cafabench.datasets.split import Split
from cafabench.datasets.task import Task
from cafabench.predictors.smiss.methods import smiss
from cafabench.predictors.transfer import Search
from cafabench.runtime.errors import Unavailable
from cafabench.studies.report import Record, Table
from cafabench.studies.smiss.scoring import Judge
from cafabench.studies.smiss.variants import baselines

_TITLE = "SMISS and the baselines, by the evidence codes of the training data and of the truth"


def evidence_codes(split: Split, task: Task, search: Search) -> Table:
    """`task` has the no-knowledge targets. Proteins without experimental annotations need a search of their own."""
    if not task.electronic.nnz:
        return Table("codes", _TITLE, f"Not run: {split.name} has no electronic annotations.", [])
    truths = {"experimental": split.table("truth"), "all codes": split.all_code_truth}
    judges = {name: Judge.of(split, truth) for name, truth in truths.items() if truth is not None}
    try:
        records = [record for name, trained in _trainings(task) for record in _compare(name, trained, search, judges)]
    except Unavailable as error:
        return Table("codes", _TITLE, f"Not run: {error}", [])
    caption = f"Fmax. Every method searches with {search}. The lead is SMISS's Fmax minus GOtcha's."
    return Table("codes", _TITLE, caption, sorted(records, key=lambda record: record["truth"] != "experimental"))


def _trainings(task: Task) -> Iterator[tuple[str, Task]]:
    with_own_entries = task.with_electronic(of_targets=True)
    yield "experimental", task
    # Made from the larger task, it keeps that one's search database, and so one search serves both.
    yield "all codes", with_own_entries.with_training(task.with_electronic().training_table)
    yield "all codes, and the target's own entry", with_own_entries


def _compare(training: str, task: Task, search: Search, judges: dict[str, Judge]) -> Iterator[Record]:
    predictions = baselines(task, search)  # first, since a missing search program should show at once
    predictions = {"SMISS": smiss(task, top=None, search=search), **predictions}
    for truth, judge in judges.items():
        verdicts = {label: judge(task, scores) for label, scores in predictions.items()}
        lead = verdicts["SMISS"].estimate - verdicts["GOtcha"].estimate
        yield {
            "truth": truth,
            "training": training,
            **{label: verdict.fmax for label, verdict in verdicts.items()},
            "lead": float(lead.value),
            "95% interval": "{:+.3f} to {:+.3f}".format(*lead.interval()),
            "SMISS, macro": verdicts["SMISS"].macro_fmax,
            "GOtcha, macro": verdicts["GOtcha"].macro_fmax,
        }
