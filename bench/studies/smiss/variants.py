"""Variants of SMISS side by side: the paper's Figs. 2 and 3, and our tests of ties and of each score's part."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.task import Task
from cafabench.predictors.baselines import blast, gotcha, prior
from cafabench.predictors.smiss import methods, mis, net, seq
from cafabench.predictors.smiss.combination import Part, Scaling, combine, rows_of
from cafabench.predictors.transfer import Search, from_rows
from cafabench.report.figures import figure, plot_curve
from cafabench.studies.report import Record, Table
from cafabench.studies.smiss.scoring import Judge, Verdict

Panels = Mapping[str, Mapping[str, Verdict]]
"""The title of each panel of a figure, and the methods that it shows."""


@dataclass(frozen=True)
class Strengths:
    """The three scores at the paper's settings, computed once for all the ways of combining them."""

    mis: csr_array
    net: csr_array
    seq: csr_array

    @classmethod
    def of(cls, task: Task, search: Search) -> "Strengths":
        return cls(
            mis.mis_strength(task, search, methods.SUPPORT, methods.CONFIDENCE, methods.LONGEST_RULE),
            net.net_strength(task, search, "paper"),
            from_rows(seq.seq_strengths(task, methods.FRAGMENT), len(task.terms)),
        )

    def combined(
        self,
        mis: float = methods.MIS_WEIGHT,
        net: float = methods.NET_WEIGHT,
        seq: float = methods.SEQ_WEIGHT,
        scaling: Scaling = "one",
        tie_breakers: csr_array | None = None,
    ) -> csr_array:
        """What the method `smiss` gives with `top=None`: the paper cuts no target's terms short."""
        weighted = (seq, self.seq), (net, self.net), (mis, self.mis)
        parts = [Part(weight, rows_of(strengths)) for weight, strengths in weighted if weight]
        return combine(parts, self.mis.shape[1], scaling, None, tie_breakers)


def baselines(task: Task, search: Search) -> dict[str, csr_array]:
    """The paper's three baselines."""
    return {"GOtcha": gotcha(task, search), "prior": prior(task, top=836, floor=0), "BLAST": blast(task, search)}


@dataclass(frozen=True)
class Variants:
    task: Task
    search: Search
    strengths: Strengths
    judge: Judge
    folder: Path

    @classmethod
    def of(cls, task: Task, search: Search, judge: Judge, folder: Path) -> "Variants":
        return cls(task, search, Strengths.of(task, search), judge, folder)

    def _judged(self, scores: csr_array) -> Verdict:
        return self.judge(self.task, scores)

    def _mis(self, scaling: Scaling = "one", tie_breakers: csr_array | None = None) -> Verdict:
        return self._judged(self.strengths.combined(mis=1, net=0, seq=0, scaling=scaling, tie_breakers=tie_breakers))

    @cached_property
    def smiss(self) -> Verdict:
        return self._judged(self.strengths.combined())

    @cached_property
    def mis(self) -> Verdict:
        return self._mis()

    @cached_property
    def seq(self) -> Verdict:
        return self._judged(self.strengths.combined(mis=0, net=0, seq=1))

    def fig2(self) -> Table:
        unscaled_seq = self._judged(self.strengths.combined(mis=0, net=0, seq=1, scaling="none"))
        panels = {
            "Scaling MIS": {
                "MIS": self.mis,
                "MIS from the maximum": self._mis("max"),
                "MIS unscaled": self._mis("none"),
            },
            "MIS and SEQ": {"MIS": self.mis, "SEQ": self.seq, "SEQ unscaled": unscaled_seq},
            "MIS and SMISS": {"MIS": self.mis, "SMISS": self.smiss},
        }
        caption = (
            "Fmax is from counts summed over proteins, as in the paper. Macro Fmax averages proteins, as CAFA does."
        )
        return self._table("fig2", "Fig. 2: scaling, and MIS against SEQ and SMISS", caption, panels)

    def fig3(self) -> Table:
        search: Search = "blastp" if self.search == "psiblast" else self.search
        others = {label: self._judged(scores) for label, scores in baselines(self.task, search).items()}
        caption = f"SMISS searches with {self.search}, and the baselines with {search}."
        panels = {"SMISS and the baselines": {"SMISS": self.smiss, **others}}
        return self._table("fig3", "Fig. 3: against the baselines", caption, panels)

    def ties(self) -> Table:
        noise = self.strengths.mis.copy()
        noise.data = np.random.RandomState(self.task.seed).random(noise.nnz)
        verdicts = {
            "MIS": self.mis,
            "MIS, ties at random": self._mis(tie_breakers=noise),
            "MIS, ties by strength": self._mis(tie_breakers=self.strengths.mis),
            "SMISS": self.smiss,
        }
        caption = (
            "All the terms of a hit with E = 0 share MIS's first rank, and SEQ sets them apart. "
            "Random numbers do that too, and add no information."
        )
        return self._table("ties", "Is SMISS's lead over MIS just the breaking of ties?", caption, {"Ties": verdicts})

    def contributions(self) -> Table:
        def with_network(choice: net.Choice) -> Verdict:
            strengths = replace(self.strengths, net=net.net_strength(self.task, self.search, choice))
            return self._judged(strengths.combined())

        without_rules = replace(self.strengths, mis=mis.from_hits(self.task, self.task.hits(self.search)))
        panels = {
            "Each score alone": {
                "MIS": self.mis,
                "NET": self._judged(self.strengths.combined(mis=0, net=1, seq=0)),
                "SEQ": self.seq,
            },
            "Each left out": {
                "SMISS": self.smiss,
                "without MIS": self._judged(self.strengths.combined(mis=0)),
                "without NET": self._judged(self.strengths.combined(net=0)),
                "without SEQ": self._judged(self.strengths.combined(seq=0)),
            },
            "Rules and networks": {
                "without rules": self._judged(without_rules.combined()),
                "interactions only": with_network("interactions"),
                "Hi-C only": with_network("hic"),
            },
        }
        caption = "SMISS with one score, with one left out, without its rules, or with one kind of network."
        return self._table("contributions", "What each score adds", caption, panels)

    def _table(self, name: str, title: str, caption: str, panels: Panels) -> Table:
        """Draw the panels, and list each of their methods once."""
        verdicts = {label: verdict for panel in panels.values() for label, verdict in panel.items()}
        height = 2.5 if len(panels) > 1 else 3.5
        with figure(self.folder / name, list(panels), "Recall", "Precision", height=height, sharey=True) as axes:
            for axis, panel in zip(axes, panels.values(), strict=True):
                for label, verdict in panel.items():
                    mark = verdict.recall[verdict.best], verdict.precision[verdict.best]
                    plot_curve(axis, list(verdicts).index(label), label, verdict.recall, verdict.precision, mark)
                axis.set(xlim=(0, 1), ylim=(0, 1))
        records = [_record(label, verdict) for label, verdict in verdicts.items()]
        return Table(name, title, caption, records, has_figure=True)


def _record(label: str, verdict: Verdict) -> Record:
    precision = np.nan_to_num(verdict.precision)
    return {
        "method": label,
        "Fmax": verdict.fmax,
        "95% interval": "{:.3f}-{:.3f}".format(*verdict.estimate.interval((0, 1))),
        "macro Fmax": verdict.macro_fmax,
        "best precision x recall": (precision * verdict.recall).max(),
        "highest precision": precision.max(),
        "highest recall": verdict.recall.max(),
    }
