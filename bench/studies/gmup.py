"""The experiments of Xiong et al. (2006), in order. `validation` and `discovery` hold the experiments themselves."""

import tempfile
from pathlib import Path
from typing import Any

from cafabench.datasets.catalog import load_split
from cafabench.datasets.recipes import yeast
from cafabench.runtime.errors import InputError
from cafabench.studies import Report, discovery
from cafabench.studies.validation import Validation

QUICK_FOLDS = 2


def study(split: Any, out: Path, full: bool, process: str, seed: int, jobs: int | None) -> Report:
    frozen = load_split(split)
    if (term := int(frozen.ontology.vocabulary().find([process])[0])) < 0:
        raise InputError(f"{process} is not in the ontology of {frozen.name}. Choose another --process.")
    folds = frozen.folds if full else frozen.folds[:QUICK_FOLDS]
    report = Report(out / frozen.name / "study-gmup", f"The GMUP experiments on {frozen.name}, {len(folds)} fold(s)")

    validation = Validation(frozen, folds, seed, jobs)
    overall = validation.overall("as in the split")
    # The paper trained and tested on every evidence code, and checked its predictions against a later release.
    paper_design = split == "yeast-cv"
    if paper_design:
        with tempfile.TemporaryDirectory() as scratch:
            overall += Validation(yeast.build_cv(Path(scratch, "all-codes"), codes=None), folds, seed, jobs).overall(
                "all"
            )
    report.add("modes", "Az of each mode, by evidence codes", overall)
    validation.categories(report)
    validation.sources(report)
    validation.settings(report, full)
    validation.calibration(report)

    dated = load_split("yeast") if paper_design else frozen
    task = dated.task(seed=seed)
    predicted = discovery.for_unannotated(task)
    discovery.by_precision(report, task, predicted)
    discovery.around(report, task, predicted, task.ontology.index[frozen.ontology.terms[term]])
    discovery.against_later(report, dated, predicted)
    return report.write()
