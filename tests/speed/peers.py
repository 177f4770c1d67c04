"""Time `bench cafaeval` beside its peers, on real predictions, and check that the numbers agree.

    python tests/speed/peers.py FOLDER [CASE ...]

FOLDER gets the inputs and an environment for each peer. Both peers import as `cafaeval`, so they cannot share one.
A program that BENCH_CAFAEVAL or BENCH_PROTEA names is used in place of a new installation.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

import pandas as pd
from inputs import real_inputs
from measure import BENCH, measure

from cafabench.runtime.threads import cores

PEERS = {"cafaeval": "cafaeval==1.3.0", "protea": "cafaeval-protea[fast]==0.1.0"}
ROUNDS = 3
LAFA = "-prop", "fill", "-no_orphans", "-toi", "terms.tsv", "-known", "known.tsv"


@dataclass(frozen=True)
class Case:
    split: str
    method: str
    flags: tuple[str, ...] = ()
    peers: tuple[str, ...] = ("protea",)  # cafaeval has no -known


CASES = {
    "human": Case("human", "blast-knn", peers=("protea", "cafaeval")),
    "lafa": Case("lafa", "blast-knn", LAFA),
    "lafa-stack": Case("lafa", "stack", LAFA),
}


def installed(folder, peer):
    program = Path(os.environ.get(f"BENCH_{peer.upper()}") or folder / peer / "bin/cafaeval")
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", folder / peer], check=True)
        subprocess.run([folder / peer / "bin/pip", "install", "--quiet", PEERS[peer]], check=True)
    return program


def largest_difference(ours, theirs):
    """In units of the last decimal that the files show. A half may round either way, so 1 is agreement."""
    a, b = (
        pd.read_csv(folder / "evaluation_all.tsv", sep="\t", index_col=[0, 1, 2], dtype=str).sort_index()
        for folder in (ours, theirs)
    )
    decimals = len(a.iloc[0, 0].split(".")[1])
    return round((a.astype(float) - b.astype(float)).abs().fillna(1).max(axis=None) * 10**decimals)


def compare(folder, name):
    """The cost of each program on one case, with whether its numbers are ours."""
    case = CASES[name]
    inputs = real_inputs(folder / name, case.split, case.method)
    arguments = ["go.obo", "pred", "truth.tsv", "-ia", "ia.tsv", "-threads", cores(), *case.flags, "-out_dir"]

    def ours(**environment):
        return measure(BENCH, "cafaeval", *arguments, "ours", cwd=inputs, **environment)

    # The programs take turns, so that a slow spell of the machine falls on all of them.
    our_costs, their_costs = [], {peer: [] for peer in case.peers}
    for _ in range(ROUNDS):
        our_costs += [ours() for _ in range(5)]
        for peer, costs in their_costs.items():
            costs.append(measure(installed(folder, peer), *arguments, peer, cwd=inputs))

    yield "bench cafaeval", median_low(our_costs), ""
    if name == "human":
        with tempfile.TemporaryDirectory() as empty:
            yield "its first run", ours(BENCH_CACHE=empty, NUMBA_CACHE_DIR=empty), ""
    for peer, costs in their_costs.items():
        agree = largest_difference(inputs / "ours", inputs / peer) <= 1
        yield PEERS[peer], median_low(costs), "agree" if agree else "DIFFER"


def main(folder, names):
    print("| Case | Program | Seconds | MB | Times our time | Numbers |\n" + "|---" * 6 + "|")
    for name in names:
        rows = list(compare(folder, name))
        for program, cost, numbers in rows:
            times = cost.seconds / rows[0][1].seconds
            print(f"| {name} | {program} | {cost.seconds:.2f} | {cost.megabytes:,} | {times:.1f} | {numbers} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:] or CASES)
