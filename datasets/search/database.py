"""Searching a set of sequences. Each query is searched once; finished shards survive any interruption."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from cafabench.datasets.manifest import SearchRecord
from cafabench.datasets.residues import AMINO_ACIDS
from cafabench.datasets.search.programs import Program, require
from cafabench.datasets.search.shards import Shard, ShardHeader, sequence_key
from cafabench.runtime.cache import cache_folder, digest
from cafabench.runtime.errors import log
from cafabench.runtime.files import atomic
from cafabench.runtime.progress import progress
from cafabench.runtime.threads import cores


@dataclass(frozen=True)
class Database:
    sequences: list[str]  # sorted and distinct

    @classmethod
    def of(cls, sequences: Iterable[str]) -> "Database":
        return cls(sorted(set(sequences)))

    @cached_property
    def key(self) -> str:
        """A digest of the sequences, one to a line."""
        return hashlib.sha256(b"\n".join(map(str.encode, self.sequences))).hexdigest()[:32]

    @property
    def residues(self) -> int:
        return sum(map(len, self.sequences))

    def search(
        self,
        program: Program,
        queries: Sequence[str],
        frozen: Shard | None = None,
        executor: Executor | None = None,
        jobs: int | None = None,
    ) -> Shard:
        """The hits of distinct `queries`: the `frozen` ones if they are complete, else searched on `executor`."""
        keys = list(map(sequence_key, queries))
        if frozen and frozen.search["database"] == self.key and set(keys) <= set(frozen.queries):
            return Shard.gather([frozen], keys)
        require(program, program.cpu_minutes(len(queries), self.residues))
        about = SearchRecord(
            program=program.name, version=program.version(), options=program.options, database=self.key
        )
        folder = cache_folder("searches", f"{program.name}-{digest(about)}").absolute()
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            shards = [Shard.of(about, [], []), *([frozen] if frozen and frozen.search == about else [])]
            shards += _finished(folder, set(keys))
            done = {key for shard in shards for key in shard.queries}
            if todo := [query for query, key in zip(queries, keys, strict=True) if key not in done]:
                minutes = program.cpu_minutes(len(todo), self.residues)
                estimate = f"about {minutes:.0f} CPU minutes" if minutes > 1.5 else "at most about a CPU minute"
                log.info("Searching %d sequences with %s: %s.", len(todo), program.name, estimate)
                shards += self._run(program, about, folder, todo, executor, cores(jobs))
        return Shard.gather(shards, keys)

    def _run(
        self,
        program: Program,
        about: SearchRecord,
        folder: Path,
        todo: list[str],
        executor: Executor | None,
        jobs: int,
    ) -> list[Shard]:
        # The index takes seconds to make, so it is never kept, and never found damaged.
        index = folder / "index"
        shutil.rmtree(index, ignore_errors=True)
        index.mkdir()
        _write_fasta(index / "db.fasta", "s", dict(enumerate(self.sequences)))
        program.index(index)
        threads = jobs if program.threaded and executor is None else 1
        size = program.shard if program.threaded else min(program.shard, -(-len(todo) // (4 * jobs)))
        todo = sorted(todo, key=len, reverse=True)  # the quick shards come last, and fill the gaps
        with ExitStack() as stack:
            stack.callback(shutil.rmtree, index, ignore_errors=True)
            pool = executor or stack.enter_context(ThreadPoolExecutor(jobs // threads))
            parts = [todo[start : start + size] for start in range(0, len(todo), size)]
            futures = [pool.submit(search_shard, program, about, folder, part, threads) for part in parts]
            stack.callback(lambda: [future.cancel() for future in futures])
            advance = stack.enter_context(progress(program.name, len(todo)))
            shards = []
            for future in as_completed(futures):
                shards.append(Shard.from_bytes(future.result()))
                advance(len(shards[-1].queries))
        return shards


def search_shard(program: Program, about: SearchRecord, folder: Path, queries: list[str], threads: int) -> bytes:
    """One unit of work. A query without a known residue has no hits, and would stop PSI-BLAST."""
    usable = {position: query for position, query in enumerate(queries) if set(AMINO_ACIDS) & set(query)}
    with tempfile.TemporaryDirectory() as scratch:
        _write_fasta(Path(scratch, "queries.fasta"), "q", usable)
        alignments = (
            list(program.align(program, folder / "index", Path(scratch, "queries.fasta"), threads)) if usable else []
        )
    content = Shard.of(about, queries, alignments).to_bytes()
    with atomic(folder / f"{hashlib.sha256(content).hexdigest()}.parquet") as draft:
        draft.write_bytes(content)
    return content


def _finished(folder: Path, keys: set[str]) -> Iterator[Shard]:
    """The shards that have some of `keys`. A shard is named by its checksum, so a damaged one is passed over."""
    for path in sorted(folder.glob("*.parquet")):
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() == path.stem and not keys.isdisjoint(ShardHeader.of(content).queries):
            yield Shard.from_bytes(content)


def _write_fasta(path: Path, prefix: str, sequences: Mapping[int, str]) -> None:
    path.write_text("".join(f">{prefix}{position}\n{sequence}\n" for position, sequence in sequences.items()))
