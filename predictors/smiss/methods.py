"""The paper's three predictors. They share their scores, and their defaults are the paper's values."""

from scipy.sparse import csr_array

from cafabench.datasets.task import INTERACTIONS, Task
from cafabench.predictors.parameters import require
from cafabench.predictors.registry import Need, predictor
from cafabench.predictors.smiss.combination import Scaling, combine
from cafabench.predictors.smiss.explanation import explain
from cafabench.predictors.smiss.mis import mis_strength
from cafabench.predictors.smiss.net import Choice, net_strength
from cafabench.predictors.smiss.seq import LONGEST, seq_strength
from cafabench.predictors.transfer import Search

LONGEST_RULE = 6  # terms on the left side
TOP = 1500  # terms for each target, CAFA's limit for a submission
NETWORK = Need(
    "an interaction or Hi-C network", lambda task: {one.kind for one in task.networks} & {*INTERACTIONS, "hic"}
)


@predictor("mis", explain=explain)
def mis_only(
    task: Task,
    support: float = 0.05,
    confidence: float = 90,
    longest: int = LONGEST_RULE,
    scaling: Scaling = "one",
    top: int | None = TOP,
    search: Search = "psiblast",
) -> csr_array:
    """The terms of PSI-BLAST hits, extended by association rules."""
    return smiss(task, 1, 0, 0, support, confidence, longest, scaling=scaling, top=top, search=search)


@predictor("mis-net", needs=NETWORK, explain=explain)
def mis_net(
    task: Task,
    mis: float = 0.5,
    net: float = 0.22,
    support: float = 0.05,
    confidence: float = 90,
    longest: int = LONGEST_RULE,
    network: Choice = "paper",
    scaling: Scaling = "one",
    top: int | None = TOP,
    search: Search = "psiblast",
) -> csr_array:
    """MIS, and the terms around the best hit in a gene or protein network."""
    return smiss(task, mis, net, 0, support, confidence, longest, network, scaling=scaling, top=top, search=search)


@predictor("smiss", explain=explain)
def smiss(
    task: Task,
    mis: float = 0.5,
    net: float = 0.22,
    seq: float = 0.28,
    support: float = 0.05,
    confidence: float = 90,
    longest: int = LONGEST_RULE,
    network: Choice = "paper",
    length: int = 5,
    scaling: Scaling = "one",
    top: int | None = TOP,
    search: Search = "psiblast",
) -> csr_array:
    """MIS, NET, and the terms of proteins that share five-residue fragments."""
    require(
        all(0 <= weight <= 1 for weight in (mis, net, seq)) and mis + net + seq > 0,
        "Weights lie between 0 and 1, and not all are 0",
    )
    require(0 < support <= 100 and 0 < confidence <= 100, "Support and confidence are percentages above 0")
    require(1 <= length <= LONGEST, f"A fragment has 1 to {LONGEST} residues")
    require(longest >= 0 and (top is None or top > 0), "longest cannot be negative, and top must be positive")
    parts = []
    if seq:
        parts.append((seq, task.compute(seq_strength, length=length)))
    if net:
        parts.append((net, task.compute(net_strength, search=search, network=network)))
    if mis:
        rules = {"support": float(support), "confidence": float(confidence), "longest": longest}
        parts.append((mis, task.compute(mis_strength, search=search, **rules)))
    return combine(parts, scaling, top)
