"""The rules that concern several lines of a submission: its frame, its free text, and each protein's terms."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from cafabench.annotation.competitions import MAX_TERMS, Competition
from cafabench.annotation.validation.findings import Finding
from cafabench.datasets.arrays import Ints

Line = tuple[int, str]
"""A line's number and text."""

TERM_NUMBERS = 10**7
"""A pair is stored as one number: the protein's position times this, plus the number in the GO id."""

_MAX_SENTENCES = 5
_MAX_CHARACTERS = 3000
_KEYWORD = (
    "(sequence|sequence-profile|profile-profile|structure) alignment|(sequence|physicochemical|predicted) properties"
    "|(protein|genetic) interactions|(predicted )?protein structure|(clinical|genetic) data|ortholog|paralog|homolog"
    "|comparative model|de novo prediction|gene expression|genome environment|genomic context|hidden Markov model"
    "|literature|machine learning|mass spectrometry|natural language processing|operon|phylogeny|synteny"
    "|other functional information"
)
_FRAME_LINES = {
    "AUTHOR": (r"AUTHOR\s+\S+", "AUTHOR is followed by the team's name, as one word."),
    "MODEL": (r"MODEL\s+\d", "MODEL is followed by one digit."),
    "KEYWORDS": (
        rf"KEYWORDS\s+({_KEYWORD})(\s*,\s*({_KEYWORD}))*\.?",
        "KEYWORDS lists CAFA's own keywords, such as 'sequence alignment', with commas between them.",
    ),
    "ACCURACY": (
        r"ACCURACY\s+\d\s+PR=[01]\.\d\d;\s+RC=[01]\.\d\d",
        "ACCURACY is written as in 'ACCURACY 1 PR=0.75; RC=0.31'.",
    ),
    "END": ("END", "END stands alone."),
}
_FRAME_ORDER = r"AUTHOR MODEL (KEYWORDS (ACCURACY ){0,3})?rows END"


def check_frame(frame: Sequence[Line], lines: int, competition: Competition) -> Iterator[Finding]:
    """`frame` is the lines that start with a word such as AUTHOR, in a file of so many `lines`."""
    if not competition.framed:
        yield from (Finding("header", "There are no lines such as AUTHOR and END.", 1, *line) for line in frame)
        return
    parts = []
    previous = 0
    for number, text in frame:
        word = text.split()[0]
        expression, rule = _FRAME_LINES[word]
        if not re.fullmatch(expression, text.strip()):
            yield Finding("header", rule, 1, number, text)
        parts += ["rows", word] if number > previous + 1 else [word]
        previous = number
    if previous < lines:
        parts.append("rows")
    if not re.fullmatch(_FRAME_ORDER, " ".join(parts)):
        rule = "The order is AUTHOR, MODEL, optionally KEYWORDS and then ACCURACY, the rows, and END."
        yield Finding("header", rule, example=", ".join(parts))


def check_sentences(sentences: Sequence[Line]) -> Iterator[Finding]:
    counts = Counter[str]()
    characters = Counter[str]()
    for number, line in sentences:
        protein, _, _, text = line.split("\t")
        if not (text.isascii() and text.isprintable()):
            yield Finding("text", "Free text is printable ASCII.", 1, number, line)
        counts[protein] += 1
        characters[protein] += len(text)
    for protein, count in counts.items():
        if count > _MAX_SENTENCES:
            yield Finding("text", f"A protein has at most {_MAX_SENTENCES} lines of free text.", example=protein)
        if characters[protein] > _MAX_CHARACTERS:
            rule = f"A protein's free text is cut after {_MAX_CHARACTERS:,} characters."
            yield Finding("text", rule, example=protein, fatal=False)


def check_pairs(pairs: Ints, proteins: Sequence[str]) -> Iterator[Finding]:
    """`pairs` is sorted, and in the form that `TERM_NUMBERS` describes."""
    repeated = pairs[1:][pairs[1:] == pairs[:-1]]
    if len(repeated):
        protein, term = divmod(int(repeated[0]), TERM_NUMBERS)
        example = f"{proteins[protein]} GO:{term:07}"
        yield Finding("duplicates", "A protein has each term once.", len(repeated), example=example)
    edges = np.arange(len(proteins) + 1) * TERM_NUMBERS
    terms = np.diff(np.searchsorted(pairs, edges) - np.searchsorted(repeated, edges))
    if len(crowded := np.flatnonzero(terms > MAX_TERMS)):
        rule = f"A protein has at most {MAX_TERMS:,} terms, over all aspects."
        yield Finding("too many terms", rule, len(crowded), example=proteins[crowded[0]])
