"""The same predictions and the same truth, in every layout that is read; and the layouts that must be asked about."""

import json
import lzma
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import world
from hypothesis import given
from hypothesis import strategies as st

from cafabench import InputError, load_split, read_ontology, score
from cafabench.datasets.readers import text
from cafabench.datasets.readers.annotations import read_annotations
from cafabench.datasets.readers.blocks import Parser
from cafabench.datasets.readers.formats import PAIR_FORMATS, TERM_FORMATS
from cafabench.datasets.readers.predictions import read_all_predictions

A, B, C, D = "GO:0003677", "GO:0003723", "GO:0016301", "GO:0016787"
SCORED = {("P1", A, 0.9), ("P1", B, 0.8), ("P2", C, 0.7)}
PAIRS = {(protein, term) for protein, term, _ in SCORED}
E = "PMID:1\tECO:0000314\t\t\t2020-01-01"
MD5 = "a1" * 16


def table(*lines):
    """Lines in which » is a tab, <A> to <D> are terms, and <E> ends a GPAD row."""
    written = "".join(f"{line}\n" for line in lines).replace("»", "\t")
    return re.sub("<([A-E])>", lambda match: globals()[match[1]], written)


def long(header, template):
    rows = (template.format(protein, term, score, n=n) for n, (protein, term, score) in enumerate(sorted(SCORED), 1))
    return table(*header, *rows)


def gaf(protein, term, qualifier="enables", code="IDA", kind="protein", name="a name", database="UniProtKB"):
    return (
        f"{database}»{protein}»sym»{qualifier}»{term}»PMID:1»{code}»»F»{name}»ORF1|X»{kind}»taxon:9606»20200101»GOA»»"
    )


WITH_SCORES = {
    "an E-value before the score": long(["sequence_name»go_id»evalue»score"], "{}»{}»1e-9»{}"),
    "a score by another name": long(["protein,GO,final_score"], "{},{},{}"),
    "terms under any heading": long(["Protein,GO_term/EC_number,Score,GO_term/EC_number name"], "{},{},{},a name"),
    "a name under the heading term": long(["protein»term»id»score"], "{}»binding»{}»{}"),
    "a label that must not filter": long(["protein»term»score»label"], "{}»{}»{}»0"),
    "R's write.table": long(['"protein" "term" "score"'], '"{n}" "{}" "{}" {}'),
    "R without quotes": long(["protein»term»score"], "{n}»{}»{}»{}"),
    "R's V1 to V3": long(['"V1" "V2" "V3"'], '"{n}" "{}" "{}" {}'),
    "R without column names": long([], '"{n}" "{}" "{}" {}'),
    "R's write.csv2": table('"";"id";"go";"prob"', '"1";"P1";"<A>";0,9', '"2";"P1";"<B>";0,8', '"3";"P2";"<C>";0,7'),
    "pandas without names": long([",0,1,2"], "{n},{},{},{}"),
    "an unnamed last column": long(["protein»term»score"], "{}»{}»{}»name {n}"),
    "a title of three words": long(["My best model"], "{} {} {}"),
    "PANNZER2": table(
        "qpid»ontology»goid»desc»ARGOT_score»ARGOT_PPV»ARGOT_rank",
        "P1»MF»0003677»x»10.8»0.9»1",
        "P1»MF»3723»x»9.6»0.8»2",
        "P2»MF»0016301»x»8.4»0.7»1",
    ),
    "DeepGOPlus": table("P0", "P1»<A>|0.9»<B>|0.8", "P3", "P2»<C>|0.7"),
    "one pair in a cell": long([], "{}»{}|{}"),
    "pairs along a row": table("P2»<C>»0.7", "P1»<A>»0.9»<B>»0.8"),
    "pairs with spaces": table("P1 <A> 0.9 <B> 0.8", "P2 <C> 0.7"),
    "pairs with commas": table("P1,<A>,0.9,<B>,0.8", "P2,<C>,0.7,,"),
    "pairs with decimal commas": table("P1;<A>;0,9;<B>;0,8", "P2;<C>;0,7"),
    "pairs in brackets": table("protein»predictions", "P1»<A> (0.9); <B> (0.8)", "P2»<C> (7e-1)"),
    "pairs as Python prints them": table("id,go", "P1,\"[('<A>', 0.9), ('<B>', 0.8)]\"", "P2,\"{'<C>': 0.7}\""),
    "numbered pairs": table("protein,go1,score1,go2,score2", "P1,<A>,0.9,<B>,0.8", "P2,<C>,0.7,,"),
    "wide": table("protein»<A>»<B>»<C>", "P1»0.9»0.8»0", "P2»»NA»0.7"),
    "wide from pandas": table(",<A>,<B>,<C>", "P1,0.9,0.8,", "P2,,,0.7"),
    "wide from R": table('"<A>" "<B>" "<C>"', '"P1" 0.9 0.8 NA', '"P2" NA NA 0.7'),
    "wide with R's names": table('"","GO.0003677","GO.0003723","GO.0016301"', '"P1",0.9,0.8,0', '"P2",0,0,0.7'),
    "wide with more columns": table("<A>;<B>;Entry;length;<C>", "0,9;0,8;P1;300;0", "0;0;P2;200;0,7"),
    "DeepFRI": json.dumps({"pdb_chains": ["P1", "P2"], "Y_hat": [[0.9, 0.8, 0], [0, 0, 0.7]], "goterms": [A, B, C]}),
    "NOT in predictions": long(["protein»term»score»qualifier", "P9»<D>»1»NOT"], "{}»{}»{}»"),
}
WITHOUT_SCORES = {
    "two columns": long([], "{}»{}"),
    "with aspects": long([], "{}»{}»MFO"),
    "with names": long(["gene»GO ID»GO name"], "{}»{}»some activity"),
    "topGO": table("P1»<A>, <B>", "P3»", "P2»<C>"),
    "goatools": table("P1»<A>;<B>", "P2»<C>"),
    "a list after a space": table("P1 <A>,<B>", "P2 <C>"),
    "a list in a CSV": table("P2,<C>", 'P1,"<A>,<B>"'),
    "WEGO": table("P2»<C>", "P3", "P1»<A>»<B>"),
    "sources in brackets": table("P1»<A>(InterPro)|<B>(PANTHER)", "P2»<C>(InterPro)"),
    "names before ids": table("id»functions", "P1»binding [<A>]; 4 iron, 4 sulfur [<B>]", "P2»CCR4-NOT 1,3 [<C>]"),
    "a column for each aspect": table("protein»MF»BP»CC", "P1»<A>,<B>»»-", "P2»»»<C>"),
    "Blast2GO": table("P1»<A>»60S ribosomal protein", "P1»<B>", "P2»<C>»kinase", "P2»EC:2.7.1.1"),
    "InterProScan": table(
        f"P2»{MD5}»250»Coils»Coil»Coil»5»90»-»T»01-01-2025",
        f'P1»{MD5}»250»Pfam»PF1»"A domain»5»90»1.0E-20»T»01-01-2025»IPR1»A family»<A>(InterPro)|<B>(PANTHER)»-',
        f"P2»{MD5}»250»Pfam»PF1»Like GO:0016787»5»90»0.5»T»01-01-2025»IPR1»A family»<C>»-",
    ),
    "eggNOG-mapper": table(
        "## emapper-2.1.12",
        "#query»seed_ortholog»evalue»score»Description»GOs»EC",
        "P1»1.X»1e-50»300.0»A protein»<A>,<B>»-",
        "P3»1.X»1e-50»0.5»A protein»-»-",
        "P2»1.X»1e-50»300.0»A protein»<C>»-",
        "## 3 queries scanned",
    ),
    "UniProt": table(
        "Entry»Entry Name»Subcellular location [CC]»Gene Ontology (molecular function)»Gene Ontology IDs",
        "P1»A_HUMAN»Nucleus {ECO:0000269|PubMed:1}»x [<A>]»<A>; <B>",
        "P2»B_HUMAN»»y [<C>]»<C>",
        "P3»C_HUMAN»»»",
    ),
    "DeepFRI's table": table(
        "### GO-terms (molecular_function)",
        "<A>»<B>»<D>",
        "### PDB-chain»GO-terms (molecular_function)»GO-terms (biological_process)»GO-terms (cellular_component)",
        "P1»<A>»»<B>",
        "P2»<C>»»",
    ),
    "GAF": table(gaf("P1", A), gaf("P1", B), gaf("P2", C), gaf("P2", D, "NOT|enables")),
}
ANNOTATIONS = {
    "NOT enables": long(["protein»term»relation", "P2»<D>»NOT enables"], "{}»{}»enables"),
    "NOT under any heading": long(["protein»term»how", "P2»<D>»NOT|enables"], "{}»{}»enables"),
    "NOT without a header": long(["P2»<D>»NOT enables"], "{}»{}»"),
    "NOT after a code": long(["P2»<D>»IDA»NOT"], "{}»{}»IDA»"),
    "negated": long(["protein»term»negated", "P2»<D>»True"], "{}»{}»False"),
    "a numbered class": long(["protein»term»label"], "{}»{}»7"),
    "labels": long(["protein,term,label", "P2,<D>,0"], "{},{},1"),
    "labels beside scores": long(["protein,term,score,y_true", "P2,<D>,0.5,False"], "{},{},{},True"),
    "labels without a header": long(["P2»<D>»0"], "{}»{}»1.0"),
    "a table of labels": table("protein»<A>»<B>»<C>", "P1»1»1»0", "P2»0»0»1"),
    "GO Evidence Code": long(["Gene»GO ID»GO Evidence Code", "P2»<D>»IEA"], "{}»{}»IDA"),
    "ECO classes": long(["gene»term»ECO", "P2»<D>»ECO:0007669"], "{}»{}»ECO:0000314"),
    "related terms": long(["protein»term»evidence»With/From"], "{}»{}»IC»<D>"),
    "gene2go": long(
        ["#tax_id»GeneID»GO_ID»Evidence»Qualifier»GO_term", "1»P2»<D>»IDA»NOT enables»x", "1»P1»<D>»IEA»enables»x"],
        "1»{}»{}»IDA»enables»x",
    ),
    "QuickGO": long(
        [
            "GENE PRODUCT DB»GENE PRODUCT ID»QUALIFIER»GO TERM»ECO ID»GO EVIDENCE CODE»WITH/FROM",
            "ComplexPortal»CPX-1»enables»<D>»ECO:0000314»IDA»",
            "UniProtKB»P2»NOT|enables»<D>»ECO:0000314»IDA»",
        ],
        "UniProtKB»{}»enables»{}»ECO:0000305»IC»<D>",
    ),
    "HPO's diseases": long(
        ["#version: 1", "database_id»disease_name»qualifier»hpo_id»evidence»frequency", "P2»x»NOT»<D>»PCS»"],
        "{}»x»»{}»IEA»1/2",
    ),
    "HPO's genes": long(["hpo_id»ncbi_gene_id»gene_symbol»frequency", "<D>»P1»SYM»0/5"], "{1}»{0}»SYM»-"),
    "GAF with other products": table(
        gaf("", D, database=""),
        gaf("P1", A, kind="gene"),
        gaf("CPX-1", D, kind="protein_complex"),
        gaf("P1", B, kind="mRNA"),
        gaf("S1", D, kind="snoRNA"),
        gaf("P2", C),
    ),
    "GAF with a tab in a cell": table(gaf("P1", A, name='"a»b"'), gaf("P1", B), gaf("P2", C, name='"a»b"')),
    "GAF with stray quotes": table(gaf("P1", A, name='"a'), gaf("P1", B, name='"a" b'), gaf("P2", C, name="5\"")),
    "GPAD 1": long(["RNAcentral»URS1»enables»<D>»<E>"], "X»{}»enables»{}»<E>"),
    "GPAD 2": long(["ComplexPortal:CPX-1»»RO:1»<D>»<E>"], "SGD:{}»»RO:1»{}»<E>"),
}  # fmt: skip


@pytest.fixture(scope="module")
def ontology(tmp_path_factory):
    path = tmp_path_factory.mktemp("layouts") / "go.obo"
    path.write_text(world.obo({"GO:0003674": []} | {term: ["GO:0003674"] for term in (A, B, C, D)}, lambda _: "x"))
    return read_ontology(path)


@pytest.fixture
def file(tmp_path):
    def write(content, settings=""):
        (tmp_path / "a.txt").write_text(content)
        return f"{tmp_path / 'a.txt'}{settings}"

    return write


def predicted(source, ontology):
    proteins, (reading,) = read_all_predictions([source], ontology)
    rows = (row for block in reading.scores for row in zip(*block, strict=True))
    return {(proteins[protein], ontology.terms[term], round(float(score), 6)) for protein, term, score in rows}


def annotated(source, ontology, **options):
    rows = read_annotations(source, ontology, **options).rows
    return set(zip(rows["protein"].to_pylist(), rows["term"].to_pylist(), strict=True))


@pytest.mark.parametrize("layout", WITH_SCORES)
def test_predictions_with_scores(file, ontology, layout):
    assert predicted(file(WITH_SCORES[layout]), ontology) == SCORED


@pytest.mark.parametrize("layout", WITH_SCORES)
def test_predictions_never_pass_for_a_truth(file, ontology, layout):
    if layout == "a label that must not filter":
        assert annotated(file(WITH_SCORES[layout]), ontology) == set()
    else:
        with pytest.raises(InputError, match="look like predictions"):
            annotated(file(WITH_SCORES[layout]), ontology)


@pytest.mark.parametrize("layout", WITHOUT_SCORES)
def test_lists_of_terms_are_predictions_of_1_or_a_truth(file, ontology, layout):
    path = file(WITHOUT_SCORES[layout])
    assert predicted(path, ontology) == {(*pair, 1) for pair in PAIRS}
    assert {pair for pair in annotated(path, ontology) if pair[1] in ontology.index} == PAIRS


@pytest.mark.parametrize("layout", ANNOTATIONS)
def test_annotations(file, ontology, layout):
    assert annotated(file(ANNOTATIONS[layout]), ontology) == PAIRS


@pytest.mark.parametrize(
    "layout",
    [
        "NOT enables",
        "negated",
        "a table of labels",
        "GO Evidence Code",
        "gene2go",
        "QuickGO",
        "GAF with other products",
    ],
)
def test_the_rules_for_rows_hold_in_every_container(file, ontology, tmp_path, layout):
    path = file(ANNOTATIONS[layout])
    header = None if layout.startswith("GAF") else 0
    frame = pd.read_csv(path, sep="\t", header=header)
    frame.rename(columns=str).to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", index=False, header=header == 0)
    expected = read_annotations(path, ontology)
    for source in (frame, tmp_path / "a.parquet", tmp_path / "a.xlsx"):
        assert read_annotations(source, ontology) == expected


def test_tables_in_memory(ontology, tmp_path):
    frame = pd.DataFrame(sorted(SCORED), columns=["protein", "term", "score"])
    pivoted = frame.pivot(index="protein", columns="term", values="score")
    pivoted.to_parquet(tmp_path / "wide.parquet")
    pivoted.rename_axis(None).astype("float32").to_parquet(tmp_path / "unnamed.parquet")
    frame[::-1].iloc[[0, 2, 1]].to_parquet(tmp_path / "shuffled.parquet")
    for source in (
        *tmp_path.iterdir(),
        pivoted,
        pivoted.reset_index(),
        pivoted.astype("Float64"),
        frame.pivot(index="protein", columns="term"),
        frame.set_index("protein"),
        frame.set_index(["protein", "term"]),
        frame.set_index(["protein", "term"])["score"],
        frame.astype(str),
        frame.assign(note=[1, "mixed", None]),
    ):
        assert predicted(source, ontology) == SCORED
    assert annotated(frame.groupby("protein")["term"].agg(list).reset_index(), ontology) == PAIRS


def test_a_workbook_with_several_sheets_needs_one_named(ontology, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as workbook:
        pd.DataFrame({"note": ["see the next sheet"]}).to_excel(workbook, sheet_name="About")
        pd.DataFrame([[101, A, 0.5]], columns=["gene", "term", "score"]).to_excel(workbook, sheet_name="GO", startrow=2)
    with pytest.raises(InputError, match="has the sheets About, GO"):
        predicted(tmp_path / "a.xlsx", ontology)
    assert predicted(f"{tmp_path}/a.xlsx[sheet=GO]", ontology) == {("101", A, 0.5)}


@pytest.mark.parametrize(
    ("content", "problem", "remedy"),
    [
        (long(["accession,go_id,count,final_score"], "{},{},1,{}"), "names the score", "score=final_score"),
        (long(["query»go»evalue"], "{}»{}»{}"), "no heading that names the score", "score=3"),
        (long(["seq go pval"], "{} {} {}"), "no heading that names the score", "score=pval"),
        (long(["who»what»how sure"], "{}»{}»{}"), "no heading that names the score", "score=how sure"),
        (long(["protein»term»score»probability"], "{}»{}»0.1»{}"), "score and probability", "score=probability"),
        (long(["query»target»term»score"], "{}»Q9»{}»{}"), "query and target", "protein=query"),
        (long(["name»species»term»score"], "{}»yeast»{}»{}"), "no heading that names the protein", "protein=name"),
        (long(["protein»true_go»my_go»score"], "{}»<D>»{}»{}"), "terms in more than one column", "term=my_go"),
        (long([], "{1}»{0}»{2}"), "has terms in column 1", "protein=2,term=1"),
        (long([], "{}»MF»{}»{}"), "has terms in column 3", "term=3,score=4"),
        (long([], "{}»{}»a name»{}"), "line 1: the score 'a name' is not a number", "score=4"),
        (long([], "{}»{}»{}»<D>"), "line 1: GO:0016787 has no score", "term=2"),
    ],
    ids=lambda value: value[:25],
)  # fmt: skip
def test_an_unclear_table_is_refused_until_its_columns_are_named(file, ontology, content, problem, remedy):
    with pytest.raises(InputError, match=problem):
        predicted(file(content), ontology)
    assert predicted(file(content, f"[{remedy}]"), ontology) == SCORED


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (long(["a,term,b,c"], "{},{},{},1"), "", r"1 'a', 2 'term', 3 'b', 4 'c'.*\[protein=…,term=term,score=…\]"),
        (long([], "{}»{}»{}"), "[scor=3]", "cannot take the setting 'scor'"),
        (long([], "{}»{}»{}"), "[format=blast]", "'blast' is not a format"),
        (long([], "{}»{}»{}"), "[format=eggnog]", "lacks the column"),
        (long([], "{}»{}»{}"), "[score=9]", "has no column '9'"),
        (long([], "{}»{}»{}"), "[protein=2,term=2]", "one column twice"),
        (table("P1»<A>»x"), "", "line 1: the score 'x' is not a number"),
        (table("P1»<A>»low"), "", "line 1: the score 'low' is not a number"),
        (table("id»go", "P1»<A>»0.5"), "", "no heading that names the score"),
        (table("P1»<A>", "P2»<A>; NOT enables <B>"), "", "line 2: a term here is negated"),
        (table("P1»<A>»NaN"), "", "line 1: the score 'NaN' is not a number"),
        (table("P1»<A>»NA"), "", "line 1: the score 'NA' is not a number"),
        (table("P1»<A>|0.5", "", "P2»<A>|87"), "", "line 3: the score 87.0 is not between"),
        (table("P1»<A>|binding|0.5"), "", "line 1: this row has a number that follows no term"),
        (table("id»<A>»<B>", "P1»0.5»0.5", "P2»0.5»-3"), "", "line 3: the score -3 is not between"),
        (table(*["P1»<A>»0.5"] * 300, "P2»<A>»0.5»<B>»0.4"), "", "line 301: column 4 holds 'GO:0003723'"),
        (table(*["P1»<A>"] * 300, "P2»<A>»0.5"), "", "line 301: column 3 holds '0.5'"),
        (table("id»go»note", *["P1»<A>»x"] * 300, "P2»<A>»NOT"), "", "line 302: column 3 holds 'NOT'"),
        (table("P1»<A>»1", "P2»<A>»high"), "", "line 2: the score 'high' is not a number"),
        ('{"pdb_chains": ["P1"], "Y_hat": [[0.5', "", "line 1: this is not whole JSON"),
    ],
    ids=lambda value: value[:25],
)  # fmt: skip
def test_refusals(file, ontology, content, settings, message):
    with pytest.raises(InputError, match=message):
        predicted(file(content, settings), ontology)


@given(
    content=st.sampled_from([*WITH_SCORES.values(), *WITHOUT_SCORES.values(), *ANNOTATIONS.values()]),
    place=st.integers(0, 500),
    piece=st.sampled_from([*'\t\n ,;|"#0é', "", "NOT", A]),
)
def test_a_damaged_file_reads_the_same_on_both_paths_or_is_refused(file, ontology, content, place, piece):
    path = file(content[: place % len(content)] + piece + content[place % len(content) + 1 :])

    def outcome(read):
        try:
            return read(path, ontology)
        except InputError as error:
            return str(error)

    fast = list(map(outcome, (predicted, annotated)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Parser, "_with_arrow", Parser._by_line)
        assert fast == list(map(outcome, (predicted, annotated)))


def test_rows_past_what_memory_holds_are_refused(file, ontology, monkeypatch):
    monkeypatch.setattr("cafabench.datasets.readers.predictions.most_in_memory", lambda _: 2)
    with pytest.raises(InputError, match="more than 2 rows to score"):
        score(file(long([], "{}»{}»{}")), ontology, pd.DataFrame(sorted(PAIRS)))


@pytest.mark.parametrize("label", ["maybe", "3"])
def test_a_damaged_label_is_refused(file, ontology, label):
    with pytest.raises(InputError, match=f"line 4: the label '?{label}"):
        annotated(file(table("protein,term,label", "P1,<A>,1", "P1,<B>,0", f"P2,<C>,{label}")), ontology)


def test_a_list_far_down_a_clean_file_is_read(file, ontology, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 1000)
    content = table(*["P2»<C>»0.7"] * 300, "P1»<A>|<B>»0.5")
    assert predicted(file(content), ontology) == {("P2", C, 0.7), ("P1", A, 0.5), ("P1", B, 0.5)}


def test_settings_override_a_format(file, ontology):
    assert {score for *_, score in predicted(file(WITH_SCORES["PANNZER2"], "[score=none]"), ontology)} == {1}
    assert annotated(file(ANNOTATIONS["HPO's genes"], "[protein=gene_symbol]"), ontology) == {
        ("SYM", t) for _, t in PAIRS
    }
    assert annotated(file(ANNOTATIONS["gene2go"], "[codes=IEA]"), ontology) == {("P1", D)}
    assert annotated(file(long([], "{}»{}»{}"), "[score=none]"), ontology) == PAIRS


def test_gaf_and_gpad_agree_on_a_protein_and_its_details(file, ontology):
    for line in (
        gaf("MGI:11", A, database="MGI") + "\n" + gaf("P11111", B),
        "MGI»MGI:11»enables»<A>»<E>\nUniProtKB»P11111-2»enables»<B>»<E>",
        "MGI:MGI:11»»RO:1»<A>»<E>\nUniProtKB:P11111:PRO_01»»RO:1»<B>»<E>",
    ):  # fmt: skip
        rows = read_annotations(file(table(line)), ontology).rows.to_pydict()
        assert (rows["protein"], rows["date"]) == (["MGI:11", "P11111"], ["20200101"] * 2)
    rows = read_annotations(file(table(gaf("S1", A))), ontology).rows.to_pydict()
    assert (rows["synonyms"], rows["taxon"]) == (["sym|ORF1|X"], ["9606"])


def test_a_flat_file_keeps_its_taxon_when_the_line_wraps(file, ontology):
    taxon = "OX   NCBI_TaxID=9606 {ECO:0000313|EMBL:A,", "OX   ECO:0000313|X};"
    entry = table("ID   A_HUMAN", "AC   P1;", *taxon, "DR   GO; <A>; F:b; IDA:X.", "//")
    assert read_annotations(file(entry), ontology).rows["taxon"].to_pylist() == ["9606"]


def test_the_manual_lists_each_format_as_its_record_does():
    page = (Path(__file__).parents[2] / "docs/files.md").read_text()
    for formats in (TERM_FORMATS, PAIR_FORMATS):
        rows = "".join(f"| `{format.name}` | {format.title} | {format.note} |\n" for format in formats)
        assert f"|---|\n{rows}\n" in page, f"docs/files.md needs these rows:\n{rows}"


@pytest.mark.parametrize(
    ("name", "protein", "terms"),
    [
        ("blast2go.annot", 0, slice(1, 2)),
        ("deepgoplus_wide.tsv", 0, slice(1, None)),
        ("emapper2.annotations", 0, slice(9, 10)),
        ("emapper3.annotations", 0, slice(9, 10)),
        ("fantasia_topgo.txt", 0, slice(1, 2)),
        ("interproscan6.tsv", 0, slice(13, 14)),
        ("kaggle_cafa6_sample.tsv", 0, slice(1, 3)),
        ("pannzer2_GO.out", 0, slice(2, 6, 3)),
        ("topgo_geneid2go.map", 0, slice(1, 2)),
        ("uniprot_2019.tsv", 1, slice(14, 18)),
        ("deepfri_scores.json", None, None),
    ],
)
def test_real_output_equals_a_plain_reading(shared, name, protein, terms):
    ontology = load_split("human").ontology
    path = shared / "samples/tools" / f"{name}.xz"
    content = lzma.decompress(path.read_bytes()).decode()
    if name.endswith("json"):
        saved = json.loads(content)
        rows = [
            (chain, term, score)
            for chain, scores in zip(saved["pdb_chains"], saved["Y_hat"], strict=True)
            for term, score in zip(saved["goterms"], scores, strict=True)
        ]
    else:
        rows = []
        for fields in (line.split("\t") for line in content.splitlines() if line[0] != "#"):
            cells = ("GO:" if name.startswith("pannzer") else "") + "|".join(fields[terms])
            accession = re.sub(r"^(?:sp|tr)\|(\w+)\|.*", r"\1", fields[protein])
            rows += [(accession, term, score or 1) for term, score in re.findall(r"(GO:\d{7})(?:\|([\d.]+))?", cells)]
    positions = ontology.vocabulary().find([term for _, term, _ in rows])
    expected = {
        (row[0], ontology.terms[at], round(float(row[2]), 6))
        for row, at in zip(rows, positions, strict=True)
        if at >= 0
    }
    assert np.mean(positions >= 0) > 0.9 and predicted(path, ontology) == expected
