"""Dates of data, which may be known only to the month or the year."""

import re

from cafabench.runtime.errors import InputError


def checked_date(date: str) -> str:
    if not re.fullmatch(r"\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?)?", str(date)):
        raise InputError(f"{date!r} is not a date. Write YYYY, YYYY-MM or YYYY-MM-DD.")
    return str(date)


def is_later(date: str, t0: str) -> bool:
    """A year or a month stands for its last day."""
    return f"{date}-99" > f"{t0}-99"


def first_day(date: str) -> int:
    """A number, as annotations are dated, that no day of this year, month or day lies before."""
    return int(date.replace("-", "").ljust(8, "0"))


def last_day(date: str) -> int:
    """A number, as annotations are dated, that no day of this year, month or day lies after."""
    return int(date.replace("-", "").ljust(8, "9"))


def as_date(day: int) -> str:
    """20190114 as 2019-01-14."""
    return f"{day // 10_000:04}-{day // 100 % 100:02}-{day % 100:02}"
