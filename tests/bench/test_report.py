"""A leaderboard's files, and its pages in a real browser."""

import os
import re
import shutil

import boards
import pandas as pd
import pytest
from boards import HOSTILE
from markdown_it import MarkdownIt

import cafabench
from cafabench.cli.printing import print_boards
from cafabench.report import charts
from cafabench.report.latex import latex_text
from cafabench.workflows.leaderboard import open_boards

METRICS = ("fmax", "wfmax", "smin", "aupr", "auc", "coverage")


@pytest.fixture(scope="module")
def out(toy, tmp_path_factory):
    """Two leaderboards: `toy`, where one name tries to be markup, and `other`, where that row is absent."""
    out = tmp_path_factory.mktemp("published")
    given = boards.write(toy, tmp_path_factory.mktemp("given"))
    hostile = shutil.copy(given["noisy"], given["noisy"].with_name(f"{HOSTILE}.tsv"))
    cafabench.run(given["good"], given["weak"], f"{hostile}[trained_on=</script>]", split=toy, out=out)
    theirs = {"method": "Theirs", "subset": "all", "metric": "fmax", "protocol": "cafa", "source": "Their paper"}
    other = boards.variant(toy, "other", {"published": [theirs | {"scores": {"MF": 0.99, "BP": 0.98, "CC": 0.97}}]})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(charts, "draw", lambda board, folder: None)
        cafabench.run(given["weak"], given["good"], split=other, out=out)
    return out


@pytest.fixture(scope="module")
def csv(out):
    rows = pd.read_csv(out / "toy/leaderboard.csv")
    return rows.assign(method=rows.method.str.removeprefix("'")).set_index(["aspect", "subset", "method"]).sort_index()


def test_the_files_agree_and_carry_their_provenance(out, csv, toy):
    results = boards.stored(out / "toy")
    assert {(row["aspect"], row["subset"], row["method"]): row["fmax"] for row in results["scores"]} == pytest.approx(
        csv.fmax.to_dict()
    )
    assert results["split"]["checksum"] == toy.checksum and toy.checksum[:12] in results["evaluation"]
    assert results["methods"]["good"]["sha256"] and results["methods"]["good"]["versions"]["numpy"]
    for figure in ("scores", "identity", "precision-recall", "uncertainty-misinformation"):
        assert (out / f"toy/{figure}.pdf").read_bytes().startswith(b"%PDF")
        assert (out / f"toy/{figure}.png").read_bytes().startswith(b"\x89PNG")


def test_names_stay_text(out):
    parsed = MarkdownIt("gfm-like", {"linkify": False}).parse((out / "toy/leaderboard.md").read_text())
    tokens = [child for token in parsed for child in token.children or []]
    assert {token.type for token in tokens} == {"text", "image"}
    assert f"{HOSTILE} †" in [token.content for token in tokens]
    assert f"'{HOSTILE}" in pd.read_csv(out / "toy/leaderboard.csv").method.tolist()
    assert latex_text(HOSTILE) in (out / "toy/leaderboard.tex").read_text()
    assert latex_text("a_b & 5% \\x [1]") == r"a\_b \& 5\% \textbackslash{}x {[}1{]}"


def latex_row(text, label):
    return re.search(rf"^{label} & (.*) \\\\$", text, re.MULTILINE)[1].split(" & ")


def test_the_papers_table_has_four_metrics_with_the_best_in_bold(out, csv):
    text = cafabench.latex_table("good", "weak", split="toy", out=out)
    columns = [(aspect, metric) for metric in ("fmax", "smin", "aupr", "auc") for aspect in ("MF", "BP", "CC")]
    for label, form in (("good", r"\textbf{%.3f}"), ("weak", "%.3f")):
        assert latex_row(text, label) == [form % csv[metric][aspect, "all", label] for aspect, metric in columns]
    with_published = (out / "other/leaderboard.tex").read_text()
    assert latex_row(with_published, "Theirs")[0] == "0.990" and "textbf" in latex_row(with_published, "good")[0]


def test_one_table_over_several_splits(out, csv, capsys):
    scores = csv.xs(("all", "weak"), level=["subset", "method"]).fmax[["MF", "BP", "CC"]]
    expected = [f"{score:.3f}" for score in (*scores, scores.mean())]
    assert latex_row(cafabench.latex_table(split="toy,other", out=out), "weak") == expected * 2
    print_boards(open_boards([], ["toy", "other"], out, None))
    lines = capsys.readouterr().out.splitlines()
    assert next(line for line in lines if line.startswith("weak")).count(expected[-1]) == 2
    assert next(line for line in lines if line.startswith(HOSTILE)).rstrip().endswith("-")


@pytest.fixture(scope="module")
def chromium(program, tmp_path_factory):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    quiet = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
    for flag in ("headless", *quiet.split(), f"user-data-dir={tmp_path_factory.mktemp('chromium')}"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, driver, out):
        self.driver, self.out = driver, out

    def open(self, view="", path="toy/index.html"):
        self.driver.get("about:blank")
        self.driver.get((self.out / path).as_uri() + view)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def each(self, selector, expression="node.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map(node => {expression})"
        return self.driver.execute_script(script, selector)

    def choose(self, **menus):
        for menu, value in menus.items():
            self.find(f"#{menu} option[value='{value}']").click()

    def column(self, name):
        methods = self.each("#scores tbody tr", "node.dataset.method")
        return dict(zip(methods, self.each(f"#scores [data-column={name}]"), strict=True))

    def state(self):
        return self.each("select", "node.value"), self.each("h2, #scores tr"), self.each("#plots g", "node.outerHTML")

    def wait_for(self, state):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, 10, 0.05).until(lambda driver: self.state() == state)


@pytest.fixture
def page(chromium, out):
    yield Page(chromium, out)
    assert chromium.get_log("browser") == []
    assert chromium.execute_script("return [window.hit, performance.getEntriesByType('resource')]") == [None, []]


def test_every_number_on_the_page_is_the_csvs(page, csv):
    for (aspect, subset), rows in csv.groupby(["aspect", "subset"]):
        page.open(f"#aspect={aspect}&subset={subset}&metric=smin")
        rows = rows.droplevel(["aspect", "subset"]).sort_values("smin")
        assert list(page.column("smin")) == rows.index.tolist()
        for metric in METRICS:
            assert page.column(metric) == {label: f"{x:.3f}".replace("nan", "-") for label, x in rows[metric].items()}
        intervals = [f"{row.smin_low:.3f}-{row.smin_high:.3f}" for row in rows.itertuples()]
        assert page.each("#scores tbody td:nth-child(3)") == intervals


def test_the_address_holds_the_view_through_back_and_reload(page):
    page.open()
    first = page.state()
    page.choose(aspect="BP")
    second = page.state()
    page.choose(subset="no-knowledge", metric="aupr", against="weak")
    page.find("#sort-method").click()
    page.find("#show-0").click()
    last, link = page.state(), page.driver.current_url
    assert "AUPR: BP (biological process), no-knowledge targets (n = 30)" in last[1] and first != second != last

    page.driver.refresh()
    page.wait_for(last)
    page.find("nav a").click()
    page.driver.back()
    page.wait_for(last)
    page.driver.execute_script("history.go(-5)")
    page.wait_for(second)
    page.driver.back()
    page.wait_for(first)
    page.open(link[link.index("#") :])
    assert page.state() == last
    page.open("#aspect=nonsense&sort=constructor&highlight=nobody&against=<b>")
    assert page.state() == first


def test_sorting_and_hiding_keep_the_keyboards_focus(page):
    page.open("#aspect=MF")
    page.find("#sort-smin").send_keys(" ")
    assert list(page.column("smin")) == ["good", HOSTILE, "weak"]
    page.driver.switch_to.active_element.send_keys(" ")
    assert list(page.column("smin")) == ["weak", HOSTILE, "good"]
    assert page.each("[aria-sort=descending] button", "node === document.activeElement") == [True]

    page.find("#show-1").send_keys(" ")
    assert page.each("#plots g", "node.dataset.method") == ["good", "weak"] * 2
    page.driver.switch_to.active_element.send_keys(" ")
    page.find("#highlight-2").send_keys(" ")
    assert page.each("#plots g", "node.getAttribute('class')") == ["faded", "faded", "highlighted"] * 2
    assert page.driver.switch_to.active_element.get_attribute("id") == "highlight-2"


def test_any_method_can_be_compared_with(page, csv):
    page.open("#aspect=BP&metric=smin")
    assert page.column("verdict")["good"] == "the reference" and page.column("verdict")["weak"] == "worse"
    page.choose(against="weak")
    smin = csv.smin["BP", "all"]
    assert page.column("difference")["good"] == f"{smin.good - smin.weak:+.3f}"
    low, high = map(float, page.column("difference-interval")["good"].split(" to "))
    assert low < smin.good - smin.weak < high < 0 and page.column("verdict")["good"] == "better"


def test_on_a_phone_names_stay_beside_their_numbers(page):
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    page.open()
    page.driver.execute_script("document.querySelector('.wide').scrollLeft = 10000")
    edges = "[node.getBoundingClientRect().left, node.getBoundingClientRect().right]"
    for left, right in page.each("#scores tbody tr > :is(:first-child, :last-child)", edges):
        assert 0 <= left < right <= 360
    assert page.each("html", "node.scrollWidth") == [360]
    page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_the_index_leads_to_pages_where_a_method_keeps_its_look(page):
    looks = []
    for split in ("other", "toy"):
        page.open(path="index.html")
        assert page.each("#overview tbody th") == ["good", f"{HOSTILE} †", "weak"]
        page.find(f"a[href^={split}]").click()
        looks.append(page.each("#plots [data-method=weak] polyline", "node.outerHTML"))
        published = {"other": ["Theirs", "0.980"], "toy": []}[split]
        assert page.each("#published tbody tr > *") == published and "Theirs" not in page.column("fmax")
    assert looks[0] == looks[1] != []
    assert "each family once" in page.find("#strata").text and "Lower is better" in page.find("body").text
