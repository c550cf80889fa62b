"""Screens drawn by real Chromium, for the parser's tests."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from omnitool.images import decode_image
from omnitool.screen import Box


@contextmanager
def chromium_page(width, height, scale=1):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=scale)


def drawn(html, width=900, height=520, scale=1):
    """The page's pixels, and the box of each node that has an id."""
    with chromium_page(width, height, scale) as page:
        page.set_content(f"<!doctype html><body style='font: 14px DejaVu Sans; margin: 20px'>{html}")
        boxes = {node.get_attribute("id"): node.bounding_box() for node in page.locator("[id]").all()}
        sizes = {name: [scale * box[key] for key in ("x", "y", "width", "height")] for name, box in boxes.items()}
        return decode_image(page.screenshot()), {name: Box.sized(*size) for name, size in sizes.items()}
