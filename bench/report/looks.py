"""How a series is drawn. A method's look follows from its label alone, so it is the same in every figure and page."""

import re
import zlib
from dataclasses import dataclass

# Okabe and Ito's palette without its yellow, then Paul Tol's colours. Both suit colour-blind readers.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#777777", "#332288", "#44AA99", "#117733"),
)
_USERS_COLOURS = ("#EE2266", "#7B2FF2", "#7A4410", "#C800C8", "#2244FF")  # bright, to stand out among those
MARKERS = "osD^vP*Xph"
DASHES = {"-": "", "--": "7 3", "-.": "8 3 2 3", ":": "2 3"}
"""Each line style of matplotlib, as SVG writes it."""

# Methods that meet on every leaderboard have looks that are sure to differ.
_REGULARS = (
    *("stack", "blast-knn", "gotcha", "smiss", "mis", "mis-net", "prior", "blast", "gmup-normal", "gmup-aggressive"),
    *("stack-esm", "esm-knn", "electronic"),
)


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    dash: str  # one of `DASHES`


def numbered_look(number: int) -> Look:
    """The look of the series with this number. Past the last marker, markers shift, so that no look repeats."""
    marker = MARKERS[(number + number // len(MARKERS)) % len(MARKERS)]
    return Look(COLOURS[number % len(COLOURS)], marker, list(DASHES)[number % len(DASHES)])


def look_of(label: str) -> Look:
    """A built-in method keeps its colour and marker under any search. Other labels get theirs by a checksum."""
    name, number = re.sub(r"\[search=\w+\]$", "", label), zlib.crc32(label.encode(errors="replace"))
    if name in _REGULARS:
        regular = numbered_look(_REGULARS.index(name))
        others = [dash for dash in DASHES if dash != regular.dash]
        return regular if name == label else Look(regular.colour, regular.marker, others[number % len(others)])
    number, colour = divmod(number, len(_USERS_COLOURS))
    number, dash = divmod(number, len(DASHES))
    return Look(_USERS_COLOURS[colour], MARKERS[number % len(MARKERS)], list(DASHES)[dash])
