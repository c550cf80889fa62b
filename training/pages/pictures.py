"""Photographs, drawings and timelines: busy areas in which little is a control."""

from training import assets
from training.pages.bars import several, toolbar
from training.pages.theme import colour
from training.pages.widgets import Widgets, div, sized, text


def photograph(w: Widgets, size: str = "") -> str:
    place = f"{w.rng.randint(0, 100)}% {w.rng.randint(0, 100)}%/{w.rng.choice(('cover', 'cover', '1280px', '700px'))}"
    return f"background:url({w.rng.choice(assets.photographs()).as_uri()}) {place};{size}"


def _scenery(w: Widgets, width: int, height: int) -> str:
    """Overlapping cartoons, far larger than any icon."""

    def figure() -> str:
        size = w.rng.randint(130, 420)
        place = (
            f"left:{w.rng.randint(-size // 2, width)}px;"
            f"top:{w.rng.randint(-size // 2, height)}px;rotate:{w.rng.randint(-40, 40)}deg"
        )
        return div(
            "",
            w.rng.choice(list(assets.icon_set("fluent-emoji-flat").values())),
            style=f"position:absolute;{sized(size, size)}{place}",
        )

    return several(w, 3, 4 + width * height // 14_000, figure)


def thumbnail(w: Widgets, width: int, height: int) -> str:
    """A small picture, which unlike a large one is there to be clicked."""
    inside = _scenery(w, width, height) * w.chance(0.5)
    return div(
        "c",
        inside,
        style=photograph(w, sized(width, height)) + "border-radius:var(--radius);overflow:hidden;position:relative",
        role="icon",
    )


def ruler(w: Widgets) -> str:
    step, unit = w.rng.randint(5, 12), w.rng.choice((1, 10, 50, 100))
    numbers = (text(str(index * unit), f"width:{step * 10}px;font-size:9px") for index in range(14))
    ticks = f"background:repeating-linear-gradient(90deg,#888 0 1px,#0000 1px {step}px) bottom/100% 5px no-repeat"
    return div("row", *numbers, style=f"gap:0;padding-bottom:6px;{ticks}") * w.chance(0.6)


def canvas(w: Widgets) -> str:
    """Pictures and drawings, in which nothing is a control."""

    def figure() -> str:
        x, y, size = w.rng.randint(0, 700), w.rng.randint(0, 500), w.rng.randint(50, 260)
        paint = (
            f'fill="{w.rng.choice(("none", colour(w.rng, 0.55)))}" '
            f'stroke="{colour(w.rng, 0.4)}" stroke-width="{w.rng.randint(1, 4)}"'
        )
        path = "".join(
            f"{w.rng.choice('LT')}{x + w.rng.randint(0, size)} {y + w.rng.randint(0, size)}" for _ in range(6)
        )
        return w.rng.choice(
            (
                f'<circle cx="{x}" cy="{y}" r="{size / 2}" {paint}/>',
                f'<rect x="{x}" y="{y}" width="{size}" height="{size * 0.7}" {paint}/>',
                f'<path d="M{x} {y}{path}" {paint}/>',
            )
        )

    step = w.rng.randint(8, 50)
    grid = ",".join(f"repeating-linear-gradient({angle}deg,#8885 0 1px,#0000 1px {step}px)" for angle in (0, 90))
    checks = f"repeating-conic-gradient(#ccc 0 25%,#fff 0 50%) 0 0/{step}px {step}px"
    paint = w.rng.choice(
        (
            photograph(w),
            photograph(w),
            "background:#fff",
            "background:#000",
            f"background:{grid}",
            f"background:{checks}",
        )
    )
    drawing = f'<svg width="900" height="700">{several(w, 0, 7, figure)}</svg>'
    drawing = _scenery(w, 800, 600) if w.chance(0.35) else drawing
    return ruler(w) + div(
        "", drawing, style=f"margin:{w.rng.randint(0, 60)}px;height:85%;position:relative;overflow:hidden;{paint}"
    )


def timeline(w: Widgets) -> str:
    def clip() -> str:
        wave = "".join(f"M{x} {16 - (h := w.rng.randint(0, 12))}v{2 * h}" for x in range(0, 300, 2))
        body = w.rng.choice(
            (
                f'<svg width="300" height="32"><path d="{wave}" stroke="#0008"/></svg>',
                div("", style=photograph(w, "height:32px")),
            )
        )
        style = (
            f"width:{w.rng.randint(60, 300)}px;margin-left:{w.rng.choice((1, 1, 70))}px;"
            f"background:{colour(w.rng, 0.4, 0.4)};color:#fff;overflow:hidden"
        )
        return div("", text(w.words.name(), "padding:0 4px"), body, style=style)

    def track() -> str:
        head = div(
            "row",
            text(w.words.label(1)[:8].strip()),
            several(w, 2, 4, w.tool),
            style="width:190px;height:50px;padding:4px;overflow:hidden",
        )
        return div("row", head, several(w, 0, 3, clip), style="gap:0;border-bottom:1px solid var(--line)")

    return toolbar(w) + ruler(w) + several(w, 2, 6, track)
