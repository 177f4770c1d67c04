"""The shapes of a plain table of proteins and terms: a row for each pair, lists along each row, or a wide matrix."""

import re
from dataclasses import dataclass, replace

from cafabench.datasets.readers.cells import TermCells
from cafabench.datasets.readers.codes import CODES
from cafabench.datasets.readers.columns import LABEL, PROTEIN, Column, plain
from cafabench.datasets.readers.layout import Layout, Places, Schema, Top
from cafabench.datasets.readers.lines import number
from cafabench.datasets.readers.roles import ask, by_heading, find_roles, first_column, free, has_names, taken
from cafabench.datasets.readers.rows import CONTEXT, NEGATION, QUALIFIER

_ASPECTS = r"(mf|bp|cc|[fpc]|(molecular)?function|(biological)?process|(cellular)?component)o?"
_ASPECT = re.compile(rf"(go)?(terms?|ids?)?{_ASPECTS}(go)?(terms?|ids?)?")
_SCORE_WORD = re.compile(r"score|prob|confiden|pred|ppv|reliab|likelihood")
_QUALIFIER = re.compile(r"(NOT)?[a-z_|\s]*")
_FRACTION = r"^[01]?[.,]\d+$"


@dataclass(frozen=True)
class TermTable:
    """Arranges the columns of predictions, or of annotations."""

    cells: TermCells

    def __call__(self, top: Top, schema: Schema, chosen: Places) -> Layout:
        term, score = schema["term"], schema["score"]
        headed_by_terms = [position for position in free(top, chosen) if self.cells.is_one_term(top.heading(position))]
        if headed_by_terms and term not in chosen:
            return _wide(top, schema, chosen, headed_by_terms)

        places = dict(chosen)
        holders = _holders(top, term, chosen)
        start = 1 if _is_numbered(top, holders) else first_column(top)
        open_ended = False
        if term not in chosen and has_names(top) and max(holders, default=0) < len(top.headings):
            places[term] = _headed_terms(top, schema, places, holders)
        elif term not in chosen:
            open_ended = _lists_along_rows(top, schema, chosen, holders, start + 1)
            places[term] = [start + 1]

        if open_ended:
            places = {role: [] for role in (score, *schema.extras)} | places
        elif score not in chosen:
            places |= _predicted(top, schema, places) if score in schema.columns else _labelled(top, schema, places)
        if QUALIFIER not in places:
            places[QUALIFIER] = _qualifiers(top, schema, places)
        places = find_roles(top, schema, places, start)

        # Without a column of scores, a row may list any number of terms, or none.
        positions = places[term]
        cells = (cell for position in positions for cell in top.values(position) if term.fits(cell))
        lists = open_ended or (
            not places[score] and (len(positions) > 1 or not all(map(self.cells.is_one_term, cells)))
        )
        unexpected = {term: self.cells.pattern, QUALIFIER: NEGATION}
        if not (places[score] or has_names(top)):
            unexpected[score] = _FRACTION
        patterns = "|".join(pattern for role, pattern in unexpected.items() if role not in chosen)
        listing = replace(term, blank=not places[score] or len(positions) > 1)
        places = {listing if role == term else role: positions for role, positions in places.items()}
        return Layout(top, places, lists=lists, open_ended=listing if open_ended else None, unexpected=patterns)


def _holders(top: Top, term: Column, chosen: Places) -> list[int]:
    """The columns that hold terms."""
    context = [position for role in CONTEXT for position in role.headed(top.headings)]
    others = (position for position in free(top, chosen) if position not in context)
    return [position for position in others if any(map(term.fits, top.values(position)))]


def _qualifiers(top: Top, schema: Schema, places: Places) -> list[int]:
    """The column so headed, or else one of qualifiers of which some negate."""

    def negates(position: int) -> bool:
        values = top.values(position)
        return all(map(_QUALIFIER.fullmatch, values)) and any(re.search(NEGATION, value) for value in values)

    return by_heading(top, schema, QUALIFIER, places) or list(filter(negates, free(top, places)))[:1]


def _wide(top: Top, schema: Schema, chosen: Places, scored: list[int]) -> Layout:
    """A column for each term, in which a gap is no prediction."""
    matrix = replace(schema["score"], blank=True, several=True, optional=False)
    places = find_roles(top, Schema(schema.name, [PROTEIN]), {matrix: scored} | chosen)
    return Layout(top, places | {matrix: scored})


def _is_numbered(top: Top, holders: list[int]) -> bool:
    """Whether the rows of a table without a header start with their numbers, which puts the terms third."""
    numbers = top.values(0)
    counted = (list(map(str, range(first, first + len(numbers)))) for first in (0, 1))
    return not top.headings and holders[:1] == [2] and numbers in counted and not _is_category(top, 1)


def _headed_terms(top: Top, schema: Schema, places: Places, holders: list[int]) -> list[int]:
    """The one column of terms; or those for each aspect, or numbered ones, each with the scores that follow it."""
    term = schema["term"]
    stems = {re.sub(r"\d+", "", plain(top.heading(position))) for position in holders}

    def is_part(position: int) -> bool:
        heading = plain(top.heading(position))
        numbered = len(stems) == 1 and heading not in stems and re.sub(r"\d+", "", heading) in stems
        return (position in holders or not top.values(position)) and (numbered or bool(_ASPECT.fullmatch(heading)))

    parts = list(filter(is_part, free(top, places)))
    if len(parts) > 1 and set(parts) >= set(holders):
        scores = [part + 1 for part in parts if _SCORE_WORD.search(plain(top.heading(part + 1)))]
        return sorted(parts + scores) if len(scores) == len(parts) else parts
    if len(holders) > 1:
        raise ask(top, schema, places, term, "has terms in more than one column", ", with term=a,b to read several")
    return holders or by_heading(top, schema, term, places)


def _lists_along_rows(top: Top, schema: Schema, chosen: Places, holders: list[int], position: int) -> bool:
    """Whether rows without a header go on from the term's `position` with further terms, or with terms and scores."""
    term = schema["term"]
    if not (elsewhere := [holder for holder in holders if holder != position]):
        return False
    further = [cell for later in range(position, top.width) for cell in top.values(later)]
    is_list = all(term.fits(cell) or number(cell.rstrip(",;")) is not None or ":" in cell for cell in further)
    if (
        not is_list
        or elsewhere[0] < position
        or top.holds_numbers(position)
        or max(taken(chosen), default=0) >= position
    ):
        raise ask(top, schema, chosen, term, f"has no header, and has terms in column {elsewhere[0] + 1}")
    return True


def _predicted(top: Top, schema: Schema, places: Places) -> Places:
    """The scores of predictions. A table has none only if no column could hold them."""
    score = schema["score"]
    if not has_names(top):
        filled = (position for position in free(top, places) if position > max(places[schema["term"]]))
        rest = [position for position in filled if any(row[position] for row in top.rows if position < len(row))]
        if not any(map(top.holds_numbers, rest)) and all(_is_category(top, position) for position in rest[:1]):
            return {score: []}
        return {score: rest[:1]}

    if headed := by_heading(top, schema, score, places):
        return {score: headed}
    proteins = places.get(PROTEIN) or PROTEIN.headed(top.headings)
    row_names = [] if top.heading(0) else [0]
    others = [position for position in free(top, places) if position not in (*proteins, *row_names)]
    worded = [position for position in others if _SCORE_WORD.search(plain(top.heading(position)))]
    numeric = [position for position in others if top.holds_numbers(position)]
    if (not numeric and not worded) or (numeric == worded and len(numeric) == 1):
        return {score: numeric}
    known = places | ({PROTEIN: proteins} if len(proteins) == 1 else {})
    raise ask(top, schema, known, score, "has no heading that names the score", ", or score=none to give every term 1")


def _is_category(top: Top, position: int) -> bool:
    """Whether a column holds aspects or evidence codes, such as MF, F or IEA, which no one would take for scores."""
    values = top.values(position)
    return bool(values) and all(value in CODES or _ASPECT.fullmatch(plain(value)) for value in values)


def _labelled(top: Top, schema: Schema, places: Places) -> Places:
    """The column that says which annotations are true, if any. Scores are read too, to be refused unless 0 or 1."""
    score = schema["score"]

    def labels(position: int) -> list[float]:
        return [value for value in map(LABEL.value, top.values(position)) if value is not None]

    # A few other values among them are faults, to be reported by line.
    numeric = [position for position in free(top, places) if 2 * len(labels(position)) > len(top.values(position))]

    def binary_share(position: int) -> float:
        return sum(value in (-1, 0, 1) for value in labels(position)) / len(labels(position))

    if LABEL in places:
        headed = places[LABEL]
    elif has_names(top):
        named = (position for position in numeric if position < len(top.headings))
        headed = LABEL.headed(top.headings, (position for position in named if binary_share(position) > 0.5))
    else:
        after_term = (position for position in numeric if position - 1 in places[schema["term"]])
        headed = [position for position in after_term if binary_share(position) == 1]
    if len(headed) > 1:
        raise ask(top, schema, places, LABEL, "has more than one column that may hold the label")
    scores = [
        position
        for position in numeric
        if score.headed([top.heading(position)]) or any(0 < value < 1 for value in labels(position))
    ]
    return {LABEL: headed, score: [] if headed else scores[:1]}
