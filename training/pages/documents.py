"""Panels that are mostly text: code, prose, settings and web pages."""

from collections.abc import Callable
from html import escape

from training import assets
from training.pages.bars import several, tabs
from training.pages.panels import form, table
from training.pages.pictures import ruler, thumbnail
from training.pages.theme import colour
from training.pages.widgets import Widgets, div, text


def code(w: Widgets) -> str:
    terminal = w.chance(0.25)
    light = 0.7 if w.theme.dark or terminal else 0.33
    palette = ["inherit", "inherit", *(colour(w.rng, light) for _ in range(4))]

    def line(number: int) -> str:
        words = " ".join(
            f'<span style="color:{w.rng.choice(palette)}">{escape(word)}</span>' for word in w.words.code().split()
        )
        gutter = text(str(number), "width:3em;text-align:right;opacity:.55;margin-right:1.6em") * (not terminal)
        body = f'<div style="margin-left:{w.rng.randint(0, 3) * 2 * (not terminal)}em"><t>{words}</t></div>' * w.chance(
            0.85
        )
        return div("row", gutter, body, style="min-height:1.15em")

    paint = "background:#0c0c0c;color:#ccc" if terminal else "background:var(--paper)"
    font = f"font:{w.rng.randint(12, 15)}px/{w.rng.uniform(1.15, 1.5):.2f} '{w.rng.choice(assets.MONO_FONTS)}'"
    return div("", *map(line, range(1, w.rng.randint(4, 36))), style=f"{font};{paint};min-height:100%;padding:4px")


def prose(w: Widgets) -> str:
    heading = text(
        w.words.label(4),
        f"font-size:{w.rng.uniform(1.1, 3):.1f}em;font-weight:{w.rng.choice((300, 400, 700))};margin:.3em 0",
    )
    has_links = w.chance(0.3)

    def line() -> str:
        if has_links and w.chance(0.6):
            return div(
                "row", several(w, 1, 3, lambda: text(w.words.label(5)) + w.link(w.words.label())), style="gap:.28em"
            )
        return text(" ".join(w.words.sentence() for _ in range(w.rng.randint(1, 2))))

    lines = several(w, 1, 6, line)
    return div(
        "",
        heading * w.chance(0.6),
        lines,
        style=f"line-height:{w.rng.uniform(1.15, 1.6):.2f};margin-bottom:1em;overflow:hidden",
    )


def document(w: Widgets) -> str:
    font = f"font:{w.rng.randint(12, 19)}px '{w.rng.choice(assets.SERIF_FONTS + assets.SANS_FONTS)}'"
    page = div(
        "",
        several(w, 0, 4, lambda: prose(w)),
        style=f"{font};background:#fff;color:#000;margin:14px 12%;padding:50px;height:100%;box-shadow:0 0 3px #0008",
    )
    return ruler(w) + page


def settings(w: Widgets) -> str:
    def card() -> str:
        words = div("fill", text(w.words.label(3), "font-size:1.1em"), text(w.words.sentence(), "opacity:.65"))
        control = w.rng.choice((w.choice("toggle", False), w.shape("right", 16), w.dropdown(), w.button()))
        return div(
            "row",
            w.icon(22),
            words,
            control,
            style=(
                "gap:14px;padding:12px;margin:4px 20px;border-radius:5px;"
                "background:var(--paper);border:1px solid var(--hover)"
            ),
        )

    return prose(w) + several(w, 3, 9, card)


def web_page(w: Widgets) -> str:
    def result() -> str:
        source = div("row", w.icon(18, True), text(w.words.name(), "opacity:.7"))
        return div(
            "col",
            source,
            w.link(w.words.sentence(), "font-size:1.3em"),
            several(w, 1, 2, lambda: text(w.words.sentence())),
            style="margin:12px 0;gap:3px",
        )

    def card() -> str:
        picture = thumbnail(w, 180, 100)
        return div(
            "col",
            picture,
            text(w.words.label(4), "font-weight:600"),
            div("row", w.icon(14), text(w.words.value(), "opacity:.65")),
            style="width:180px;gap:5px;overflow:hidden",
        )

    makers: tuple[Callable[[], str], ...] = (
        lambda: several(w, 2, 4, result),
        lambda: div("row", several(w, 2, 5, card), style="gap:18px;margin:12px 0"),
        lambda: div("row", several(w, 3, 9, lambda: w.link(w.words.label())), style="gap:1.4em;margin:8px 0"),
        lambda: div("row", several(w, 3, 8, w.button), style="margin:8px 0"),
        lambda: div("row", w.field(560, style="height:44px"), w.button(style="height:44px"), style="margin:20px"),
        lambda: div(
            "row",
            f"<span>{w.rng.choice('|·>')}</span>".join(w.rng.choice((w.link, text))(w.words.label()) for _ in range(5)),
            style="gap:.4em",
        ),
        lambda: div("", table(w), style="max-height:260px;overflow:hidden"),
        lambda: prose(w),
        lambda: form(w),
        lambda: tabs(w),
    )
    paint = w.rng.choice(("", f"background:{colour(w.rng, 0.25)};color:#fff;--glyph:#fff;--paper:#0003"))
    head = div(
        "row",
        w.icon(32, True),
        several(w, 3, 7, lambda: w.flat("link")),
        div("fill"),
        several(w, 1, 4, w.tool),
        style=f"padding:10px;{paint}",
    )
    body = div("", several(w, 3, 7, lambda: w.rng.choice(makers)()), style=f"margin:0 {w.rng.randint(2, 16)}%")
    return div("", head, body, style="background:var(--paper);min-height:100%")
