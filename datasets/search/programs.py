"""The search programs: one record for each, with how it is called and how its output is read.

A program sees sequences named by position, so no id or description of a user's can confuse it.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from cafabench.runtime.errors import InputError, Unavailable

MAX_EVALUE = 0.01
MAX_HITS = 500
_COLUMNS = "qseqid sseqid evalue bitscore pident"

Alignment = tuple[int, int, float, float, float]
"""Query position, subject position, E-value, bit score and percent identity."""


@dataclass(frozen=True)
class Program:
    name: str
    command: str  # the executable, or the library
    options: str
    package: str | None  # Debian's, or None for a library that runs in this process
    version_flag: str
    index: Callable[[Path], None]  # prepares a folder that holds db.fasta
    align: Callable[["Program", Path, Path, int], Iterator[Alignment]]  # given that folder, queries and threads
    seconds: float  # CPU time for each query and million residues of database
    shard: int  # queries in a unit of work
    threaded: bool = False  # it has a high fixed cost and uses cores well, so it gets large shards and all the cores

    @property
    def installed(self) -> bool:
        return self.package is None or shutil.which(self.command) is not None

    @property
    def is_quick(self) -> bool:
        """Whether thousands of practice proteins can be searched along with the targets."""
        return self.seconds < 0.01

    def version(self) -> str:
        if self.package is None:
            from importlib.metadata import version

            return version(self.command)
        return _version(shutil.which(self.command) or self.command, self.version_flag)

    def cpu_minutes(self, queries: int, residues: int) -> float:
        """Roughly what a search of a database with this many residues takes."""
        return self.seconds * queries * residues / 1e6 / 60


@cache
def _version(path: str, flag: str) -> str:
    return str(re.findall(r"\d+(?:\.\d+)+", _call([path, flag]))[0])


def _call(command: Sequence[str], folder: Path | None = None, queries: Path | None = None) -> str:
    # BLAST splits a database path at spaces, so programs run inside the database's folder.
    text = queries.read_text() if queries else ""
    offline = os.environ | {"BLAST_USAGE_REPORT": "false"}
    done = subprocess.run(command, cwd=folder, input=text, env=offline, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"{command[0]} failed with exit code {done.returncode}: {done.stderr.strip()[-500:]}")
    return done.stdout


def _alignment(line: str) -> Alignment:
    query, subject, evalue, bitscore, identity = line.split("\t")
    return int(query[1:]), int(subject[1:]), float(evalue), float(bitscore), float(identity)


def last_rounds(report: str) -> Iterator[Alignment]:
    """Read BLAST's commented table. PSI-BLAST repeats a query once per round; the last one counts."""
    rounds: dict[str, list[Alignment]] = {}
    for line in report.splitlines():
        if line.startswith("# Query:"):
            hits = rounds[line] = []
        elif "\t" in line:  # not a comment, a blank line or "Search has CONVERGED!"
            hits.append(_alignment(line))
    for hits in rounds.values():
        yield from hits


def _index_blast(folder: Path) -> None:
    _call(["makeblastdb", "-in", "db.fasta", "-dbtype", "prot", "-out", "db"], folder)


def _blast(program: Program, folder: Path, queries: Path, threads: int) -> Iterator[Alignment]:
    command = [program.command, *program.options.split(), "-db", "db", "-outfmt", f"7 {_COLUMNS}"]
    return last_rounds(_call(command, folder, queries))


def _diamond(program: Program, folder: Path, queries: Path, threads: int) -> Iterator[Alignment]:
    # Without --ignore-warnings, a peptide that has only the letters of DNA stops DIAMOND. Its makedb lacks that option.
    command = ["diamond", "blastp", *program.options.split(), "--db", "db.fasta", "--query", str(queries), "--quiet"]
    command += ["--ignore-warnings", "--threads", str(threads), "--tmpdir", str(queries.parent)]
    return map(_alignment, _call([*command, "--outfmt", "6", *_COLUMNS.split()], folder).splitlines())


def _no_index(folder: Path) -> None:
    pass


def _phmmer(program: Program, folder: Path, queries: Path, threads: int) -> Iterator[Alignment]:
    from pyhmmer import easel, plan7

    amino: easel.Alphabet = easel.Alphabet.amino()

    with easel.SequenceFile(folder / "db.fasta", "fasta", digital=True, alphabet=amino) as file:
        database = easel.DigitalSequenceBlock(amino, file)
    with easel.SequenceFile(queries, "fasta", digital=True, alphabet=amino) as file:
        sequences = list(file)
    for query in sequences:
        hits = plan7.Pipeline(amino, E=MAX_EVALUE).search_seq(query, database)
        for hit in [hit for hit in hits.reported if len(hit.domains)][:MAX_HITS]:
            best = hit.best_domain.alignment
            same = sum(a == b for a, b in zip(best.hmm_sequence.upper(), best.target_sequence.upper(), strict=True))
            yield int(query.name[1:]), int(hit.name[1:]), hit.evalue, hit.score, 100 * same / len(best.hmm_sequence)


_BLAST = f"-evalue {MAX_EVALUE} -max_target_seqs {MAX_HITS} -max_hsps 1"
_DIAMOND = f"--evalue {MAX_EVALUE} --max-target-seqs 100"
BLASTP = Program(
    name="blastp",
    command="blastp",
    options=_BLAST,
    package="ncbi-blast+",
    version_flag="-version",
    index=_index_blast,
    align=_blast,
    seconds=0.022,
    shard=40,
)
PSIBLAST = replace(
    BLASTP, name="psiblast", command="psiblast", options=f"{_BLAST} -num_iterations 3", seconds=0.1, shard=10
)
DIAMOND = Program(
    name="diamond",
    command="diamond",
    options=f"--ultra-sensitive {_DIAMOND}",
    package="diamond-aligner",
    version_flag="version",
    index=_no_index,
    align=_diamond,
    seconds=0.0015,
    shard=4000,
    threaded=True,
)
# For new sequences: it finds 96% of DIAMOND's hits, and starts in a quarter of the time.
DIAMOND_QUICK = replace(
    DIAMOND, name="diamond-quick", options=f"--very-sensitive --algo 1 {_DIAMOND}", seconds=0.0007, shard=1000
)
# For families, whose members are close. Each shard indexes the database anew, so they are few.
DIAMOND_FOR_FAMILIES = replace(DIAMOND, options=f"--sensitive {_DIAMOND}", shard=100_000)
PYHMMER = Program(
    name="pyhmmer",
    command="pyhmmer",
    options=f"phmmer -E {MAX_EVALUE}, best {MAX_HITS}",
    package=None,
    version_flag="",
    index=_no_index,
    align=_phmmer,
    seconds=0.08,
    shard=5,
)
PROGRAMS = {program.name: program for program in (BLASTP, PSIBLAST, DIAMOND, DIAMOND_QUICK, PYHMMER)}


def program_named(name: str) -> Program:
    if name not in PROGRAMS:
        raise InputError(f"There is no search called {name!r}. Choose one of {', '.join(PROGRAMS)}.")
    return PROGRAMS[name]


def fastest_program() -> Program:
    """Of those that are installed."""
    return min((program for program in PROGRAMS.values() if program.installed), key=lambda program: program.seconds)


def require(program: Program, minutes: float) -> None:
    """Say what to install, and how long the search will then take."""
    if not program.installed:
        raise Unavailable(
            f"This needs a {program.name} search of about {max(1, minutes):.0f} CPU minutes. "
            f"Install the program (`apt install {program.package}`), or choose the search pyhmmer."
        )
