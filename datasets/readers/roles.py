"""Which column plays which role. The user says so, or a format, a heading or the documented order; else we ask."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from cafabench.datasets.readers.columns import Column, plain
from cafabench.datasets.readers.formats import Format
from cafabench.datasets.readers.layout import Layout, Places, Schema, Top
from cafabench.datasets.readers.source import Settings
from cafabench.runtime.errors import InputError

_PLACEHOLDER = re.compile(r"(v|x|f|col|column|field|unnamed)?\d*")


def lay_out(top: Top, schema: Schema, format: Format | None, settings: Settings) -> Layout:
    """The layout of a table with this top."""
    roles = (*schema.columns, *schema.extras)
    chosen = {role: _chosen(top, role, settings[role.name]) for role in roles if role.name in settings}
    if len(taken(chosen)) < sum(map(len, chosen.values())):
        raise InputError(f"{top.name} is given one column twice. Give each role a column of its own.")
    if format:
        return _of_format(top, schema, format, chosen)
    if schema.arrange:
        return schema.arrange(top, schema, chosen)
    return Layout(top, find_roles(top, schema, chosen))


def has_names(top: Top) -> bool:
    """Whether there is a header, other than the 0, 1, 2 of pandas or the V1, V2, V3 of R."""
    return not all(_PLACEHOLDER.fullmatch(plain(heading)) for heading in top.headings)


def first_column(top: Top) -> int:
    """Where the documented order starts, which is after the row numbers that pandas and R write."""
    return 1 if top.headings and not top.headings[0] and all(map(str.isdecimal, top.values(0))) else 0


def taken(places: Places) -> set[int]:
    return {position for positions in places.values() for position in positions}


def free(top: Top, places: Places) -> list[int]:
    """The columns that have no role yet."""
    used = taken(places)
    return [position for position in range(top.width) if position not in used]


def find_roles(top: Top, schema: Schema, known: Places, start: int | None = None) -> Places:
    """Complete the roles that are `known`, by the headings or in the documented order from column `start`."""
    places = dict(known)
    if has_names(top):
        # A column that its values identify goes first, so that it cannot be taken for its heading.
        for role in sorted(schema.columns, key=lambda role: role.recognises is None):
            if role not in places:
                places[role] = by_heading(top, schema, role, places)
    else:
        for position, role in enumerate(schema.columns, first_column(top) if start is None else start):
            if role not in places and position in taken(places):
                raise ask(top, schema, places, role, f"does not say which column holds the {role.name}")
            places.setdefault(role, [position])
    for role in schema.extras:
        if role not in places:
            places[role] = by_heading(top, schema, role, places)

    unnamed = [role for role in schema.needed if not places[role]]
    left = [position for position in free(top, places) if top.values(position)]
    left = [position for position in left if position >= first_column(top)] or left
    if len(unnamed) == len(left) == 1 and not unnamed[0].bounds:  # no other column could hold it
        places[unnamed[0]] = left
    elif unnamed:
        raise ask(top, schema, places, unnamed[0], f"has no heading that names the {unnamed[0].name}")
    return {role: places[role] for role in (*schema.columns, *schema.extras)}


def by_heading(top: Top, schema: Schema, role: Column, places: Places) -> list[int]:
    """The one free column that a role's headings name, or whose values show that it is the role's; if any."""
    candidates = free(top, places)
    headed = role.headed(top.headings, [position for position in candidates if position < len(top.headings)])
    if role.recognises:
        holders = [position for position in candidates if _holds(top, position, role)]
        headed = [position for position in headed if position in holders] or holders or headed
    elif role.bounds and len(headed) > 1:
        headed = [position for position in headed if top.holds_numbers(position)] or headed
    if len(headed) > 1:
        doubles = " and ".join(_called(top, position) for position in headed)
        raise ask(top, schema, places, role, f"has more than one column that may hold the {role.name}: {doubles}")
    return headed


def _holds(top: Top, position: int, role: Column) -> bool:
    values = top.values(position)
    return 2 * sum(map(role.fits, values)) > len(values)


def ask(top: Top, schema: Schema, places: Places, role: Column, problem: str, hint: str = "") -> InputError:
    """A refusal that shows the columns, and what to type."""
    listing = ", ".join(f"{position + 1} {_glimpse(top, position)}" for position in range(min(top.width, 20)))
    columns = f"Its columns are {listing}{', …' if top.width > 20 else ''}."
    settings = {
        column.name: ",".join(_called(top, position) for position in places.get(column, [])) or "…"
        for column in schema.columns
        if places.get(column) or not column.optional
    } | {role.name: "…"}
    remedy = top.remedy(",".join(map("=".join, settings.items())))
    if top.path is None:
        remedy, hint = f"{remedy}: {', '.join(settings)}", ""
    return InputError(f"{top.name} {problem}. {columns} Please {remedy}{hint}.")


def _glimpse(top: Top, position: int) -> str:
    """A column's heading, or else its first value."""
    return repr((top.heading(position) or next(iter(top.values(position)), ""))[:30])


def _called(top: Top, position: int) -> str:
    """How a column can be named in brackets."""
    heading = top.heading(position)
    usable = re.fullmatch(r"[A-Za-z][\w .-]*", heading) and _positions(top, heading) == [position]
    return heading if usable else str(position + 1)


def _positions(top: Top, heading: str) -> list[int]:
    return [position for position, written in enumerate(top.headings) if plain(written) == plain(heading)]


def _chosen(top: Top, role: Column, names: Iterable[str]) -> list[int]:
    """The columns that the user names, by heading or by number."""
    positions = []
    for name in names:
        if role.optional and name.lower() == "none":
            return []
        if name.isdecimal() and len(name) < 9:
            matches = [int(name) - 1] if 0 < int(name) <= top.width else []
        else:
            exact = [position for position, heading in enumerate(top.headings) if heading == name]
            matches = exact or _positions(top, name)
        if len(matches) != 1:
            problem = f"has {'more than one' if matches else 'no'} column {name!r} for the {role.name}"
            raise ask(top, Schema("", [role]), {}, role, problem)
        positions += matches
    if len(positions) > 1 and not (role.several or role.name == "term"):
        raise InputError(f"{top.name} is given several columns for the {role.name}. Name one.")
    return positions


def _of_format(top: Top, schema: Schema, format: Format, chosen: Places) -> Layout:
    width = len(top.headings or top.rows[0]) if top.headings or top.rows else 0
    places: Places = {}
    for role in (*schema.columns, *schema.extras):
        if role in chosen:
            positions = chosen[role]
        else:
            positions = _located(top, format.columns, role.name)
            positions = [place for place in positions if place not in taken(chosen) and (format.lists or place < width)]
        has_scores = role.bounds and role.name in format.columns and role not in chosen
        if not positions and (has_scores or not role.optional):
            raise ask(top, schema, places, role, f"lacks the column in which {format.title} has the {role.name}")
        # A database's rows without an id are counted, since its users cannot correct them.
        blank = role.blank or (not role.bounds and (format.lists if role.name == "term" else format.database))
        places[replace(role, blank=blank or len(positions) > 1)] = positions
    return Layout(top, places, format, format.lists)


def _located(top: Top, columns: Mapping[str, int | str | tuple[int | str, ...]], role: str) -> list[int]:
    """The positions that a format's record gives for a role."""
    entry = columns.get(role, ())
    positions = []
    for place in entry if isinstance(entry, tuple) else [entry]:
        if isinstance(place, int):
            positions.append(place)
        else:
            positions += [position for heading in place.split("|") for position in _positions(top, heading)][:1]
    return positions
