"""Rows from CSV and xlsx files as people save them. Every value is text."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from omnitool.errors import InputError
from omnitool.files import read_limited
from omnitool.routines.spelling import spelled_like
from omnitool.routines.template import name_key

MAX_BYTES = 100 * 2**20
MAX_ROWS = 200_000
_TITLE_ROWS = 50
_SEPARATORS = ",;\t|"
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me)?:?|gesamt(summe)?:?|合计|合計", re.IGNORECASE)
_UNIT = re.compile(r"[$€£¥%]|[(\[].*[)\]]|EUR|USD|GBP|CHF|[kcm]?[gm]|pcs")
_NO_VALUE = re.compile(r"#(N/A|NV|REF!|VALUE!|WERT!|DIV/0!|NAME\?|NUM!|NULL!|NOT CALCULATED)|#{4,}")
_OTHER_ENCODING = re.compile(r"[^\x00-\x7f]{4}|[A-Za-z][‚ƒ†‡ˆ‰‹›˜Ÿ¡£¤¥¦§¨¬¯±³¶¸¹¼½¾¿][a-z]|[a-z][ŠŽŒ]|Ã[^\x00-\x7f]")

Grid = list[tuple[int, list[str]]]
"""Each record's line, and its cells."""


@dataclass(frozen=True)
class Row:
    line: int
    """Its number in the file, as a spreadsheet shows it."""
    values: dict[str, str]
    """By parameter."""
    cells: tuple[str, ...] = ()
    """All of it, under the table's `header`."""
    problem: str = ""
    """Why it must not be played."""


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    rows: tuple[Row, ...]
    separator: str = ","
    notices: tuple[str, ...] = ()


def read_rows(
    path: str | Path,
    params: Sequence[str],
    sheet: str | None = None,
    encoding: str | None = None,
    headings: Mapping[str, str] | None = None,
    example: Mapping[str, str] | None = None,
) -> Table:
    """The rows under the first line that has a column for each parameter. If none has, an InputError.

    `headings` are for columns with other names. A workbook's numbers and dates are written as in `example`.
    """
    path, named = Path(path), {name: (headings or {}).get(name, name) for name in params}
    columns = list({_key(heading): heading for heading in named.values()}.values())
    data = read_limited(path, MAX_BYTES)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old .xls file or has a password. Save it as .xlsx or CSV.")
    if data.startswith(b"PK\x03\x04"):
        from omnitool.routines.workbooks import read_sheets

        sheets = read_sheets(path, data, sheet, MAX_ROWS + _TITLE_ROWS)
        fitting = [name for name, grid in sheets.items() if _header(grid, columns)[0] == len(columns)]
        if len(fitting) > 1:
            raise InputError(f"In {path}, the sheets {', '.join(fitting)} all fit. Name one with --sheet.")
        return _table(path, max(sheets.values(), key=lambda grid: _header(grid, columns)[0]), named, example or {})
    text, notices = _decoded(path, data, encoding)
    separator = max(_SEPARATORS, key=lambda separator: _fit(text, separator, columns))
    return _table(path, _records(path, text, separator), named, {}, separator, notices)


def _decoded(path: Path, data: bytes, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    stated = encoding or ("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else None)
    notices: tuple[str, ...] = ()
    try:
        text = data.decode(stated or "utf-8")
    except LookupError:
        raise InputError(f"There is no encoding named {encoding!r}.") from None
    except UnicodeError:
        text = data.decode("cp1252", "replace")  # what Excel writes in the West
        if stated or "\ufffd" in text or _OTHER_ENCODING.search(text):
            text = "\0"
        word = re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", text)
        notices = (f"{path.name} is read as Windows-1252. If {word and word[0]!r} is wrong, give --encoding.",)
    if "\0" in text:
        raise InputError(f"{path} is not {stated or 'UTF-8'} text. Save it as CSV UTF-8, or give its --encoding.")
    return text.lstrip("\ufeff"), notices


def _fit(text: str, separator: str, columns: Sequence[str]) -> tuple[int, int, int]:
    lines = islice(io.StringIO(text, newline=None), _TITLE_ROWS)
    grid = [(0, next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])) for line in lines]
    found, index = _header(grid, columns)
    # With one column there is no separator, and "Smith, Jo" is one value.
    return found, len(grid[index][1]) if grid else 0, -text.count(separator)


def _records(path: Path, text: str, separator: str) -> Grid:
    grid: Grid = []
    # Not strict about spaces after a closing quote, so a quote that never closes is caught by a last line of our own.
    reader = csv.reader(io.StringIO(text + "\n\0", newline=None), delimiter=separator, skipinitialspace=True)
    try:
        grid += enumerate(islice(reader, MAX_ROWS + _TITLE_ROWS + 2), 1)
    except csv.Error as error:
        raise InputError(f"{path}, row {len(grid) + 1}: {error}. Is a quote not closed?") from None
    if len(grid) <= MAX_ROWS + _TITLE_ROWS and grid[-1][1] != ["\0"]:
        raise InputError(f"{path}, row {len(grid)}: a quote is not closed.")
    return grid[:-1]


def _header(grid: Grid, columns: Sequence[str]) -> tuple[int, int]:
    """How many of the columns the best line names, and its index."""
    wanted = set(map(_key, columns))
    counts = [(len(wanted & set(map(_key, cells))), sum(map(bool, cells))) for _, cells in grid[:_TITLE_ROWS]]
    lines = [(found, 0 if found else filled) for found, filled in counts]  # with none named, a title is not the header
    index = max(range(len(lines)), key=lines.__getitem__, default=0)
    return lines[index][0] if lines else 0, index


def _table(
    path: Path,
    grid: Grid,
    named: Mapping[str, str],
    example: Mapping[str, str],
    separator: str = ",",
    notices: tuple[str, ...] = (),
) -> Table:
    columns = list(named.values())
    index = _header(grid, columns)[1]
    header = tuple(map(_clean, grid[index][1])) if grid else ()
    keys = list(map(_key, header))
    if missing := [name for name in columns if _key(name) not in keys]:
        has = ", ".join(filter(None, header))[:300] or "nothing"
        param = next(name for name, heading in named.items() if heading in missing)
        advice = f"To use one of those, give --column {param}=HEADING."
        raise InputError(f"{path} has no column {', '.join(map(repr, missing))}. Its header has: {has}. {advice}")
    if twice := [name for name in columns if keys.count(_key(name)) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]!r}.")
    places, rows = {name: keys.index(_key(heading)) for name, heading in named.items()}, list[Row]()
    learned = {place: example[name] for name, place in places.items() if name in example}
    for line, raw in grid[index + 1 :]:
        spelled = (spelled_like(cell, learned.get(place, "")) for place, cell in enumerate(raw)) if learned else raw
        cells = tuple(map(_clean, spelled))
        if not any(cells) or cells == header or cells == ("```",):
            continue
        padded = (cells + ("",) * len(header))[: len(header)]
        values = {name: padded[place] for name, place in places.items()}
        if not all(padded) and _TOTAL.fullmatch(next(filter(None, cells))) and line == _last_line(grid):
            notices += (f"Row {line} is left out: it is a line of totals.",)
        else:
            rows.append(Row(line, values, padded, _problem(cells, len(header), places, values, is_first=not rows)))
    if not rows:
        raise InputError(f"{path} has no rows under its header.")
    if len(rows) > MAX_ROWS or len(grid) >= MAX_ROWS + _TITLE_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Split it.")
    return Table(header, tuple(rows), separator, notices)


def _problem(cells: tuple[str, ...], width: int, places: dict[str, int], values: dict[str, str], is_first: bool) -> str:
    if any(cells[width:]):
        return "it has more cells than the header; a value that holds the separator needs quotes"
    if short := [name for name, place in places.items() if place >= len(cells)]:
        return f"it ends before the column {short[0]}"
    if values and not any(values.values()):
        return "its columns are all empty"
    if not all(values.values()) and _TOTAL.fullmatch(next(filter(None, cells))):
        return "it looks like a line of totals"
    if is_first and not all(cells) and all(_UNIT.fullmatch(cell) for cell in cells if cell):
        return "it looks like a line of units"
    broken = [f"its {name} is {value}" for name, value in values.items() if _NO_VALUE.fullmatch(value)]
    return broken[0] if broken else ""


def _last_line(grid: Grid) -> int:
    return next(line for line, cells in reversed(grid) if any(map(_clean, cells)))


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip().strip("\u200b\ufeff\x1a"))


def _key(name: str) -> str:
    return name_key(_clean(name))
