from dataclasses import replace

import pytest

from cafabench.datasets.readers.fasta import read_fasta
from cafabench.datasets.search import database, programs, shards
from cafabench.datasets.search.database import Database
from cafabench.datasets.search.programs import PROGRAMS
from cafabench.datasets.search.shards import Shard
from cafabench.runtime.errors import InputError, Unavailable


@pytest.fixture(scope="module")
def sequences(files):
    """Three families of twelve."""
    return read_fasta(files / "proteins.fasta")["sequence"].to_pylist()[:36]


@pytest.mark.parametrize("name", programs.PROGRAMS)
def test_each_program_finds_the_family(name, program, sequences, tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "with a space"))
    name == "pyhmmer" or program(PROGRAMS[name].command)
    searched = Database.of([*sequences, "AAAACGT"])  # sorted first, and spelled like DNA
    queries = [sequences[0], "MK", sequences[13], "XXXXXXXXXXUOJBZ", "XXXXXXXXXXXX", "GCCNNGTAC"]
    hits = searched.search(PROGRAMS[name], queries).rows.to_pandas()
    assert set(hits["query"]) == {0, 2} and not hits.duplicated(["query", "subject"]).any()
    for query, family in ((0, 0), (2, 1)):
        found = hits[hits["query"] == query]
        assert {sequences.index(searched.sequences[at]) // 12 for at in found.subject} == {family} and len(found) >= 10
        for at, identity in zip(found.subject, found.identity, strict=True):
            same = sum(a == b for a, b in zip(queries[query], searched.sequences[at], strict=True)) / 90
            assert identity / 1000 == pytest.approx(same, abs=0.06)


def test_only_psiblasts_last_round_counts():
    report = (
        "# Iteration: 1\n# Query: q0\nq0\ts1\t1e-5\t30\t40\nq0\ts2\t1e-3\t25\t30\n"
        "# Iteration: 2\n# Query: q0\nq0\ts1\t0.0\t300\t41\n"
    )
    report += "\nSearch has CONVERGED!\n# Iteration: 1\n# Query: q1\n# 0 hits found\n# BLAST processed 2 queries\n"
    assert list(programs.last_rounds(report)) == [(0, 1, 0, 300, 41)]


def test_an_interrupted_search_resumes_and_a_damaged_shard_is_redone(sequences, fresh_cache, monkeypatch):
    real, searched, allowed = database.search_shard, [], [2]

    def counted(program, about, folder, queries, threads):
        if not allowed[0]:
            raise KeyboardInterrupt
        allowed[0] -= 1
        searched.extend(queries)
        return real(program, about, folder, queries, threads)

    monkeypatch.setattr(database, "search_shard", counted)
    with pytest.raises(KeyboardInterrupt):
        Database.of(sequences).search(PROGRAMS["pyhmmer"], sequences[:20], jobs=1)
    allowed[0] = 99
    whole = Database.of(sequences).search(PROGRAMS["pyhmmer"], sequences[:20], jobs=1)
    assert searched == sequences[:20]

    shard = next(fresh_cache.rglob("*.parquet"))
    lost = len(Shard.from_bytes(shard.read_bytes()).queries)
    shard.write_bytes(shard.read_bytes()[:-20])
    assert Database.of(sequences).search(PROGRAMS["pyhmmer"], sequences[:20]).rows.equals(whole.rows)
    assert len(searched) == 20 + lost


def test_a_missing_program_says_what_to_install(sequences, monkeypatch):
    monkeypatch.setitem(programs.PROGRAMS, "blastp", replace(programs.PROGRAMS["blastp"], command="no-such-program"))
    with pytest.raises(Unavailable, match=r"CPU minutes.*apt install ncbi-blast\+"):
        Database.of(sequences).search(PROGRAMS["blastp"], sequences)


def test_hits_of_a_later_format_are_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(shards, "FORMAT", shards.FORMAT + 1)
        content = Shard.of({}, ["MKV"], []).to_bytes()
    with pytest.raises(InputError, match="Upgrade cafabench"):
        Shard.from_bytes(content)
