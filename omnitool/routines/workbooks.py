"""An xlsx file's cells as the text that its sheets show, less currency signs and thousands separators."""

import io
import re
import warnings
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from omnitool.errors import InputError
from omnitool.routines.spelling import Day, Number

_MAX_UNPACKED = 2**30
_DECORATION = re.compile(r'\[[^\]]*\]|"[^"]*"|[\\_*].')
_LITERAL_DIGITS = re.compile(r'(?:0|-| |\\.|"[^"]*")+')
_DATE_PART = re.compile(r"yyyy|yy|mm?|dd?")
_READERS_OWN_DATE = "mm-dd-yy"  # stored for "as this computer writes dates"


def read_sheets(path: Path, data: bytes, only: str | None, limit: int) -> dict[str, list[tuple[int, list[str]]]]:
    try:
        if sum(item.file_size for item in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _MAX_UNPACKED:
            raise InputError(f"{path} unpacks to more than 1 GB.")
        with warnings.catch_warnings(action="ignore"):
            values, formulas = (openpyxl.load_workbook(io.BytesIO(data), True, data_only=d) for d in (True, False))
            visible = [sheet.title for sheet in values.worksheets if sheet.sheet_state == "visible"]
            if not (names := [name for name in visible if not only or name.casefold() == only.casefold()]):
                raise InputError(f"{path} has no sheet {only!r}. It has: {', '.join(visible)}.")
            return {name: _grid(values[name], formulas[name], limit) for name in names}
    except InputError:
        raise
    except Exception as error:  # the library lets out whatever its parts raise
        raise InputError(f"{path} is not an xlsx workbook, or is damaged ({error}). Save it as .xlsx or CSV.") from None


def _grid(values: Any, formulas: Any, limit: int) -> list[tuple[int, list[str]]]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state a wrong size
    filled = ((line, row) for line, row in enumerate(values.iter_rows(), 1) if row)
    rows, gaps = {}, {}
    for line, row in filled:
        gaps[line] = [index for index, cell in enumerate(row) if cell.value is None and cell.data_type == "n"]
        if any(cells := [_shown(cell.value, cell.number_format or "") for cell in row]):
            rows[line] = cells
        if len(rows) > limit:
            break
    if any(gaps[line] for line in rows):
        # A program that writes formulas without working them out leaves what looks like an empty cell.
        for line, row in enumerate(islice(formulas.iter_rows(), max(rows)), 1):
            for index in gaps[line] if line in rows else ():
                if row[index].data_type == "f":
                    rows[line][index] = "#NOT CALCULATED"
    width = max(map(len, rows.values()), default=0)
    return [(line, cells + [""] * (width - len(cells))) for line, cells in rows.items()]


def _shown(value: Any, style: str) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            number = Decimal(f"{value:.15g}") if isinstance(value, float) else Decimal(value)
            return _number(number, style.split(";")[0])
        case datetime() if value.time() != time() and "h" in style.lower():
            return f"{_date(value, re.split(r'[ T]*h', style.lower())[0])} {_shown(value.time(), style)}"
        case date():
            return _date(value, style.lower())
        case time():
            return value.isoformat("seconds" if value.second or "s" in style else "minutes")
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds or "s" in style)
    return str(value)


def _number(number: Decimal, style: str) -> str:
    bare = _DECORATION.sub("", style)
    if _LITERAL_DIGITS.fullmatch(style) and "-" in style and number == int(number) >= 0:  # such as 000-00-0000
        parts = re.findall(r'"[^"]*"|\\.|.', style)
        if len(digits := list(str(int(number)).zfill(parts.count("0")))) == parts.count("0"):
            return "".join(digits.pop(0) if part == "0" else part.strip('"\\') for part in parts)
    if "E" in bare.upper() or not (shape := re.search(r"(0+)(?:\.(0*)(#*))?", bare.replace(",", ""))):
        return Number(f"{number:f}")
    fixed, optional = len(shape[2] or ""), len(shape[3] or "")
    number *= 100 if "%" in bare else 1
    rounded = number.quantize(Decimal(10) ** -(fixed + optional), ROUND_HALF_UP, Context(prec=400))
    whole, _, fraction = f"{abs(rounded):f}".partition(".")
    fraction = fraction.rstrip("0").ljust(fixed, "0")
    figures = whole.zfill(len(shape[1])) + f".{fraction}" * bool(fraction)
    return Number("-" * (rounded < 0) + figures + "%" * ("%" in bare))


def _date(day: date, style: str) -> str:
    """As the cell's format spells it, if that is in figures and the same on every computer; otherwise as ISO 8601."""
    pattern = re.sub(r'\[[^\]]*\]|[\\"]', "", style.split(";")[0]).strip()
    if style == _READERS_OWN_DATE or not re.fullmatch(
        r"(yyyy|yy|mm?|dd?)([./ -]+(yyyy|yy|mm?|dd?)){1,2}|yyyymmdd", pattern
    ):
        return Day(f"{day.year:04}-{day.month:02}-{day.day:02}")
    numbers = {"y": day.year, "m": day.month, "d": day.day}
    return _DATE_PART.sub(
        lambda part: str(numbers[part[0][0]] % (100 if part[0] == "yy" else 10**4)).zfill(len(part[0])), pattern
    )
