"""Draws generated pages in Chromium and saves them as samples."""

import os
import random
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from omnitool.images import decode_image
from omnitool.screen import Pixels
from training.assets import DATA, font_settings
from training.samples import Edges, Label, Sample

_HERE = Path(__file__).parent
_SCALES = (1, 1, 1, 1, 1, 1.25, 1.25, 1.5, 1.75, 2)


@contextmanager
def browser_page(rng: random.Random, width: int, height: int, scale: float) -> Iterator[Page]:
    """A page that may load local files, in a browser with its own way of smoothing text."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        fonts, blank = Path(folder, "fonts.conf"), Path(folder, "blank.html")
        fonts.write_text(font_settings(rng))
        blank.write_text(f"<!doctype html><style>{(_HERE / 'page.css').read_text()}</style><body>")
        flags = ["--enable-lcd-text", f"--force-device-scale-factor={scale}", "--disable-gpu"]
        flags += [f"--font-render-hinting={rng.choice(('none', 'slight', 'full'))}"]
        environment: dict[str, Any] = {**os.environ, "FONTCONFIG_FILE": str(fonts)}
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium", args=flags, env=environment)
        page = browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=scale)
        page.goto(blank.as_uri())
        yield page


def draw(page: Page, html: str) -> Pixels:
    page.evaluate(
        """async (html) => {
            document.body.innerHTML = html;
            await Promise.allSettled([...document.images].map((image) => image.decode()));
        }""",
        html,
    )
    return decode_image(page.screenshot())


def render(
    kind: str, compose: Callable[[random.Random, int, int], str], count: int, seed: int, per_browser: int = 25
) -> None:
    for first in range(0, count, per_browser):
        numbers = range(first, min(first + per_browser, count))
        if (DATA / kind / f"{seed}-{numbers[-1]:05}.json").exists():
            continue
        rng = random.Random(f"{kind}{seed}-{first}")
        scale = rng.choice(_SCALES)
        width, height = (1280, 800) if scale < 1.5 else (1000, 640)
        with browser_page(rng, width, height, scale) as page:
            for number in numbers:
                pixels = draw(page, compose(rng, width, height))
                _sample(pixels, page.evaluate((_HERE / "harvest.js").read_text()), scale).save(
                    kind, f"{seed}-{number:05}"
                )


def _sample(pixels: Pixels, found: dict[str, Any], scale: float) -> Sample:
    def scaled(box: list[float]) -> Edges:
        left, top, right, bottom = (round(edge * scale, 1) for edge in box)
        return left, top, right, bottom

    def label(facts: dict[str, Any]) -> Label:
        return Label(**facts | {"box": scaled(facts["box"]), "hit": facts["hit"] and scaled(facts["hit"])})

    return Sample(
        pixels, [*map(label, found["texts"])], [*map(label, found["controls"])], [*map(scaled, found["ignored"])]
    )
