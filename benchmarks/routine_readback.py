"""Holds values against fields that Chromium has drawn in small fonts: the right ones, and ones with a digit wrong."""

import asyncio
import html
import json
import random
import shutil
from collections import Counter
from types import SimpleNamespace

from playwright.sync_api import sync_playwright
from xxhash import xxh3_64_hexdigest

from benchmarks.routine_campaign import invoices
from omniparserserver.pipeline import Pipeline
from omnitool.images import decode_image
from omnitool.routines.readback import Entry, Proofreader

FONTS = [
    f"{size}px {family}" for size in (11, 13, 16) for family in ("sans-serif", "serif", "monospace", "Liberation Sans")
]


class StillScreen:
    """Stands for the eyes on a screen that never changes."""

    def __init__(self) -> None:
        self._pipeline, self._parsed, self.screen = Pipeline(), {}, None
        self.view = SimpleNamespace(next_update=lambda seconds: asyncio.sleep(0))

    async def current(self, exact=False):
        return self

    async def parse(self, pixels):
        if (key := xxh3_64_hexdigest(pixels.tobytes())) not in self._parsed:
            self._parsed[key] = self._pipeline.run(pixels)
        return self._parsed[key]


def spoiled(value: str, pick: random.Random) -> list[str]:
    """With one digit changed, doubled or left out."""
    if not (places := [at for at, char in enumerate(value) if char.isdigit()]):
        return []
    at = pick.choice(places)
    other = pick.choice([digit for digit in "0123456789" if digit != value[at]])
    variants = [value[:at] + instead + value[at + 1 :] for instead in (other, value[at] * 2, "")]
    return [v for v in variants if "." not in value or v.rstrip("0") != value.rstrip("0")]  # 1.50 is 1.5


def pages():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        tab = browser.new_page(viewport={"width": 480, "height": 520})
        for seed, font in enumerate(FONTS):
            pick = random.Random(seed)
            values = [value for row in invoices(2, seed) for value in row[1:]]
            values += ["".join(pick.choices("00011123456789", k=pick.randint(3, 12))) for _ in range(6)]
            field = '<p style="margin:12px">Value <input style="font:{};width:300px;padding:3px" value="{}">'
            tab.set_content("".join(field.format(font, html.escape(value)) for value in values))
            boxes = [element.bounding_box() for element in tab.query_selector_all("input")]
            yield (
                decode_image(tab.screenshot()),
                values,
                [(int(b["x"]) + 20, int(b["y"] + b["height"] / 2)) for b in boxes],
            )


async def measure(drawn: list) -> Counter:
    eyes, tally, pick = StillScreen(), Counter(), random.Random(0)
    proofreader = Proofreader(eyes, eyes)
    for pixels, values, points in drawn:
        eyes.screen = await eyes.parse(pixels)
        for value, point in zip(values, points, strict=True):
            if not (field := eyes.screen.element_at(point)):
                tally["no field seen"] += 1
                continue
            for typed in (value, *spoiled(value, pick)):
                # As after a second typing, when the check is at its mildest.
                passed = not await proofreader.misfit(Entry(None, typed, field, eyes.screen, None, True, retyped=True))
                tally[f"{'right' if typed == value else 'wrong'} {'passed' if passed else 'stopped'}"] += 1
                if passed != (typed == value):
                    print(f"{typed!r} against {value!r}, read as {field.text!r}")
    return tally


if __name__ == "__main__":
    print(json.dumps(asyncio.run(measure(list(pages())))))
