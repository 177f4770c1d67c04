"""One pass over a submission, which gathers what each rule finds."""

import codecs
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from cafabench.annotation.competitions import competition_named
from cafabench.annotation.validation.file_rules import TERM_NUMBERS, Line, check_frame, check_pairs, check_sentences
from cafabench.annotation.validation.findings import Finding, Validation, merged
from cafabench.annotation.validation.row_rules import Listed, check_rows
from cafabench.datasets.arrays import Ints, contiguous, to_arrow, to_numpy
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.fasta import read_fasta
from cafabench.datasets.readers.obo import as_ontology
from cafabench.datasets.readers.source import FilePath
from cafabench.datasets.readers.text import SPREADSHEETS, open_text
from cafabench.datasets.recipes.bundled import newest_ontology
from cafabench.runtime.threads import in_order


def validate(
    file: FilePath,
    competition: str = "kaggle",
    *,
    targets: FilePath | Iterable[str] | None = None,
    ontology: FilePath | Ontology | None = None,
    jobs: int | None = None,
) -> Validation:
    """Check a submission against a competition's rules. It needs no truth, and reads the file once.

    Args:
        file: The submission, which may be compressed; `-` for standard input.
        competition: `kaggle` or `cafa`.
        targets: The competition's test set, as a FASTA file or ids. Other proteins then break a rule, and targets
            without a prediction are counted.
        ontology: The competition's GO, as an OBO file or an `Ontology`. Other terms then break a rule. Without it,
            terms that the newest bundled GO lacks are only counted.
        jobs: Cores to use; all by default.

    Returns:
        The verdict, `passed`, and one of `findings` for each rule that is broken. Printing it gives the report.

    Raises:
        InputError: If a file cannot be read at all.

    Examples:
        >>> _ = Path("submission.tsv").write_text("P04637\\tGO:0005634\\t0.9312\\n")
        >>> result = cafabench.validate("submission.tsv", "kaggle")
        >>> result.passed, [finding.rule for finding in result.findings]
        (False, ['digits'])
    """
    rules = competition_named(competition)
    test_set = _test_set(targets)
    known_terms = _known_terms(ontology)
    findings = list(_check_encoding(file))
    frame: list[Line] = []
    sentences: list[Line] = []
    proteins: dict[str, int] = {}
    pairs = []
    lines_read = 0
    with open_text(file) as text:
        for contents in in_order(lambda block: check_rows(block, rules, test_set, known_terms), text.blocks(), jobs):
            lines = contents.block.lines
            for finding, places in contents.block.findings:
                [(number, example)] = _numbered(lines, places[:1], lines_read)
                findings.append(replace(finding, count=len(places), line=number, example=example))
            frame += _numbered(lines, contents.frame, lines_read)
            sentences += _numbered(lines, contents.sentences, lines_read)
            pairs.append(_positions(contents.proteins, proteins) * TERM_NUMBERS + contents.terms)
            lines_read += len(lines)

    all_pairs = np.concatenate(pairs)
    del pairs
    all_pairs.sort()
    findings += check_frame(frame, lines_read, rules)
    findings += check_sentences(sentences)
    findings += check_pairs(all_pairs, list(proteins))
    if not (len(all_pairs) or sentences or findings):
        findings.append(Finding("empty", "A submission has at least one prediction."))
    if test_set and (missing := [name for name in test_set.ids.to_pylist() if name not in proteins]):
        remark = "A target without a prediction scores 0."
        findings.append(Finding("missing targets", remark, len(missing), example=missing[0], fatal=False))
    return Validation(rules.name, len(all_pairs), len(proteins), merged(findings))


def _test_set(targets: FilePath | Iterable[str] | None) -> Listed | None:
    if targets is None:
        return None
    if isinstance(targets, str | os.PathLike):
        ids = contiguous(read_fasta(targets)["protein"])
    else:
        ids = pa.array(list(targets), pa.string())
    return Listed(ids, Finding("unknown proteins", "Each protein is in the test set."))


def _known_terms(ontology: FilePath | Ontology | None) -> Listed:
    if ontology is None:
        ontology = newest_ontology()
        remark = f"GO {ontology.version} lacks this term. To check against the competition's GO, give --ontology."
        finding = Finding("unknown terms", remark, fatal=False)
    else:
        ontology = as_ontology(ontology)
        finding = Finding("unknown terms", "Each term is a live term of the competition's GO.")
    return Listed(contiguous(ontology.table["term"]), finding)


def _check_encoding(file: FilePath) -> Iterator[Finding]:
    """What `open_text` forgives. Another program would take a byte order mark for part of the first id."""
    if Path(file).suffix.lower() in SPREADSHEETS:
        yield Finding("encoding", "The file is plain text, not a spreadsheet.")
    elif Path(file).is_file():
        with Path(file).open("rb") as raw:
            if raw.read(3) == codecs.BOM_UTF8:
                yield Finding("encoding", "The file is plain ASCII text, without a byte order mark.")


def _numbered(lines: pa.Array, places: Ints, lines_before: int) -> list[Line]:
    return list(zip((places + lines_before + 1).tolist(), lines.take(to_arrow(places)).to_pylist(), strict=True))


def _positions(names: pa.DictionaryArray, seen: dict[str, int]) -> Ints:
    """Each name's position among all those `seen`, which it joins if it is new."""
    indices = to_numpy(names.indices)
    positions = np.zeros(len(names.dictionary), np.int64)
    used = np.flatnonzero(np.bincount(indices))
    positions[used] = [seen.setdefault(name, len(seen)) for name in names.dictionary.take(to_arrow(used)).to_pylist()]
    return positions[indices]
