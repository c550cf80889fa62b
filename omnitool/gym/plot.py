"""The report as a picture: a row of bars for each task."""

from collections.abc import Callable
from contextlib import suppress

from PIL import Image, ImageDraw, ImageFont

from omnitool.gym.report import Report, Row

_LINE, _MARGIN, _BAR, _PANEL = 22, 20, 190, 270
_INK, _TRACK, _COLOUR, _SUMMARY = "#1f2933", "#e9edf1", "#4c8bc2", "#1d4f7a"


def plot(report: Report) -> Image.Image:
    font, heading = _font(13), _font(17)
    rows = [*report.tasks, None, *(report.suites if len(report.suites) > 1 else []), report.total]
    panels: list[tuple[str, Callable[[Row], float | None], str]] = [
        ("Success", lambda row: row.success, ".0%"),
        (f"Passed all {report.k} tries", lambda row: row.all_of_k if report.k > 1 else None, ".0%"),
        ("Steps over the fewest", lambda row: row.step_ratio, ".2f"),
        ("Tokens", lambda row: row.tokens or None, ",.0f"),
        ("Seconds", lambda row: row.seconds, ".1f"),
    ]
    panels = [panel for panel in panels if panel[1](report.total) is not None]
    left = 2 * _MARGIN + round(max(font.getlength(row.name) for row in rows if row))
    image = Image.new("RGB", (left + _PANEL * len(panels), _LINE * (len(rows) + 3) + 2 * _MARGIN), "white")
    draw, total = ImageDraw.Draw(image), report.total
    title = f"{report.model or 'No model'}: {total.passed} of {total.episodes} passed"
    draw.text((_MARGIN, _MARGIN), title, _INK, heading)
    tops = [_MARGIN + _LINE * (3 + index) for index in range(len(rows))]
    for row, top in zip(rows, tops, strict=True):
        draw.text((_MARGIN, top), row.name if row else "", _INK, font)
    for column, (caption, measure, form) in enumerate(panels):
        x, values = left + column * _PANEL, [measure(row) if row else None for row in rows]
        full = 1 if form.endswith("%") else max(value or 0 for value in values) or 1
        draw.text((x, tops[0] - _LINE), caption, _INK, font)
        for index, (value, top) in enumerate(zip(values, tops, strict=True)):
            if value is not None:
                draw.rectangle((x, top + 1, x + _BAR, top + 15), _TRACK)
                if value:
                    colour = _COLOUR if index < len(report.tasks) else _SUMMARY
                    draw.rectangle((x, top + 1, x + _BAR * value / full, top + 15), colour)
                draw.text((x + _BAR + 6, top), format(value, form), _INK, font)
    return image


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own has little more than ASCII, and a user's task may have any name."""
    with suppress(OSError):
        return ImageFont.truetype("NotoSansCJK-Regular.ttc", size)
    return ImageFont.load_default(size)
