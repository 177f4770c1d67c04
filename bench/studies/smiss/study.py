"""The SMISS study, from first experiment to last."""

from pathlib import Path
from typing import cast

from cafabench.datasets.search.programs import program_named
from cafabench.datasets.split import Split
from cafabench.predictors.transfer import Search
from cafabench.studies.report import Report
from cafabench.studies.smiss import rules
from cafabench.studies.smiss.evidence_codes import evidence_codes
from cafabench.studies.smiss.scoring import Judge, no_knowledge_task
from cafabench.studies.smiss.variants import Variants


def study(split: Split, out: Path, search: str | None, codes_search: str, seed: int) -> Report:
    """Run every experiment on the no-knowledge targets of the split's first fold, and write the report."""
    for_homologues = _checked(search or split.default_search or "psiblast")
    for_all_codes = _checked(codes_search)
    task = no_knowledge_task(split, seed)
    judge = Judge.of(split, split.table("truth"))
    title = f"The SMISS experiments on {split.name}, with {judge.size:,} no-knowledge targets"
    report = Report(out / split.name / "study-smiss", title)

    variants = Variants.of(task, for_homologues, judge, report.folder)
    report.from_paper.append(rules.table1(task, report.folder))
    report.from_paper.extend([variants.fig2(), variants.fig3()])
    report.our_own.extend([variants.ties(), variants.contributions()])
    del variants  # its matrices are large
    report.our_own.insert(0, evidence_codes(split, task, for_all_codes))
    report.write()
    return report


def _checked(search: str) -> Search:
    return cast(Search, program_named(search).name)
