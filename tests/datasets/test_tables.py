"""However a table was saved, it reads the same; and a bad one is refused by file and line."""

import gzip
import lzma
import random
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cafabench import InputError, read_ontology
from cafabench.datasets.readers import blocks, text
from cafabench.datasets.readers.predictions import read_all_predictions

ROWS = [
    ("NA", "GO:1000002", 0.5),
    ("00123", "GO:2000003", 0.25),
    ("END", "GO:1000004", 1.0),
    ("P1", "GO:3000005", 0.001),
]


def lines(template, header=()):
    return "".join(
        f"{line}\n" for line in [*header, *(template.format(*row, str(row[2]).replace(".", ",")) for row in ROWS)]
    )


CLEAN = lines("{}\t{}\t{}")
FORMS = {
    "clean": CLEAN,
    "header": lines("{}\t{}\t{}", ["protein\tterm\tscore"]),
    "header as comment": lines("{2}\t{0}\t{1}", ["#Score\tEntryID\tGO term"]),
    "comment with the columns' names": lines("{}\t{}\t{}", ["# the score of each term and protein"]),
    "spaces": lines("{} {} {}"),
    "aligned": lines("  {:10}{:14}{}  "),
    "mixed": CLEAN.replace("00123\t", "00123 "),
    "doubled tabs": lines("{}\t\t{}\t{}"),
    "commas": lines("{},{},{}"),
    "commas and spaces": lines("{}, {}, {}", ["protein, term, score"]),
    "semicolons and decimal commas": lines("{0};{1};{3}"),
    "tabs and decimal commas": lines("{0}\t{1}\t{3}"),
    "quoted decimal commas": lines('{0},{1},"{3}"'),
    "quoted": lines('"{}","{}","{}"', ['"protein","term","score"']),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "blank and comment lines": "# made today\n\n"
    + CLEAN.replace("\nEND", "\n\n\t\t\n#P9\tGO:1000002\t0.9\n! note\nEND"),
    "title": lines("{},{},{}", ["Predictions of run 1,,", "Exported 2024", ",,", "protein,term,score"]),
    "title and no header": lines("{}\t{}\t{}", ["My best model"]),
    "extra and reordered": lines('7,{2},"ATP, bound",{1},{0}', [",Confidence,name,GO_ID,Accession"]),
    "line breaks in a cell": lines('{},"one\n\ntwo, ""2""",{},{}', ["protein,note,term,score"]),
    "ditto marks": lines('{}\t{}\t{}\t"'),
    "extra without header": lines("{}\t{}\t{}\tATP binding"),
    "trailing delimiter": lines("{},{},{},"),
    "scientific": lines("{}\t{}\t{:.3E}"),
    "cafa": "AUTHOR ZZZ\nMODEL 1\nKEYWORDS sequence alignment, machine learning.\nACCURACY 1 PR=0.86; RC=0.30\n"
    + CLEAN
    + "END\n",
    "kaggle": CLEAN.replace("\nEND", "\nP1\tText\t0.1\tIt binds, we think\nEND"),
    "joined by cat": "protein\tterm\tscore\n" + CLEAN.replace("\nEND", "\nprotein\tterm\tscore\nEND"),
}


@pytest.fixture(scope="module")
def read(files):
    ontology = read_ontology(files / "go.obo")

    def rows(source):
        proteins, (reading,) = read_all_predictions([source], ontology)
        triples = (triple for block in reading.scores for triple in zip(*block, strict=True))
        return [(proteins[protein], ontology.terms[term], score) for protein, term, score in triples]

    return rows


@pytest.mark.parametrize("form", FORMS)
def test_forms(read, tmp_path, form):
    (tmp_path / "a.txt").write_bytes(FORMS[form].encode())
    assert read(tmp_path / "a.txt") == ROWS


def test_containers(read, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(CLEAN.encode()))
    (tmp_path / "misnamed.tsv").write_bytes(lzma.compress(CLEAN.encode()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("folder/a.tsv", CLEAN)
        archive.writestr("__MACOSX/._a.tsv", "x")
    frame = pd.DataFrame(ROWS, columns=["protein", "term", "score"])
    frame.iloc[:, ::-1].to_parquet(tmp_path / "a.parquet")
    for source in (*tmp_path.iterdir(), frame, frame.set_axis([0, 1, 2], axis=1), frame.astype({"term": "category"})):
        assert read(source) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "a.txt is empty"),
        (b"protein\tterm\tscore\n", "has no rows"),
        (b"<!DOCTYPE html>\n<title>404</title>", "line 1: this is an HTML"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode()[:-10], "line 4: no score"),
        (gzip.compress(CLEAN.encode())[:-12], "truncated or damaged"),
        (lzma.compress(CLEAN.encode())[:-12], "truncated or damaged"),
        (b"P1\tGO:1000002\nP2\tGO:1000002\t0.5\n", "line 1: no score"),
        (b"P1\t\t0.5\n" + CLEAN.encode(), "line 1: no "),
        (lines("{0},{1},{3}").encode(), "line 1: '0,5' is either two fields or a decimal comma"),
        (b'P1,GO:1000002,1,"a\nb"\nP2,GO:1000002,2,c\n', "line 3: the score 2"),
        (b"AUTHOR me\nMODEL 1\n" + CLEAN.encode(), "without END"),
        (b"AUTHOR me\nMODEL 1\n" + CLEAN.encode() + b"MODEL 2\n" + CLEAN.encode() + b"END\n", "2 models"),
        (b"x" * 9_000_000, "a line of over 4 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(read, tmp_path, content, message):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.txt")


def test_lines_are_counted_across_blocks(read, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 1000)
    (tmp_path / "a.txt").write_text("# note\nprotein\tterm\tscore\n" + CLEAN * 500 + "P1\tGO:1000002\t1.5\n" + CLEAN)
    with pytest.raises(InputError, match=r"line 2003: the score 1\.5 is not between 0 and 1"):
        read(tmp_path / "a.txt")


def test_tables_in_memory_are_checked(read):
    frame = pd.DataFrame(ROWS, columns=["protein", "term", "score"])
    for bad, message in (
        (frame.assign(score=[0, 0, 2, 0]), "row 3"),
        (frame.assign(score=[0, None, 0, 0]), "row 2"),
        (frame.iloc[:, :1], "columns"),
    ):
        with pytest.raises(InputError, match=message):
            read(bad)


def test_a_clean_file_is_never_read_line_by_line(read, tmp_path, monkeypatch):
    monkeypatch.delattr(blocks.Parser, "_by_line")
    for form in (
        "clean",
        "header",
        "spaces",
        "commas",
        "crlf",
        "quoted",
        "cafa",
        "kaggle",
        "semicolons and decimal commas",
    ):
        (tmp_path / "a.txt").write_bytes(FORMS[form].encode())
        assert read(tmp_path / "a.txt") == ROWS


@given(form=st.sampled_from(sorted(FORMS)), seed=st.integers(0, 10**6))
def test_both_paths_agree_on_damaged_files(read, tmp_path, form, seed):
    def outcome():
        try:
            return read(tmp_path / "a.txt")
        except InputError as error:
            return str(error)

    def irregular(*_):
        raise blocks._Irregular

    rng = random.Random(seed)
    for _ in range(8):
        characters = list(FORMS[form])
        characters[rng.randrange(len(characters))] = rng.choice([*'\t ,;"#\n\r0e.-x', "", "é"])
        (tmp_path / "a.txt").write_bytes("".join(characters).encode())
        fast = outcome()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(blocks.Parser, "_with_arrow", irregular)
            assert fast == outcome(), "".join(characters)
