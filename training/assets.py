"""The fonts, icons and photographs that screens are made from. `training/setup` installs them."""

import json
import os
import random
from functools import cache
from pathlib import Path

from PIL import Image

DATA = Path(os.environ.get("OMNITOOL_TRAINING_DATA", "tmp/training")).resolve()
_PACKAGES = DATA / "node_modules"

# Selawik has Segoe UI's metrics, Carlito Calibri's and Liberation Arial's; Wine's have the old Windows bitmaps.
WINDOWS_FONTS = ("Selawik", "Selawik", "Selawik", "Open Sans", "Noto Sans", "Carlito", "Liberation Sans")
CLASSIC_FONTS = ("Tahoma", "Tahoma", "MS Sans Serif", "Liberation Sans", "DejaVu Sans Condensed")
MAC_FONTS = ("Inter", "Inter", "Nimbus Sans", "Roboto")
SANS_FONTS = (
    *WINDOWS_FONTS,
    *CLASSIC_FONTS,
    *MAC_FONTS,
    *("DejaVu Sans", "DejaVu Sans", "Cantarell", "Lato", "FreeSans", "Go", "B612", "Manrope", "Roboto Condensed"),
    *("Nimbus Sans Narrow", "Gillius ADF", "URW Gothic", "Quicksand", "Andika", "Comic Neue", "WenQuanYi Zen Hei"),
)
SERIF_FONTS = ("Liberation Serif", "DejaVu Serif", "Noto Serif", "P052", "C059", "URW Bookman", "Vollkorn")
MONO_FONTS = (
    *("DejaVu Sans Mono", "Liberation Mono", "Inconsolata", "Fira Code", "JetBrains Mono", "Go Mono"),
    "Nimbus Mono PS",
)
TEST_FONTS = ("Clear Sans", "Oxygen-Sans", "Cabin", "Karla", "Caladea", "Hack", "Oxygen Mono")
"""Never trained on."""

PLAIN_ICONS = ("fluent", "fluent-mdl2", "ic", "codicon", "tabler", "bi", "lucide", "ph", "ri", "ion", "octicon", "mdi")
COLOUR_ICONS = ("fluent-color", "flat-color-icons", "icon-park", "vscode-icons", "logos", "fluent-emoji-flat")
TEST_ICONS = "carbon"
"""Never trained on."""


@cache
def icon_set(name: str) -> dict[str, str]:
    """Each icon's name and SVG, but for wide word marks and very heavy drawings."""
    pack = json.loads((_PACKAGES / "@iconify-json" / name / "icons.json").read_text())
    icons = {}
    for icon, facts in pack["icons"].items():
        width, height = (facts.get(side, pack.get(side, 16)) for side in ("width", "height"))
        if 0.6 < width / height < 1.5 and len(facts["body"]) < 12_000:
            icons[icon] = f'<svg viewBox="0 0 {width} {height}"><g>{facts["body"]}</g></svg>'
    return icons


@cache
def bitmap_icons(name: str) -> list[Path]:
    folders = {"silk": _PACKAGES / "famfamfam-silk/dist/png", "tango": Path("/usr/share/icons/Tango/32x32")}
    return sorted(folders.get(name, DATA / name).rglob("*.png"))


@cache
def photographs() -> list[Path]:
    return sorted((DATA / "photographs").glob("*.jpg"))


def unpack() -> None:
    """Turns the installed wallpapers and web fonts into files that Chromium draws quickly."""
    from fontTools.ttLib import TTFont

    for path in Path("/usr/share/backgrounds/mate").glob("*/*"):
        Image.open(path).convert("RGB").resize((1280, 800)).save(DATA / "photographs" / f"{path.stem}.jpg", quality=92)
    for path in _PACKAGES.glob("@fontsource/*/files/*-latin-[47]00-normal.woff"):
        font = TTFont(path)
        font.flavor = None
        for record in font["name"].names:
            if record.nameID in (1, 16):
                record.string = path.parent.parent.name
        font.save(DATA / "fonts" / f"{path.stem}.ttf")


@cache
def web_fonts() -> tuple[str, ...]:
    """Many more families, for the reader: it learns unseen fonts from variety alone."""
    return tuple(sorted(path.name for path in (_PACKAGES / "@fontsource").iterdir()))


def font_settings(rng: random.Random, forced: str | None = None) -> str:
    """A fontconfig file with one way of smoothing and hinting text, and perhaps one family for everything."""
    edits = {
        "rgba": f"<const>{rng.choice(('rgb', 'rgb', 'none'))}</const>",
        "lcdfilter": f"<const>{rng.choice(('lcddefault', 'lcdlight', 'lcdlegacy'))}</const>",
        "hintstyle": f"<const>{rng.choice(('hintnone', 'hintslight', 'hintfull', 'hintfull'))}</const>",
        "antialias": f"<bool>{str(bool(forced) or rng.random() > 0.06).lower()}</bool>",
    }
    rules = "".join(f'<edit name="{name}" mode="assign">{value}</edit>' for name, value in edits.items())
    family = (
        f'<match><edit name="family" mode="prepend_first" binding="strong"><string>{forced}</string></edit></match>'
    )
    folders = "".join(f"<dir>{path}</dir>" for path in ("/usr/share/fonts", DATA / "fonts"))
    cache_folder = "<cachedir>/var/cache/fontconfig</cachedir><cachedir>/tmp/fontconfig</cachedir>"
    return (
        f'<fontconfig>{folders}{cache_folder}{family * bool(forced)}<match target="font">{rules}</match></fontconfig>'
    )
