"""The paper's three predictors. They share their scores, and their defaults are the paper's values."""

from typing import Literal

from scipy.sparse import csr_array

from cafabench.datasets.networks import INTERACTIONS
from cafabench.datasets.task import Task
from cafabench.predictors.parameters import require
from cafabench.predictors.registry import Need, predictor
from cafabench.predictors.smiss.combination import Part, Scaling, combine, rows_of
from cafabench.predictors.smiss.explanation import explain
from cafabench.predictors.smiss.mis import mis_strength
from cafabench.predictors.smiss.net import Choice, net_strength
from cafabench.predictors.smiss.seq import LONGEST, seq_strengths
from cafabench.predictors.transfer import Search

MIS_WEIGHT = 0.5
NET_WEIGHT = 0.22
SEQ_WEIGHT = 0.28
SUPPORT = 0.05  # percent
CONFIDENCE = 90  # percent
FRAGMENT = 5  # residues
LONGEST_RULE = 6  # terms on the left side; the bound is ours
TOP = 1500  # terms for each target, CAFA's limit for a submission
Ties = Literal["shared", "strength"]


def _has_network(task: Task) -> bool:
    return any(network.kind in (*INTERACTIONS, "hic") for network in task.networks)


@predictor("mis", explain=explain)
def mis_only(
    task: Task,
    support: float = SUPPORT,
    confidence: float = CONFIDENCE,
    longest: int = LONGEST_RULE,
    scaling: Scaling = "one",
    top: int | None = TOP,
    search: Search = "psiblast",
    ties: Ties = "shared",
) -> csr_array:
    """The terms of PSI-BLAST hits, extended by association rules.

    This is `smiss` with MIS alone. `task`, `support`, `confidence`, `longest`, `scaling`, `top`, `search` and `ties`
    are as described there.

    Examples:
        >>> task = cafabench.load_split("human").task()
        >>> one_target = task.with_targets(task.target_rows[:1])
        >>> mis_only(one_target, longest=0).shape[0]
        1
    """
    return smiss(
        task,
        mis=1,
        net=0,
        seq=0,
        support=support,
        confidence=confidence,
        longest=longest,
        scaling=scaling,
        top=top,
        search=search,
        ties=ties,
    )


@predictor("mis-net", needs=Need("an interaction or Hi-C network", _has_network), explain=explain)
def mis_net(
    task: Task,
    mis: float = MIS_WEIGHT,
    net: float = NET_WEIGHT,
    support: float = SUPPORT,
    confidence: float = CONFIDENCE,
    longest: int = LONGEST_RULE,
    network: Choice = "paper",
    scaling: Scaling = "one",
    top: int | None = TOP,
    search: Search = "psiblast",
    ties: Ties = "shared",
) -> csr_array:
    """MIS, and the terms around the best hit in a gene or protein network.

    This is `smiss` without SEQ. `task`, `mis`, `net`, `support`, `confidence`, `longest`, `network`, `scaling`, `top`,
    `search` and `ties` are as described there.

    Examples:
        >>> task = cafabench.load_split("human").task()
        >>> one_target = task.with_targets(task.target_rows[:1])
        >>> mis_net(one_target, longest=0, network="interactions").shape[0]
        1
    """
    return smiss(
        task,
        mis=mis,
        net=net,
        seq=0,
        support=support,
        confidence=confidence,
        longest=longest,
        network=network,
        scaling=scaling,
        top=top,
        search=search,
        ties=ties,
    )


@predictor("smiss", explain=explain)
def smiss(
    task: Task,
    mis: float = MIS_WEIGHT,
    net: float = NET_WEIGHT,
    seq: float = SEQ_WEIGHT,
    support: float = SUPPORT,
    confidence: float = CONFIDENCE,
    longest: int = LONGEST_RULE,
    network: Choice = "paper",
    length: int = FRAGMENT,
    scaling: Scaling = "one",
    top: int | None = TOP,
    search: Search = "psiblast",
    ties: Ties = "shared",
) -> csr_array:
    """MIS, NET, and the terms of proteins that share five-residue fragments.

    Args:
        task: The training data and the targets.
        mis: The weight of the homologues' terms and the rules.
        net: The weight of the terms around the best hit in a network.
        seq: The weight of the terms of proteins that share fragments.
        support: The percentage of training proteins that must have all of a rule's terms.
        confidence: The percentage of those with a rule's left side that must have its right side.
        longest: The most terms on a rule's left side. 0 turns rules off.
        network: `interactions`, `hic`, or as in the `paper`: Hi-C where the best hit is in it, else interactions.
        length: The residues in a fragment.
        scaling: Scores fall by 0.01 a rank, from `one` or from the target's `max`; `none` leaves them unscaled.
        top: How many terms each target keeps, with ties. None keeps all.
        search: The homology search.
        ties: Terms of equal score have a `shared` rank, as in the paper, or are ranked by their hits' `strength`.

    Returns:
        Targets by terms, not propagated.

    Examples:
        >>> task = cafabench.load_split("human").task()
        >>> one_target = task.with_targets(task.target_rows[:1])
        >>> smiss(one_target, net=0, longest=0, top=3).data.max().item()
        1.0
    """
    weights = mis, net, seq
    require(
        all(0 <= weight <= 1 for weight in weights) and any(weights), "Weights lie between 0 and 1, and not all are 0"
    )
    require(0 < support <= 100 and 0 < confidence <= 100, "Support and confidence are percentages above 0")
    require(1 <= length <= LONGEST, f"A fragment has 1 to {LONGEST} residues")
    require(longest >= 0 and (top is None or top > 0), "longest cannot be negative, and top must be positive")
    require(ties == "shared" or (mis > 0 and scaling != "none"), "ties=strength needs MIS, and a scaling by rank")
    parts = []
    homology = None
    if seq:
        parts.append(Part(seq, seq_strengths(task, length)))
    if net:
        parts.append(Part(net, rows_of(task.compute(net_strength, search=search, network=network))))
    if mis:
        homology = mis_strength(task, search, support, confidence, longest)
        parts.append(Part(mis, rows_of(homology)))
    return combine(parts, len(task.terms), scaling, top, tie_breakers=homology if ties == "strength" else None)
