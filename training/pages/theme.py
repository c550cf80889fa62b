"""A random look from one of several families, as CSS."""

import colorsys
import random
from dataclasses import dataclass

from training import assets

LOOKS = ("windows11", "windows11", "ribbon", "ribbon", "classic", "mac", "pro", "pro", "pro", "web", "web", "plain")
_RAISED = "inset -1px -1px #404040,inset 1px 1px #fff,inset -2px -2px #808080"
_SUNKEN = "inset -1px -1px #fff,inset 1px 1px #808080,inset 2px 2px #404040"


@dataclass
class Theme:
    look: str
    dark: bool
    font_size: float
    icon_size: int
    icon_sets: tuple[str, ...]
    accent: str
    css: str


def colour(rng: random.Random, light: float, saturation: float = 0.7, hue: float | None = None) -> str:
    rgb = colorsys.hls_to_rgb(rng.random() if hue is None else hue, min(max(light, 0), 1), saturation)
    return "#" + "".join(f"{round(255 * part):02x}" for part in rgb)


def random_theme(rng: random.Random, look: str) -> Theme:
    pick, between = rng.choice, rng.uniform
    dark = rng.random() < {"pro": 0.85, "classic": 0.03, "plain": 0.1}.get(look, 0.22)
    hue, tint = pick((0.6, 0.6, 0.12, rng.random())), pick((0, 0, 0.05, 0.12, 0.3))
    base = between(0.1, 0.33) if dark else between(0.76, 0.94) if look in ("classic", "pro") else between(0.92, 0.99)
    away = 1 if dark else -1  # the direction in which things stand out

    def shade(step: float) -> str:
        return colour(rng, base + step, tint, hue)

    accent = colour(rng, between(0.35, 0.58), between(0.45, 1), pick((0.58, 0.58, 0.6, rng.random())))
    fonts = {
        "classic": assets.CLASSIC_FONTS,
        "mac": assets.MAC_FONTS,
        "web": assets.SANS_FONTS,
        "pro": assets.SANS_FONTS,
    }
    fonts["plain"] = (*assets.SANS_FONTS, *("DejaVu Sans", "Liberation Sans", "Liberation Serif") * 6)
    size = pick((13, 14, 14, 15, 16) if look in ("web", "plain") else (11, 11, 12, 12, 12, 12, 13, 13, 14))
    height = round(size * between(*((1.45, 2.0) if look in ("pro", "classic", "ribbon") else (1.7, 2.6))))
    radius = 0 if look == "classic" else pick((0, 0, 2, 3, 4, 4, 6, 8, *[20] * (look == "web")))
    line = shade(pick((away, away, -1)) * between(0.08, 0.3))
    face, well = shade(pick((1, away)) * between(0.04, 0.14)), shade(pick((-0.07, -0.1, 0.07)) if dark else 1)
    if look == "plain":  # unstyled pages and toolkits
        base, line = (
            pick((base, base if dark else 1, base if dark else 0.85)),
            colour(rng, between(0.5, 1) if dark else between(0, 0.6), 0),
        )
    ring = f"box-shadow:inset 0 0 0 {pick((1, 1, 2)) if look == 'plain' else 1}px {line}"
    button = pick((
        f"background:{face};{ring}",
        f"background:{face};{ring}",
        f"background:linear-gradient({shade(0.1)},{shade(-0.06)});{ring}",
        f"background:{shade(away * between(0.07, 0.16))}",
        f"background:{face};box-shadow:0 1px 2px #0006,0 0 0 .5px #0003",
        ring,
    ))  # fmt: skip
    field = f"background:{well};" + pick((ring, ring, ring, f"{ring},inset 0 -1px #888", "" if dark else ring))
    if look == "classic" and not dark:
        bevels = f"background:{shade(0)};box-shadow:{_RAISED}", f"background:#fff;box-shadow:{_SUNKEN}"
        button, field = pick((bevels, bevels, (button, "background:#fff;box-shadow:inset 0 0 0 1px #000")))
    ink = between(0.68, 1) if dark else between(0, 0.25)
    icon_size = pick((14, 16, 16, 16, 16, 18, 20, 20, 22, 24))
    plain = (pick(("fluent", "fluent-mdl2", *assets.PLAIN_ICONS)), pick(assets.PLAIN_ICONS))
    office = "colibre-dark" if dark else "colibre"
    coloured = (pick((office, office, "silk", "tango", "icon-park", "flat-color-icons")), pick(assets.COLOUR_ICONS))
    share = {"ribbon": 0.8, "classic": 0.9, "pro": 0.35}.get(look, 0.2)
    sets = (
        (*coloured[:1] * 4, coloured[1], plain[0]) if rng.random() < share else (*plain[:1] * 5, plain[1], coloured[0])
    )
    variables = {
        "bg": shade(0), "panel": shade(between(-0.05, 0.05)), "paper": shade(-0.05) if dark else "#fff", "line": line,
        "ink": colour(rng, ink, 0),
        "glyph": pick(("currentColor", "currentColor", colour(rng, 0.5 + away * 0.15, 0.1))),
        "accent": accent, "hover": shade(away * between(0.05, 0.14)), "radius": f"{radius}px", "h": f"{height}px",
        "chosen": pick((accent + "44", accent + "66", shade(away * 0.12))), "gap": f"{pick((2, 4, 4, 6, 8, 10))}px",
        "link": colour(rng, 0.72 if dark else 0.42, 0.9, between(0.56, 0.68)), "faint": f"{between(0.32, 0.5):.2f}",
    }  # fmt: skip
    css = ";".join(f"--{name}:{value}" for name, value in variables.items())
    css += f";font:{size}px '{pick(fonts.get(look, assets.WINDOWS_FONTS))}';color:var(--ink)"
    return Theme(look, dark, size, icon_size, sets, accent, f"{css};.button{{{button}}}.field{{{field}}}")
