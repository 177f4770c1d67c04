"""Finding the top of a text table: its format if it has one, its delimiter, its header and its first row of data."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from cafabench.datasets.readers.columns import Column, plain
from cafabench.datasets.readers.formats import Fields, Format, Headings
from cafabench.datasets.readers.layout import Schema, Top
from cafabench.datasets.readers.lines import DELIMITERS, holds_no_data, is_missing, records, split
from cafabench.datasets.readers.text import Text
from cafabench.runtime.errors import log

SAMPLE_ROWS = 200
_TITLE_LINES = 10
_ROWS_UNDER_HEADER = 5

Lines = list[tuple[int, str]]
"""Lines, each with its index in the file."""


def first_lines(text: Text, count: int = SAMPLE_ROWS, start: int = 0) -> Lines:
    """The first lines that are neither blank nor comments."""
    lines = enumerate(text.head[start:], start)
    return list(islice(((index, line) for index, line in lines if not holds_no_data(line)), count))


def best_delimiter(lines: Sequence[str]) -> str:
    """The first of tab, semicolon, comma and space that splits most lines."""
    return next((mark for mark in DELIMITERS if 2 * sum(mark in line for line in lines) >= len(lines)), "\t")


def by_hand(line: str, fields: list[str], count: int) -> list[str]:
    """A row's fields, where its first `count` may be aligned with several tabs, or parted by tabs and spaces."""
    if len(fields) >= count and all(fields[:count]):
        return fields
    return spaced if len(spaced := split(line, " ")) >= count else fields


def signed_top(text: Text, formats: Sequence[Format]) -> tuple[Top, Format] | None:
    """The top of a file that has one of the formats' signatures."""
    lines = first_lines(text, _TITLE_LINES)
    return _with_headings(text, lines, formats) or _with_fields(text, lines, formats)


def _with_headings(text: Text, lines: Lines, formats: Sequence[Format]) -> tuple[Top, Format] | None:
    """A format's header may be written as a comment."""
    for index, line in enumerate(text.head[: lines[-1][0] + 1 if lines else None]):
        plain_line = plain(line[:10_000])
        for format in formats:
            if isinstance(format.signature, Headings) and format.signature.may_be_in(plain_line):
                for mark in DELIMITERS:
                    if format.signature.fits(headings := split(line, mark)):
                        below = [line for _, line in first_lines(text, _ROWS_UNDER_HEADER, index + 1)]
                        delimiter = mark if any(mark in line for line in below) else best_delimiter(below)
                        rows = _rows(text, index + 1, delimiter)
                        return Top(text.name, _over(headings, rows, []), rows, delimiter, index + 1), format
    return None


def _with_fields(text: Text, lines: Lines, formats: Sequence[Format]) -> tuple[Top, Format] | None:
    """A format's first row may have been saved by a spreadsheet, or hold a stray quote."""
    for format in formats:
        if not isinstance(signature := format.signature, Fields):
            continue
        readings = (
            (index, mark, fields)
            for index, line in lines
            for mark, quoted in (("\t", True), (";", True), (",", True), ("\t", False))
            if signature.fits(fields := split(line, mark, quoted))
        )
        for index, mark, fields in islice(readings, 1):
            # A line of ids above is a damaged row, for the parser to refuse, and no title.
            start = next(above for above, line in lines if above == index or re.search(r"[A-Za-z]:\d{3}", line))
            # A header says more than a short row does.
            has_header = any(_filled(line, mark) >= len(fields) for above, line in lines if above < start)
            rows = [fields, *_rows(text, index + 1, mark)]
            if not signature.sample or (not has_header and signature.sample(rows)):
                return _headerless(text, start, mark, rows), format
    return None


def plain_top(text: Text, schema: Schema, chosen_headings: Sequence[str] = ()) -> Top:
    """The top of a table in no named format. `chosen_headings` are those that the user said it has."""
    lines = first_lines(text)
    columns = schema.columns
    delimiter = _delimiter([line for _, line in lines], columns)
    first = next((index for index, line in lines if _holds_data(line, delimiter, columns)), None)

    last_candidate = lines[:_TITLE_LINES][-1][0] if first is None and lines else first
    roles = [*columns, *(Column(heading) for heading in chosen_headings)]
    headers = [
        (convincing, -index, top)
        for index in range(len(text.head) if last_candidate is None else last_candidate + 1)
        for convincing, top in _as_header(text, index, first, delimiter, roles, schema.extras)
    ]
    if headers:
        top = max(headers, key=lambda header: header[:2])[2]
        return Top(top.name, top.headings, _rows(text, top.start, top.delimiter), top.delimiter, top.start)

    count = len(schema.needed)
    if first is None:
        first = next((index for index, line in lines if _filled(line, delimiter) >= count), 0)
    aligned = count if delimiter == "\t" and not any(column.blank for column in schema.needed) else 0
    return _headerless(text, first, delimiter, _rows(text, first, delimiter, aligned))


def _filled(line: str, delimiter: str) -> int:
    """How many fields are not empty. A spreadsheet pads a title with empty ones."""
    return sum(map(bool, split(line, delimiter)))


def _rows(text: Text, start: int, delimiter: str, aligned: int = 0) -> list[list[str]]:
    lines = (line for _, line in records(text.head[start:], delimiter) if not holds_no_data(line))
    return [by_hand(line, split(line, delimiter), aligned) for line in islice(lines, SAMPLE_ROWS)]


def _headerless(text: Text, start: int, delimiter: str, rows: list[list[str]]) -> Top:
    if titles := [str(index + 1) for index, _ in first_lines(text) if index < start]:
        log.info("%s: took line %s as a title or header.", text.name, ", ".join(titles))
    return Top(text.name, [], rows, delimiter, start)


def _signs(fields: list[str], columns: Sequence[Column]) -> int:
    """How many columns find one of their values at their place in the documented order."""
    places = (fields[place : None if column.several else place + 1] for place, column in enumerate(columns))
    return sum(any(map(column.fits, values)) for column, values in zip(columns, places, strict=True))


def _delimiter(lines: list[str], columns: Sequence[Column]) -> str:
    """The one under which rows best fit the documented order. Of equals, the one that ends a row's first field."""
    lines = lines[:60]
    tabbed = len(columns) > 1 and lines and lines[-1].count("\t") >= len(columns) - 1  # so a space parts nothing
    signs = {
        mark: sum(_signs(split(line, mark), columns) for line in lines) for mark in DELIMITERS[: 3 if tabbed else 4]
    }
    usual = best_delimiter(lines[-20:])
    if usual == "\t" and signs["\t"] >= signs.get(" ", 0):
        return usual
    if not any(signs.values()):
        return usual
    after_first_field = re.match(r'\s*(?:"[^"]*"|[^\s;,]*) *([\t;,]?)', lines[-1])
    return max(signs, key=lambda mark: (signs[mark], mark == ((after_first_field and after_first_field[1]) or " ")))


def _recognised(line: str, columns: Sequence[Column]) -> bool:
    """Whether a line holds a value that no heading or title would, such as a term."""
    recognisers = [column.recognises for column in columns if column.recognises]
    return any(recognises(word) for recognises in recognisers for word in re.split(r'[\s;,"]+', line))


def _holds_data(line: str, delimiter: str, columns: Sequence[Column]) -> bool:
    return _recognised(line, columns) or _signs(split(line, delimiter), columns) > 0


def _as_header(
    text: Text, index: int, first: int | None, delimiter: str, roles: Sequence[Column], extras: Sequence[Column]
) -> Iterator[tuple[int, Top]]:
    """The ways in which a line can be read as the header, each with how convincing it is. A title has none."""
    line = text.head[index]
    commented = holds_no_data(line)
    lines_below = first_lines(text, _ROWS_UNDER_HEADER, index + 1)
    # The headings of a wide table are terms. Any other line with a term is data.
    has_terms = _recognised(line, roles)
    if has_terms and (not lines_below or any(_recognised(below, roles) for _, below in lines_below)):
        return
    for mark in dict.fromkeys(delimiter + DELIMITERS):
        below = Top(text.name, [], [split(row, mark) for _, row in lines_below])
        headings = _over(split(line.lstrip("#! "), mark), below.rows, roles)
        named = {role: positions for role in roles if (positions := role.headed(headings))}
        wide_enough = not below.rows or any(len(row) == len(headings) for row in below.rows)
        in_cells = not commented and mark == delimiter and (mark != " " or line.startswith('"')) and len(headings) > 1
        # One letter may as well be a protein's name.
        worded = any(len(headings[place]) > 1 for role in (*roles, *extras) for place in role.headed(headings))

        if has_terms:
            is_header = wide_enough and any(below.holds_numbers(place) for place in range(1, len(headings)))
        elif all(role in named for role in roles if not role.optional):
            is_header = worded and (wide_enough or in_cells)
        elif any(role.fits(value) for role, places in named.items() for value in below.values(places[0])):
            is_header = wide_enough or in_cells
        elif first is None:
            is_header = wide_enough and in_cells and worded
        elif index == first:  # its numbers are headings if its corner is empty
            is_header = wide_enough and in_cells and not headings[0] and all(row[0] for row in below.rows)
        else:
            filled = list(filter(None, headings))
            unnamed = len(filled) >= max(2, len(headings) - 1) and not any(map(is_missing, filled))
            is_header = wide_enough and in_cells and unnamed and lines_below[0][0] == first
        if is_header:
            yield 2 * len(named) + (0 if commented else 1), Top(text.name, headings, [], mark, index + 1)


def _over(headings: list[str], rows: list[list[str]], roles: Sequence[Column]) -> list[str]:
    """The headings as they stand over the rows. R writes none above its row names."""
    if not rows or any(len(row) != len(headings) + 1 for row in rows) or not any(row[-1] for row in rows):
        return headings

    def agreement(shift: int) -> int:
        return sum(role.fits(rows[0][place + shift]) for role in roles for place in role.headed(headings))

    if agreement(0) != agreement(1):
        shifted = agreement(1) > agreement(0)
    else:
        shifted = len({row[0] for row in rows}) == len(rows)
    return ["", *headings] if shifted else headings
