import csv
import gzip
import io
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import world
from hypothesis import given
from hypothesis import strategies as st

from cafabench import InputError, load_split, read_ontology
from cafabench.datasets import vocabulary
from cafabench.datasets.building.coexpression import most_correlated
from cafabench.datasets.building.hic import hic_network
from cafabench.datasets.readers import blocks, obo
from cafabench.datasets.readers.annotations import read_annotations
from cafabench.datasets.readers.fasta import read_fasta
from cafabench.datasets.readers.genome import read_contacts, read_spans
from cafabench.datasets.readers.pairs import read_complexes, read_pairs
from cafabench.datasets.readers.predictions import read_all_predictions
from cafabench.datasets.readers.vectors import read_vectors
from cafabench.datasets.vocabulary import Vocabulary


@pytest.fixture(scope="module")
def ontology(files):
    return read_ontology(files / "go.obo")


@pytest.fixture
def file(tmp_path):
    def write(content, name="input.txt"):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write


def gaf(protein, term, code="IDA", qualifier="", width=17):
    fields = [
        "UniProtKB",
        protein,
        "name",
        qualifier,
        term,
        "PMID:1",
        code,
        "",
        "F",
        'a "quoted name',
        "",
        "protein",
        "taxon:9606",
        "20190101",
        "GOA",
        "",
        "",
    ]
    return "\t".join(fields[:width]) + "\n"


def listed(pairs, spelling=0):
    return [tuple(map(str, pair)) for pair in zip(pairs.a[spelling], pairs.b[spelling], strict=True)]


def test_ids_are_matched_however_spelled(ontology):
    assert Vocabulary.of(["P12345", "NA", "00123"]).find(
        ["sp|P12345|NAME", "UniProtKB:P12345", "NA", "123", "p12345"]
    ).tolist() == [0, 0, 1, -1, -1]
    assert set(ontology.vocabulary().find(["go:1000002", "GO_1000002"])) == {ontology.index["GO:1000002"]}


def test_ontology_edges(file):
    extra = {"B": "relationship: part_of A ! x\nrelationship: regulates C\nrelationship: part_of S\n"}
    ontology = read_ontology(
        file(
            world.obo({"R": [], "A": ["R"], "B": [], "C": ["R"], "S": []}, lambda t: "y" if t == "S" else "x", extra)
            + "\n[Typedef]\nid: part_of\nis_a: z\n"
        )
    )
    assert {ontology.terms[at] for at in ontology.ancestors[[ontology.index["B"]]].indices} == {"B", "A", "R"}
    assert read_ontology(file("\n".join(ontology.obo()), "again.obo")).table.equals(ontology.table)


def test_a_changed_or_damaged_cached_ontology_is_compiled_again(file, fresh_cache):
    assert len(read_ontology(file(world.obo({"R": [], "A": ["R"]})))) == 2
    (entry,) = (fresh_cache / "ontologies").iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"name of A", b"name of Z"))
    assert read_ontology(file(world.obo({"R": [], "A": ["R"]}))).names == ("name of A", "name of R")
    assert len(read_ontology(file(world.obo({"R": []})))) == 1


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (
            read_ontology,
            world.obo({"R": [], "A": ["R", "B"], "B": ["A"]}),
            r"line \d+: the ontology has a cycle through [AB], [AB]",
        ),
        (read_ontology, world.obo({"GO:2": ["GO:1"]}), "line 4: GO:2 is_a GO:1, which the file does not define"),
        (read_ontology, "[Term]\nname: x\n\n[Term]\nid: A\n", r"line 1: this \[Term\] has no id"),
        (read_ontology, "P1\tGO:1\n", "not an OBO ontology"),
        (read_fasta, ">a\nMK\n>b\nMA\n>a\nML\n", "line 5: a appears again with another sequence"),
        (read_fasta, ">a\nMK\n>b\n", "line 3: b has no sequence"),
        (read_fasta, ">a\nMK?\n", "holds '\\?'"),
        (read_fasta, ">a\n" + "M" * 100_001, "more than 100,000 residues"),
        (read_fasta, "P1\tGO:1\n", "not FASTA"),
        (read_fasta, ">a\nMK\n>gene\n" + "ATGCCN" * 6, "line 3: gene is DNA or RNA"),
        (read_contacts, "1\t0\t9\t1\t0\t9\t1,500\n", "line 1: the comma in 1,500"),
        (read_contacts, "1\t0\t9\t1\t0\t9\t1 500\n", "line 1: the count '1 500' is not a number"),
        (read_spans, "1\t1.000\t25.000\tA\n", "line 1: the point in 1.000"),
        (read_vectors, "gene\ta\tb\nx\t1\t2\ny\t1\n", "line 3: no value in 'y 1'. Each row needs 3 fields"),
        (read_vectors, "g\ta\tb\nx\t1\t#DIV/0!\ny\t1\t2\n", "line 2: the value '#DIV/0!' is not a number"),
        (read_vectors, "x\t1\t2\ny\t1\thigh\n", "line 2: the value 'high' is not a number"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_refusals(file, reader, content, message):
    with pytest.raises(InputError, match=message):
        reader(file(content))


def test_fasta_forms(file):
    rows = read_fasta(
        file("\ufeff; note\r\n>sp|P1|A_HUMAN Kinase OX=9606\r\nmk v\r\n\r\nLA*\r\n>NA\nM*K\n>P1\nMKVLA")
    ).to_pylist()
    assert [tuple(row.values()) for row in rows] == [("P1", "A_HUMAN", 9606, "MKVLA"), ("NA", "", 0, "MXK")]


def test_a_peptide_is_no_dna_and_kaggle_writes_the_taxon_after_the_id(file):
    rows = read_fasta(file(">P1 9606\nGCCNNGTAC\n>P2 14 kDa protein\n" + "GAGAGT" * 9)).to_pydict()
    assert (rows["protein"], rows["taxon"]) == (["P1", "P2"], [9606, 0])


def test_a_retired_parent_stands_for_its_replacement_across_batches(file, monkeypatch):
    monkeypatch.setattr(obo, "_STANZAS_AT_ONCE", 2)
    extra = {"OLD": "is_obsolete: true\nreplaced_by: A\n", "B": "is_a: R! no space before this comment\n"}
    ontology = read_ontology(
        file(world.obo({"C": ["OLD"], "R": [], "A": ["R"], "B": [], "OLD": []}, lambda _: "x", extra))
    )
    parents = zip(ontology.terms, ontology.table["parents"].to_pylist(), strict=True)
    assert {term: [ontology.terms[place] for place in places] for term, places in parents} == {
        "C": ["A"], "A": ["R"], "B": ["R"], "R": []
    }  # fmt: skip


NEARLY_IDS = "go:1000002", "HP:1000002", "GO:10000:2", "GO;1000002", "GO:0999:02", "GO:9999999", "GO:100000B"


@given(st.lists(st.sampled_from(["GO:1000002", "GO:1000003", *NEARLY_IDS])))
def test_ids_found_by_number_are_those_found_by_text(ontology, monkeypatch, names):
    monkeypatch.setattr(vocabulary, "_MANY", 0)
    expected = [ontology.index.get(name.upper(), -1) for name in names]
    assert ontology.vocabulary().find(names).tolist() == expected


@pytest.mark.parametrize("width", [15, 17])
def test_gaf_keeps_experimental_rows_without_not(file, ontology, width):
    rows = [
        ("A", "IDA", ""),
        ("B", "IEA", ""),
        ("C", "IMP", "NOT|enables"),
        ("D", "HDA", "contributes_to"),
        ("E", "IMP", "NOT"),
    ]
    path = file(
        "!gaf-version: 2.1\n"
        + "".join(gaf(protein, "GO:1000002", code, qualifier, width) for protein, code, qualifier in rows)
    )
    read = read_annotations(path, ontology)
    assert (read.rows["protein"].to_pylist(), read.left_out) == (
        ["A", "D"],
        {"NOT qualifier": 2, "other evidence code": 1},
    )
    assert read_annotations(path, ontology, codes=None).rows["protein"].to_pylist() == ["A", "B", "D"]


def test_gpad_2_and_tables_with_codes(file, ontology):
    gpad = (
        "!gpad-version: 2.0\nUniProtKB:A\t\tRO:1\tGO:1000002\tPMID:1\tECO:0000314\t\t\t2020\tx\n"
        "UniProtKB:B\tNOT\tRO:1\tGO:1000002\tPMID:1\tECO:0000314\t\t\t2020\tx\n"
    )
    for content in (
        gpad,
        "A\tGO:1000002\tIDA\nB\tGO:1000002\tIEA\n",
        "Evidence,term,gene\nIDA,GO:1000002,A\nIEA,GO:1000002,B\n",
    ):
        assert read_annotations(file(content), ontology).rows.select([0, 1, 2]).to_pylist() == [
            {"protein": "A", "term": "GO:1000002", "evidence": "IDA"}
        ]


@pytest.mark.parametrize("row", ["B\tGO:1000002\tGO:1000003", "B\tGO:1000002; GO:1000003"])
def test_several_terms_in_a_row_all_count(file, ontology, row):
    rows = read_annotations(file(f"A\tGO:1000002\n{row}\n"), ontology).rows
    assert rows.select([0, 1]).to_pydict() == {"protein": list("ABB"), "term": ["GO:1000002"] * 2 + ["GO:1000003"]}


def as_saved(rows, title="", **dialect):
    """A table as a spreadsheet saves it."""
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([[title]] * bool(title) + rows)
    return text.getvalue()


SAVED = pytest.mark.parametrize(
    "form",
    [
        {"delimiter": "\t"},
        {"delimiter": "\t", "title": "Exported at 10:30"},
        {"delimiter": "\t", "quoting": csv.QUOTE_ALL},
        {"delimiter": ","},
        {"delimiter": ";", "title": "My screen"},
    ],
    ids=str,
)


@SAVED
def test_gaf_and_gpad_from_a_spreadsheet(file, ontology, form):
    cases = [("A", "IDA", "0006003", ""), ("B", "IEA", "0007669", ""), ("C", "IDA", "0000314", "NOT")]
    gafs = [gaf(protein, "GO:1000002", code, negation)[:-1].split("\t") for protein, code, _, negation in cases]
    gpads = [["DB", one, negation, "GO:1000002", "PMID:1", f"ECO:{eco}", "", ""] for one, _, eco, negation in cases]
    gpads[0][2] = "enables"
    for rows in (gafs, gpads):
        read = read_annotations(file(as_saved(rows, **form)), ontology)
        assert read.rows.select([0, 2]).to_pylist() == [{"protein": "A", "evidence": "IDA"}]
        assert read.left_out == {"NOT qualifier": 1, "other evidence code": 1}


def test_a_damaged_first_row_is_no_title(file, ontology):
    with pytest.raises(InputError, match="line 1: no object_type"):
        read_annotations(file(gaf("A", "GO:1000002", width=9) + gaf("B", "GO:1000002")), ontology)


@SAVED
def test_physical_and_genetic_interactions_are_kept_apart(file, form):
    headings = ["Official Symbol Interactor B", "#BioGRID Interaction ID", "official symbol interactor A"]
    biogrid = [[*headings, "Experimental System Type"], ["B", 1, "A", "physical"], ["D", 2, "C", "genetic"]]
    mitab = [
        [f"uniprotkb:{a}", f"uniprotkb:{b}-2", *"----", f"psi-mi:{method}", *"--------"]
        for a, b, method in (("A", "B", '"MI:0018"(two hybrid)'), ("C", "D", '"MI:0254"(genetic interference)'))
    ]
    for rows in (biogrid, mitab):
        path = file(as_saved(rows, **form))
        found = {kind: listed(read_pairs(path, kind)) for kind in ("physical", "genetic", "functional")}
        assert found == {"physical": [("A", "B")], "genetic": [("C", "D")], "functional": [("A", "B"), ("C", "D")]}


@pytest.mark.parametrize(
    ("method", "kind", "counts_as"),
    [
        ('"MI:0018"(two hybrid)', '"MI:0915"(physical association)', ["physical"]),
        ('"MI:0428"(imaging technique)', '"MI:0403"(colocalization)', []),
        ('"MI:0045"(experimental interaction detection)', '"MI:2286"(functional association)', []),
        ('"MI:0085"(phylogenetic profile)', '"MI:0914"(association)', []),
        ('"MI:0045"(experimental interaction detection)', '"MI:0794"(synthetic genetic interaction)', ["genetic"]),
    ],
)
def test_mitab_kinds(file, method, kind, counts_as):
    path = file(
        "\t".join(["uniprotkb:A", "uniprotkb:B", *"----", f"psi-mi:{method}", *"----", f"psi-mi:{kind}", *"---"])
    )
    assert [wanted for wanted in ("physical", "genetic") if listed(read_pairs(path, wanted))] == counts_as


@pytest.mark.parametrize("header", ["a\tb\tsource\tkind\n", ""])
def test_a_pair_list_with_kinds_gives_each_its_own(file, header):
    path = file(header + "A\tB\tx\tphysical\nC\tD\ty\tgenetic\nE\tF\tz\texpression\n")
    assert [listed(read_pairs(path, kind)) for kind in ("physical", "genetic")] == [[("A", "B")], [("C", "D")]]


@SAVED
def test_string_links_keep_their_threshold_however_saved(file, form):
    rows = [["protein1", "protein2", "combined_score"], ["1.A", "1.B", 400], ["1.A", "1.C", 399]]
    assert listed(read_pairs(file(as_saved(rows, **form))), 1) == [("A", "B")]


def test_pair_lists_and_complexes(file):
    for content in (
        "a1\tb1\na2\tb2\n",
        "My screen\nprey,score,bait\nb1,1,a1\nb2,2,a2\n",
        "# note\na1 b1 0.9\na2 b2 0.8",
    ):
        assert listed(read_pairs(file(content))) == [("a1", "b1"), ("a2", "b2")]
    assert listed(read_complexes(file("c,a,b\nd,e,\n"))) == [("a", "b"), ("a", "c"), ("b", "c"), ("d", "e")]


def test_expression_forms(file):
    for content in (
        "gene\tt1\tt2\nNA\t1.5\tNA\ny\t-2\t3e1\n",
        "0,10,note,Gene,\n1.5,,some text,NA,\n-2,30,more,y,\n",
        "Run 7\n;1;2\nNA;1,5;\ny;-2;30\n",
        '"t1" "t2"\n"NA" 1.5 NaN\n"y" -2 30\n',
    ):
        genes, values = read_vectors(file(content))
        assert genes == ["NA", "y"]
        np.testing.assert_equal(values, [[1.5, np.nan], [-2, 30]])


def test_wide_vectors_with_gaps_are_never_read_line_by_line(file, monkeypatch):
    monkeypatch.delattr(blocks.Parser, "_by_line")
    values = np.random.default_rng(0).normal(size=(5, 1280))
    values[values > 2] = np.nan
    ids, found = read_vectors(file(pd.DataFrame(values, list("abcde")).to_csv(sep="\t", header=False)))
    np.testing.assert_equal((ids, found), (list("abcde"), values))


@pytest.mark.parametrize("missing", [0, 0.2])
def test_top_correlations_equal_pandas(missing):
    random = np.random.default_rng(0)
    values = np.where(random.random((1500, 12)) < missing, np.nan, random.normal(size=(1500, 12)))
    values[7] = 3
    expected = (
        pd.DataFrame(values.T).corr(min_periods=6).where(np.triu(np.ones((1500, 1500), bool), 1)).stack().nlargest(300)
    )
    assert list(zip(*most_correlated(values, 300), strict=True)) == list(expected.index)


def test_correlations_never_hold_all_pairs():
    tracemalloc.start()
    most_correlated(np.random.default_rng(0).normal(size=(8000, 10)), 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 * 8 / 2


def test_hic_from_text_and_from_cooler(file, tmp_path):
    import cooler

    bins = pd.DataFrame({"chrom": ["chr1", "chr1", "chr2"], "start": [0, 100, 0], "end": [100, 200, 100]})
    pixels = pd.DataFrame({"bin1_id": [0, 0, 0, 1], "bin2_id": [0, 1, 2, 1], "count": [9, 4, 5, 1]})
    cooler.create_cooler(str(tmp_path / "a.cool"), bins, pixels)
    text = world.tsv(tmp_path / "a.bg2", [(*bins.loc[a], *bins.loc[b], count) for a, b, count in pixels.to_numpy()])
    genes = file("track name=genes\n1\t0\t20\tA\n1\t60\t120\tB\n1\t90\t190\tC\n2\t5\t9\tD\n2\t500\t600\tE\n")
    for contacts in (text, tmp_path / "a.cool"):
        pairs = hic_network(contacts, genes, threshold=5)
        assert (sorted(listed(pairs)), pairs.left_out.total()) == ([("A", "B"), ("A", "D"), ("B", "D")], 1)


SEEDS = [
    world.obo({"R": [], "A": ["R"]}, extra={"A": "alt_id: Z\nreplaced_by: R\n"}),
    ">sp|P1|A OX=1\nMKV\n>b\nMA\n",
    gaf("A", "GO:1000002") * 2,
    "a\tb\nc\td\n",
    "g,1,2\nx,1,2\n",
    "ID   X\nAC   P1;\nDR   GO; GO:1; F:x; IDA:y.\n//\n",
    "protein1 protein2 combined_score\n1.a 1.b 500\n",
    "#BioGRID Interaction ID,Official Symbol Interactor A,Official Symbol Interactor B,Experimental System Type\n"
    "1,a,b,physical\n",
    "DB\tA\tenables\tGO:1000002\tPMID:1\tECO:0000314\t\t\n",
    'chr1,0,9,"a\nb"\n',
    "uniprotkb:A\tuniprotkb:B" + "\t-" * 40 + "\n",
]


@given(
    seed=st.sampled_from(SEEDS),
    edits=st.lists(st.tuples(st.integers(0, 400), st.text('\t\n ,;:|"#![]{}>*\\aZ1é\0\x1c', max_size=3)), max_size=5),
)
def test_every_parser_gives_a_result_or_a_clear_error(file, ontology, seed, edits):
    for at, piece in edits:
        seed = seed[: at % len(seed)] + piece + seed[at % len(seed) + 1 :] or " "
    path = file(seed)
    for reader in (
        read_ontology,
        read_fasta,
        read_pairs,
        read_complexes,
        read_vectors,
        read_spans,
        lambda path: read_annotations(path, ontology),
    ):
        try:
            assert reader(path) is not None
        except InputError as error:
            assert path.name in str(error)


class TestPublicSamples:
    """Each is compared with a plain reading of its lines."""

    @pytest.fixture
    def sample(self, shared):
        def load(name):
            with gzip.open(shared / "samples" / name, "rt") as lines:
                return shared / "samples" / name, [
                    line.rstrip("\n") for line in lines if line.strip() and line[0] not in "!#"
                ]

        return load

    @pytest.mark.parametrize(
        ("name", "qualifier"),
        [
            ("goa_yeast.gaf.gz", 3),
            ("test-qualifiers-2.2.gaf.gz", 3),
            ("goa_yeast.gpa.gz", 2),
            ("truncated-pombase.gpad.gz", 2),
        ],
    )
    def test_annotation_tables(self, sample, ontology, name, qualifier):
        path, lines = sample(name)
        expected = [
            (row[1], row[qualifier + 1]) for row in (line.split("\t") for line in lines) if "NOT" not in row[qualifier]
        ]
        rows = read_annotations(path, ontology, codes=None).rows.to_pandas()
        assert (
            list(zip(rows.protein, rows.term, strict=True)) == expected and not rows.evidence.str.contains("ECO").any()
        )

    @pytest.mark.parametrize(("name", "first"), [("P62258.dat.gz", "P62258"), ("uniprot_multi_ex.dat.gz", "P00750")])
    def test_flat_files(self, sample, ontology, name, first):
        path, lines = sample(name)
        rows = read_annotations(path, ontology, codes=None).rows
        assert rows["term"].to_pylist() == [line[9:19] for line in lines if line.startswith("DR   GO;")]
        assert rows["protein"][0].as_py() == first and "9606" in rows["taxon"][0].as_py()

    def test_interactions(self, sample):
        path, lines = sample("biogrid_tab3.txt.gz")
        assert listed(read_pairs(path), 3) == [tuple(line.split("\t")[7:9]) for line in lines]
        assert len(listed(read_pairs(path, "physical"))) == sum("\tphysical\t" in line for line in lines) < len(lines)
        for name in ("intact_10075675.mitab.gz", "mitab28.txt.gz"):
            path, lines = sample(name)
            expected = [
                tuple(re.findall(r"uniprotkb:(\w+)", line)[:2]) for line in lines if line.split("\t")[35:36] != ["true"]
            ]
            assert listed(read_pairs(path)) == expected
        path, lines = sample("string_links_detailed.txt.gz")
        assert listed(read_pairs(path)) == [
            tuple(line.split()[:2]) for line in lines[1:] if int(line.split()[-1]) >= 400
        ]

    def test_submissions_and_fasta(self, sample, ontology):
        ontology = load_split("human").ontology
        path, lines = sample("cafa_submission_TEST1_1_9606.txt.gz")
        _, (reading,) = read_all_predictions([path], ontology)
        expected = [float(line.split()[2]) for line in lines[2:-1] if line.split()[1] in ontology.index]
        assert (reading.account.rows, reading.scores[0][2].tolist()) == (len(lines) - 3, expected)
        with pytest.raises(InputError, match="Almost no term"):  # CAFA-pi ranks proteins for one process
            read_all_predictions([sample("cafapi_ZZZ_1_237561_0042710.txt.gz")[0]], ontology)
        path, lines = sample("uniprot_headers.fasta.gz")
        proteins = read_fasta(path).to_pydict()
        assert proteins["protein"] == [line.split("|")[1] for line in lines if line[0] == ">"]
        assert "".join(proteins["sequence"]) == "".join(line for line in lines if line[0] != ">").upper()
