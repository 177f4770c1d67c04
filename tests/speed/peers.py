"""Time `bench cafaeval` beside its peers, on the same inputs, after checking that the numbers agree.

    python tests/speed/peers.py FOLDER [SETTING ...]

FOLDER gets the inputs and an environment for each peer. Both peers import as `cafaeval`, so they cannot share one.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from inputs import scoring_inputs
from measure import BENCH, measure

from cafabench.runtime.threads import cores

PEERS = {"cafaeval": "cafaeval==1.3.0", "protea": "cafaeval-protea[fast]==0.1.0"}
SETTINGS = {"default": [], "fill": ["-prop", "fill", "-th_step", "0.001"], "known": ["-known", "known.tsv"]}


def installed(folder, peer):
    program = folder / peer / "bin/cafaeval"
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", folder / peer], check=True)
        subprocess.run([program.with_name("pip"), "install", "--quiet", PEERS[peer]], check=True)
    return program


def largest_difference(ours, theirs):
    """In units of the last decimal that the files show. A half may round either way, so 1 is agreement."""
    a, b = (
        pd.read_csv(folder / "evaluation_all.tsv", sep="\t", index_col=[0, 1, 2], dtype=str).sort_index()
        for folder in (ours, theirs)
    )
    decimals = len(a.iloc[0, 0].split(".")[1])
    return round((a.astype(float) - b.astype(float)).abs().fillna(1).max(axis=None) * 10**decimals)


def main(folder, settings):
    inputs = scoring_inputs(folder / "inputs")
    print(
        "| Setting | Program | Seconds | MB | Time against ours | Memory against ours | Numbers |\n" + "|---" * 7 + "|"
    )
    for setting in settings:
        arguments = [
            "go.obo",
            "pred",
            "truth.tsv",
            "-ia",
            "ia.tsv",
            "-threads",
            cores(),
            *SETTINGS[setting],
            "-out_dir",
        ]
        ours = sorted(measure(BENCH, "cafaeval", *arguments, "ours", cwd=inputs) for _ in range(7))[3]
        rows = {"bench cafaeval": (ours, "")}
        if setting == "default":
            with tempfile.TemporaryDirectory() as empty:
                rows["first run"] = (
                    measure(
                        BENCH, "cafaeval", *arguments, "ours", cwd=inputs, BENCH_CACHE=empty, NUMBA_CACHE_DIR=empty
                    ),
                    "",
                )
        for peer in PEERS:
            if (peer, setting) != ("cafaeval", "known"):  # it has no such option
                cost = measure(installed(folder, peer), *arguments, peer, cwd=inputs)
                agree = largest_difference(inputs / "ours", inputs / peer) <= 1
                if not agree and (peer, setting) != ("protea", "fill"):  # where it differs from cafaeval itself
                    sys.exit(f"Our numbers differ from {peer}'s in setting {setting}; see {inputs}")
                rows[peer] = cost, "agree" if agree else "differ"
        for program, (cost, numbers) in rows.items():
            ratios = f"{cost.seconds / ours.seconds:.1f} | {cost.megabytes / ours.megabytes:.1f}"
            print(
                f"| {setting} | {program} | {cost.seconds:.2f} | {cost.megabytes:,} | {ratios} | {numbers} |",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:] or SETTINGS)
