import json
import os

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import cafabench
from cafabench.predictors.baselines import gotcha
from cafabench.report.tables import latex_text

NAME = "=a|b_$x^$ <img src=x onerror=window.hit=1> *&* \\end %"


@pytest.fixture(scope="module")
def published(toy, tmp_path_factory):
    out = tmp_path_factory.mktemp("published")
    scores, task = gotcha(toy.task()).tocoo(), toy.task()
    rows = {
        "protein": [task.targets[row] for row in scores.row],
        "term": [task.terms[at] for at in scores.col],
        "score": scores.data,
    }
    pd.DataFrame(rows).to_csv(out / f"{NAME}.csv", index=False)
    return out / "toy", cafabench.run("prior", "gotcha", f"{out / NAME}.csv[trained_on=</script>]", split=toy, out=out)


def test_the_files_agree_and_carry_their_provenance(published, toy):
    folder, scores = published
    results = json.loads((folder / "results.json").read_text())
    assert (
        [row["fmax"] for row in results["scores"]]
        == scores.fmax.tolist()
        == pytest.approx(pd.read_csv(folder / "leaderboard.csv").fmax.tolist())
    )
    assert results["split"]["checksum"] == toy.checksum and toy.checksum[:12] in results["evaluation"]
    assert (
        results["methods"]["gotcha"]["parameters"] == {"search": "blastp"}
        and results["methods"]["gotcha"]["memory_mb"] > 0
    )
    assert scores.query("subset == 'all'").groupby("method").tied.all().to_dict() == {
        NAME: True,
        "gotcha": True,
        "prior": False,
    }
    assert (folder / "scores.pdf").read_bytes().startswith(b"%PDF") and (folder / "scores.png").read_bytes().startswith(
        b"\x89PNG"
    )


def test_a_stratum_scores_as_its_proteins_or_terms_alone(published, toy):
    task, truth = toy.task(), toy.table("truth").to_pandas()
    truth = pd.DataFrame(
        {"protein": [task.proteins[at] for at in truth.protein], "term": [task.terms[at] for at in truth.term]}
    )
    strata = pd.DataFrame(json.loads((published[0] / "results.json").read_text())["strata"]).query("method == 'gotcha'")
    common = [term for term, share in zip(task.terms, task.frequency, strict=True) if share >= 0.1]
    expected = cafabench.score(gotcha(task), task.ontology, truth, terms=common, rows=task.targets, columns=task.terms)
    assert strata.query("stratum == '10% and over'").fmax.tolist() == pytest.approx(expected.fmax.tolist())
    assert strata.query("kind == 'identity' and aspect == 'BP'").n.sum() == 45


def test_names_stay_text(published):
    folder, _ = published
    tokens = [
        child
        for token in MarkdownIt("gfm-like", {"linkify": False}).parse((folder / "leaderboard.md").read_text())
        for child in token.children or []
    ]
    assert {token.type for token in tokens} == {"text", "image"} and f"{NAME} †" in [token.content for token in tokens]
    assert f"'{NAME}" in pd.read_csv(folder / "leaderboard.csv").method.tolist()
    assert latex_text(NAME) in (folder / "leaderboard.tex").read_text()
    assert latex_text("a_b & 5% \\x [1]") == r"a\_b \& 5\% \textbackslash{}x {[}1{]}"


def test_the_page_in_a_browser(published, program, tmp_path):
    from selenium import webdriver
    from selenium.webdriver.support.select import Select

    folder, scores = published
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    quiet = (
        "headless disable-gpu disable-quic no-first-run "
        "disable-background-networking disable-component-update disable-sync"
    )
    for flag in [*quiet.split(), f"user-data-dir={tmp_path}", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as browser:

        def find(selector):
            return browser.find_elements("css selector", selector)

        def column(number):
            return [cell.text for cell in find(f"#scores td:nth-child({number})")]

        browser.get((folder / "index.html").as_uri())
        assert column(1) == [f"{NAME} †", "gotcha", "prior"]
        assert [len(find(part)) for part in ("#pr polyline", "#pr circle", "#rumi polyline", "#scores svg", "img")] == [
            3,
            3,
            3,
            3,
            0,
        ]
        for control, choice in {"aspect": "BP", "subset": "limited-knowledge", "metric": "smin"}.items():
            Select(find(f"#{control}")[0]).select_by_value(choice)
        expected = scores.query("aspect == 'BP' and subset == 'limited-knowledge'").smin.sort_values()
        assert column(2) == [f"{value:.3f}" for value in expected]
        find("button[data-key=smin]")[0].click()
        assert column(1)[0] == "prior" and "By identity" in find("#strata")[0].text
        assert browser.get_log("browser") == [] and browser.execute_script(
            "return [window.hit, performance.getEntriesByType('resource')]"
        ) == [None, []]
