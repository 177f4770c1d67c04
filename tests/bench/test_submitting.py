import gzip
import json
import random

import numpy as np
import pandas as pd
import pytest
import world
from scipy.sparse import csr_array

import cafabench
from cafabench.annotation.submissions import submission

KAGGLE = "P04637\tGO:0005634\t0.931\nP04637\tGO:0005829\t1.000\nQ1\tGO:0005634\t.00064\n"
CAFA = (
    "AUTHOR Team\nMODEL 1\nKEYWORDS sequence alignment, homolog.\nACCURACY 1 PR=0.75; RC=0.31\n"
    "T96060020120\tGO:0005634\t0.80\nT96060020120  GO:0005829 1.00\nEND\n"
)


@pytest.fixture
def findings(tmp_path):
    def check(text, competition="kaggle", **options):
        (tmp_path / "file").write_bytes(text.encode())
        result = cafabench.validate(tmp_path / "file", competition, **options)
        assert result.passed == (not any(finding.fatal for finding in result.findings))
        return [(finding.rule, finding.line, finding.fatal) for finding in result.findings]

    return check


@pytest.mark.parametrize(
    "text",
    [
        KAGGLE,
        KAGGLE.replace("\n", "\r\n"),
        KAGGLE.rstrip(),
        KAGGLE + "\n",
        KAGGLE + "Q1\tGO:0005829\t1\nQ2\tGO:0005829\t1.25e-05\n",
        KAGGLE + "Q1\tText\t0.5\tBinds DNA (PMID: 1234567)\n",
    ],
)
def test_what_kaggle_takes(findings, text):
    assert findings(text) == []


@pytest.mark.parametrize(
    ("row", "rule"),
    [
        ("Q2,GO:0005634,0.5", "separator"),
        ("Q2 GO:0005634 0.5", "separator"),
        ("Q2\tGO:0005634", "separator"),
        ("Q2\tGO:0005634\t0.5\tCC", "separator"),
        ("protein\tterm\tscore", "header"),
        ("END", "header"),
        ("sp|P12345|AATM_RABIT\tGO:0005634\t0.5", "ids"),
        ('"Q2"\tGO:0005634\t0.5', "ids"),
        ("\tGO:0005634\t0.5", "ids"),
        ("Q2\tgo:0005634\t0.5", "terms"),
        ("Q2\tGO:5634\t0.5", "terms"),
        ("Q2\tGO:0005634\t0.1234", "digits"),
        ("Q2\tGO:0005634\t1.234e-3", "digits"),
        ("Q2\tGO:0005634\t0.000", "zeros"),
        ("Q2\tGO:0005634\t1.01", "scores"),
        ("Q2\tGO:0005634\t-0.5", "scores"),
        ("Q2\tGO:0005634\tnan", "scores"),
        ("Q2\tGO:0005634\t0,5", "scores"),
        ("Q2\tText\t0.5\tBinds β-catenin", "text"),
    ],
)
def test_a_row_that_kaggle_refuses(findings, row, rule):
    assert findings(f"{KAGGLE}{row}\n") == [(rule, 4, True)]


def test_rules_about_the_whole_file(findings):
    assert findings(KAGGLE + "P04637\tGO:0005634\t0.2\n") == [("duplicates", None, True)]
    assert findings("\ufeff" + KAGGLE) == [("encoding", None, True)]
    assert findings(KAGGLE + "Q1\tText\t0.5\tBinds DNA\n" * 6) == [("text", None, True)]
    terms = cafabench.load_split("human").ontology.terms
    for count, broken in ((1500, []), (1501, [("too many terms", None, True)])):
        rows = "".join(f"Q1\t{term}\t0.5\n" for term in terms[:count])
        assert [finding for finding in findings(rows) if finding[2]] == broken


def test_a_spreadsheet_is_no_submission(tmp_path):
    pd.DataFrame([["P04637", "GO:0005634", 0.5]]).to_excel(tmp_path / "file.xlsx", header=False, index=False)
    assert [finding.rule for finding in cafabench.validate(tmp_path / "file.xlsx").findings] == ["encoding"]


def test_the_test_set_and_the_ontology(findings, tmp_path):
    (tmp_path / "test.fasta").write_text(">P04637 9606\nMEEPQ\n>Q7 9606\nMKVLW\n")
    assert findings(KAGGLE, targets=tmp_path / "test.fasta") == [
        ("unknown proteins", 3, True),
        ("missing targets", None, False),
    ]
    (tmp_path / "go.obo").write_text(world.obo({"GO:0005634": []}))
    assert findings(KAGGLE, ontology=tmp_path / "go.obo") == [("unknown terms", 2, True)]
    assert findings(KAGGLE + "Q1\tGO:9999999\t0.5\n") == [("unknown terms", 4, False)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", []),
        ("KEYWORDS sequence alignment, homolog.\nACCURACY 1 PR=0.75; RC=0.31\n", "", []),
        ("AUTHOR Team", "AUTHOR Our Team", [("header", 1, True)]),
        ("homolog.", "deep magic.", [("header", 3, True)]),
        ("MODEL 1\n", "", [("header", None, True)]),
        ("END\n", "", [("header", None, True)]),
        ("END\n", "END\nT96060020121\tGO:0005634\t0.80\n", [("header", None, True)]),
        ("0.80", "0.8", [("digits", 5, True)]),
        ("0.80", "0.00", [("zeros", 5, True)]),
        ("T96060020120\t", "P04637\t", [("ids", 5, True)]),
    ],
)
def test_cafas_rules(findings, old, new, expected):
    assert findings(CAFA.replace(old, new), "cafa") == expected


def test_the_organisers_own_samples_pass(shared):
    assert cafabench.validate(shared / "samples/cafa_submission_TEST1_1_9606.txt.gz", "cafa").passed
    assert cafabench.validate(shared / "samples/tools/kaggle_cafa6_sample.tsv.xz", "kaggle").passed


def test_counts_and_lines_run_across_blocks(bench, tmp_path):
    rows = [f"protein{number // 2}\tGO:000{(5634, 5829)[number % 2]}\t0.5\n" for number in range(400_000)]
    rows[200_000] = rows[200_000].replace("0.5", "0")
    rows[399_000] = rows[0].replace("0.5", "0")
    (tmp_path / "big.tsv.gz").write_bytes(gzip.compress("".join(rows).encode(), 1))
    report = json.loads(bench("validate", "big.tsv.gz", "--for", "kaggle", "--json", code=1).stdout)
    assert (report["predictions"], report["proteins"], report["passed"]) == (400_000, 200_000, False)
    assert [(finding["rule"], finding["count"], finding["line"]) for finding in report["findings"]] == [
        ("zeros", 2, 200_001),
        ("duplicates", 1, None),
    ]
    assert "keep to the rules of kaggle" in bench("validate", "-", "--for", "kaggle", input=KAGGLE).stdout


@pytest.mark.parametrize(("competition", "decimals"), [("kaggle", 3), ("cafa", 2)])
def test_a_submission_cut_to_the_limit_keeps_every_ancestor(tmp_path, competition, decimals):
    ontology, generator = cafabench.load_split("human").ontology, random.Random(0)
    scores = np.zeros((2, len(ontology)))
    for row in scores:
        for term in generator.sample(range(len(ontology)), 3000):
            row[term] = generator.choice([0.0001, 0.5, generator.random()])
    proteins = ["T96060000001", "T96060000002"]
    (tmp_path / "file").write_text("".join(submission([(proteins, csr_array(scores))], ontology, competition)))
    assert cafabench.validate(tmp_path / "file", competition, ontology=ontology, targets=proteins).findings == ()

    rows = pd.read_csv(tmp_path / "file", sep="\t", names=["protein", "term", "score"]).dropna()
    for row, protein in zip(scores, proteins, strict=True):
        written = {ontology.index[term]: score for _, term, score in rows[rows.protein == protein].to_numpy()}
        assert 1000 < len(written) <= 1500
        for term, score in written.items():
            assert all(written[parent] >= score for parent in ontology.parents[[term]].indices)
        for term in list(written)[::50]:
            assert written[term] == pytest.approx(row[ontology.descendants(term)].max(), abs=0.51 * 10**-decimals)
