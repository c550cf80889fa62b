"""Icons with their names, as small transparent pictures, and as they would look on a screen."""

import io
import pickle
import random
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from omniparserserver.namer import UNKNOWN
from omnitool.screen import Pixels
from training import assets, damage
from training.pages.render import browser_page

_SIDE, _COLUMNS, _ROWS = 48, 30, 20
_UNNAMED_PER_SET = 700
_STYLE = re.compile(
    r"^(baseline|outline|round|sharp|twotone|[ls]c)[-_]|(-(\d\d|regular|filled|fill|outline|line|light|thin|bold|duotone|solid|sharp))+$"
)


class Icon(NamedTuple):
    name: str
    family: str
    rgba: Pixels


@cache
def vocabulary() -> dict[str, str]:
    """From each spelling that a set uses to our name."""
    lines = Path(__file__).with_name("icon_names.txt").read_text().splitlines()
    pairs = (line.split(":") for line in lines if not line.startswith("#"))
    spellings = ((name, {name.lower().replace(" ", ""), *others.split()}) for name, others in pairs)
    return {spelling: name for name, known in spellings for spelling in known if f"-{spelling}" not in known}


def names() -> list[str]:
    return [UNKNOWN, *dict.fromkeys(vocabulary().values())]


def _name_of(family: str, file_name: str) -> str:
    # "bold" and "line" are styles in some sets and part of the name in others, so the longest known spelling wins.
    stem = _STYLE.sub(lambda match: match[0] if match[2] else "", file_name)
    spellings = (stem, re.sub(r"-\d\d-\w+$|-[a-z]+$(?<=(?:fill|line|bold))", "", stem), _STYLE.sub("", stem))
    known = (
        vocabulary().get(scope + re.sub("[-_]", "", spelling)) for spelling in spellings for scope in (f"{family}/", "")
    )
    return next(filter(None, known), UNKNOWN)


def load_icons() -> list[Icon]:
    store = assets.DATA / "icons.pickle"
    if not store.exists():
        store.write_bytes(pickle.dumps(_draw_all(random.Random(0))))
    icons: list[Icon] = pickle.loads(store.read_bytes())
    return icons


def _chosen(family: str, file_names: list[str], rng: random.Random) -> list[str]:
    unnamed = [name for name in file_names if _name_of(family, name) == UNKNOWN]
    return sorted(set(file_names) - set(unnamed)) + rng.sample(unnamed, min(len(unnamed), _UNNAMED_PER_SET))


def _draw_all(rng: random.Random) -> list[Icon]:
    icons = []
    for family in ("silk", "tango", "colibre", "colibre-dark"):
        files = {path.stem: path for path in assets.bitmap_icons(family)}
        for stem in _chosen(family, list(files), rng):
            icons.append(Icon(_name_of(family, stem), family, np.asarray(Image.open(files[stem]).convert("RGBA"))))
    with browser_page(rng, _SIDE * _COLUMNS, _SIDE * _ROWS, 1) as page:
        for family in (*assets.PLAIN_ICONS, *assets.COLOUR_ICONS, assets.TEST_ICONS):
            drawings = assets.icon_set(family)
            chosen = _chosen(family, list(drawings), rng)
            for first in range(0, len(chosen), _COLUMNS * _ROWS):
                batch = chosen[first : first + _COLUMNS * _ROWS]
                cells = "".join(
                    f'<i style="float:left;width:{_SIDE}px;height:{_SIDE}px">{drawings[name]}</i>' for name in batch
                )
                page.evaluate("html => document.body.innerHTML = html", cells)
                sheet = np.asarray(Image.open(io.BytesIO(page.screenshot(omit_background=True))).convert("RGBA"))
                pictures = sheet.reshape(_ROWS, _SIDE, _COLUMNS, _SIDE, 4).swapaxes(1, 2).reshape(-1, _SIDE, _SIDE, 4)
                icons += [
                    Icon(_name_of(family, name), family, picture.copy())
                    for name, picture in zip(batch, pictures, strict=False)
                ]
    return icons


def on_screen(icon: Icon, rng: random.Random) -> Pixels:
    """The icon in some size and colours, with a margin such as the detector leaves."""
    size = rng.choice((11, 12, 13, 14, 16, 16, 16, 18, 20, 20, 24, 24, 32))
    dark = icon.family == "colibre-dark" or (icon.family != "colibre" and rng.random() < 0.3)
    paper = np.full(3, rng.uniform(15, 75) if dark else rng.uniform(200, 255), np.float32)
    alpha = icon.rgba[..., 3].astype(np.float32) / 255
    ink = icon.rgba[..., :3].astype(np.float32)
    if icon.family in (*assets.PLAIN_ICONS, assets.TEST_ICONS):
        if rng.random() < 0.3:  # the same drawing with a finer pen
            alpha = cv2.erode(alpha, np.ones((2, 2), np.uint8))
        tint = np.array([rng.uniform(0, 200) for _ in range(3)] if rng.random() < 0.25 else [rng.uniform(0, 110)] * 3)
        ink[:] = 255 - tint if dark else tint
        if rng.random() < 0.2:  # office suites draw one part in an accent colour
            side = len(ink)
            ink[rng.randrange(side // 2) :, : rng.randrange(side // 4, side)] = rng.choice(
                ((20, 110, 200), (230, 130, 20), (210, 40, 40))
            )
    picture = cv2.copyMakeBorder(
        paper + (ink - paper) * alpha[..., None], *[len(ink) // 6] * 4, cv2.BORDER_CONSTANT, value=paper.tolist()
    )
    shift = np.array([[1, 0, rng.uniform(-1, 1)], [0, 1, rng.uniform(-1, 1)]]) if len(ink) == _SIDE else np.eye(2, 3)
    picture = cv2.warpAffine(picture.astype(np.uint8), shift, picture.shape[:2], borderMode=cv2.BORDER_REPLICATE)
    width, height = (round(size * 4 / 3 * rng.uniform(0.92, 1.08)) for _ in range(2))
    return damage.compress(damage.rescale(picture, width, height, rng), rng, 0.3)
