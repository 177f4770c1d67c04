"""The rules that a submission's rows must each keep, checked on a block of text at a time.

This is deliberately not the scorer's reader, which forgives all that the competitions don't. Each distinct id and score
of a block is examined once.
"""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.annotation.competitions import Competition
from cafabench.annotation.validation.findings import Finding
from cafabench.datasets.arrays import Ints, Mask, to_arrow, to_numpy

FRAME = ("AUTHOR", "MODEL", "KEYWORDS", "ACCURACY", "END")
_TERM = r"GO:\d{7}"
_NUMBER = r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"


@dataclass(frozen=True)
class Listed:
    """The ids that a column may hold, and what to report of the others."""

    ids: pa.Array
    finding: Finding


@dataclass
class Block:
    """What a block holds. Its lines are numbered from 0."""

    lines: pa.Array
    findings: list[tuple[Finding, Ints]] = field(default_factory=list)  # each with its lines

    def report(self, finding: Finding, lines: Ints) -> None:
        if len(lines):
            self.findings.append((finding, lines))


@dataclass(frozen=True)
class Contents:
    block: Block
    frame: Ints  # the lines such as AUTHOR and END
    sentences: Ints  # the lines with free text
    predictions: Ints  # the lines with a protein, a GO id and a score
    proteins: pa.DictionaryArray  # of each prediction
    terms: Ints  # the number in each prediction's GO id


def check_rows(text: bytes, competition: Competition, targets: Listed | None, known_terms: Listed | None) -> Contents:
    block = Block(_lines(text))
    if competition.tabs_only:
        fields = pc.split_pattern(block.lines, "\t")
    else:
        fields = pc.ascii_split_whitespace(pc.ascii_ltrim_whitespace(block.lines))
    width = np.diff(to_numpy(fields.offsets))

    def column(number: int, lines: Ints) -> pa.DictionaryArray:
        return fields.values.take(to_arrow(to_numpy(fields.offsets)[lines] + number)).dictionary_encode()

    first = column(0, np.arange(len(width)))
    is_frame = _matches(first, f"({'|'.join(FRAME)})( .*)?")
    is_blank = to_numpy(pc.binary_length(block.lines)) == 0
    is_sentence = competition.free_text & (width == 4)
    is_sentence[is_sentence] = _matches(column(1, np.flatnonzero(is_sentence)), "Text")
    is_row = ~is_frame & ((width == 3) | is_sentence)
    parted = "parted by tabs" if competition.tabs_only else "parted by tabs or spaces"
    block.report(
        Finding("separator", f"A row has three fields, {parted}: protein, term and score."),
        np.flatnonzero(~is_row & ~is_frame & (competition.framed | ~is_blank)),
    )

    lines = np.flatnonzero(is_row)
    proteins, terms, scores = first.take(to_arrow(lines)), column(1, lines), column(2, lines)
    is_term = _matches(terms, _TERM)
    is_number = _matches(scores, _NUMBER)
    is_heading = ~is_term & ~is_number & ~is_sentence[lines]
    block.report(Finding("header", "The columns have no headings."), lines[is_heading])
    not_a_term = ~is_term & ~is_heading & ~is_sentence[lines]
    block.report(Finding("terms", "A term is a GO id, such as GO:0005634."), lines[not_a_term])
    well_named = _matches(proteins, competition.target.expression)
    block.report(Finding("ids", competition.target.rule), lines[~well_named & ~is_heading])

    values = _numbers(scores, _NUMBER, skip=0)
    in_range = is_number & (values >= 0) & (values <= 1)
    block.report(Finding("scores", "A score is a number above 0 and at most 1."), lines[~in_range & ~is_heading])
    block.report(Finding("zeros", "A score of 0 is not allowed: leave the row out."), lines[is_number & (values == 0)])
    too_long = is_number & ~_matches(scores, competition.digits.expression)
    block.report(Finding("digits", competition.digits.rule), lines[too_long])

    for listed, ids, well_formed in ((targets, proteins, well_named & ~is_heading), (known_terms, terms, is_term)):
        if listed:
            block.report(listed.finding, lines[well_formed & ~_each(ids, pc.is_in(ids.dictionary, listed.ids))])
    return Contents(
        block,
        frame=np.flatnonzero(is_frame),
        sentences=np.flatnonzero(is_sentence),
        predictions=lines[is_term],
        proteins=proteins.take(to_arrow(np.flatnonzero(is_term))),
        terms=_numbers(terms, _TERM, skip=len("GO:"))[is_term].astype(np.int32),
    )


def _lines(text: bytes) -> pa.Array:
    """Without the white space at their ends."""
    text = text if text.isascii() else text.decode(errors="replace").encode()
    ends = np.flatnonzero(np.frombuffer(text, np.uint8)[:-1] == ord("\n")) + 1
    offsets = np.concatenate([[0], ends, [len(text)]]).astype(np.int32)
    lines = pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))
    return pc.ascii_rtrim_whitespace(lines)


def _each(column: pa.DictionaryArray, of_distinct: pa.Array) -> Mask:
    """For each row, what was found out about its value."""
    return np.asarray(to_numpy(of_distinct.cast(pa.uint8())).astype(bool)[to_numpy(column.indices)])


def _matches(column: pa.DictionaryArray, expression: str) -> Mask:
    return _each(column, pc.match_substring_regex(column.dictionary, f"^(?:{expression})$"))


def _numbers(column: pa.DictionaryArray, expression: str, skip: int) -> np.ndarray:
    """The number after `skip` characters, or NaN where a value does not match."""
    readable = pc.indices_nonzero(pc.match_substring_regex(column.dictionary, f"^(?:{expression})$"))
    numbers = np.full(len(column.dictionary), np.nan)
    digits = pc.utf8_slice_codeunits(column.dictionary.take(readable), skip)
    numbers[to_numpy(readable)] = to_numpy(digits.cast(pa.float64()))
    return numbers[to_numpy(column.indices)]
