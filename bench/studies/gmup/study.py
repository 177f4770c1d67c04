"""The GMUP study, from first experiment to last."""

import tempfile
from pathlib import Path

from cafabench.datasets.building.freezing import freeze
from cafabench.datasets.catalog import load_split
from cafabench.datasets.recipes import yeast_cv
from cafabench.runtime.errors import InputError
from cafabench.studies.gmup.discovery import Discovery
from cafabench.studies.gmup.validation import Validation, modes
from cafabench.studies.report import Report

QUICK_FOLDS = 2


def study(name: str, out: Path, full: bool, process: str, seed: int) -> Report:
    """Run every experiment on the split called `name`, and write the report."""
    split = load_split(name)
    # The paper trained and tested on every evidence code, and checked its predictions against a later release.
    as_in_paper = name == "yeast-cv"
    dated = load_split("yeast") if as_in_paper else split
    process_term = int(dated.ontology.vocabulary().find([process])[0])
    if process_term < 0:
        raise InputError(f"{process} is not in the ontology of {split.name}. Choose another --process.")
    folds = split.folds if full else split.folds[:QUICK_FOLDS]
    title = f"The GMUP experiments on {split.name}" + (f", over {len(folds)} folds" if len(folds) > 1 else "")
    report = Report(out / split.name / "study-gmup", title)

    validation = Validation(split, folds, seed, report.folder)
    by_codes = {"as in the split": validation.az_by_fold()}
    if as_in_paper:
        with tempfile.TemporaryDirectory() as scratch:
            all_codes = freeze(Path(scratch, "all-codes"), yeast_cv.prepare(codes=None))
            by_codes["all"] = Validation(all_codes, folds, seed, report.folder).az_by_fold()
    report.from_paper.extend([modes(by_codes), validation.categories()])
    own_sensitivity, shared_sensitivity = validation.sources()
    report.from_paper.extend([own_sensitivity, validation.settings(full)])
    report.our_own.extend([shared_sensitivity, validation.calibration()])

    discovery = Discovery.of(dated, seed, report.folder)
    report.from_paper.extend([discovery.fig4(), discovery.fig4_by_category(), discovery.fig5(process_term)])
    report.from_paper.extend([discovery.later(), discovery.later_by_category()])
    report.write()
    return report
