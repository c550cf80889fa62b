"""A workbook stores no decimal mark, and often no order for a date. They are taken from the value that was learned."""

import re

_DECIMAL_COMMA = re.compile(r"-?[\d. ]*\d,(\d{1,2}|\d{4,}) ?[%€]?|-?\d{1,3}(\.\d{3})+,\d+")
_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d\d|\d{4})")
_MONTHS = 12


class Number(str):
    """A cell that holds a number, written with a point."""


class Day(str):
    """A cell that holds a date and does not say how to write it, as ISO 8601."""


def spelled_like(cell: str, example: str) -> str:
    """Any other cell is left as it is, and so is one whose example could be read in two ways."""
    if isinstance(cell, Number) and _DECIMAL_COMMA.fullmatch(example):
        return cell.replace(".", ",")
    if isinstance(cell, Day) and (date := _DATE.fullmatch(example)):
        first, mark, second, years = date.groups()
        year, month, day = cell.split("-")
        if int(second) > _MONTHS:
            return mark.join((month, day, year[-len(years) :]))
        if mark == "." or (int(first) > _MONTHS and len(years) == 4):
            return mark.join((day, month, year[-len(years) :]))
    return cell
