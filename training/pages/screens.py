"""Whole screens: windows on a desktop, and sheets of plain text for the reader."""

import random
from collections.abc import Callable

from training import assets
from training.pages import bars, documents, panels, pictures
from training.pages.bars import several
from training.pages.theme import LOOKS, colour, random_theme
from training.pages.widgets import Widgets, div, sized, text
from training.phrases import Phrases

Panel = Callable[[Widgets], str]
_SIDE: tuple[Panel, ...] = (
    panels.tree,
    panels.tree,
    panels.tree,
    panels.form,
    panels.form,
    panels.form,
    panels.palette,
)
_DIALOG: tuple[Panel, ...] = (
    panels.form,
    panels.form,
    panels.form,
    panels.form,
    panels.table,
    panels.keypad,
    panels.tiles,
)
_MAIN: dict[str, tuple[Panel, ...]] = {
    "web": (documents.web_page,),
    "plain": (panels.form, panels.form, panels.form, panels.table, panels.keypad),
    "ribbon": (panels.table, panels.table, documents.document, documents.document, pictures.canvas),
    "pro": (pictures.canvas, pictures.canvas, documents.code, documents.code, pictures.timeline, panels.table),
}
_ANY_MAIN = (
    panels.table,
    panels.tiles,
    documents.settings,
    panels.form,
    documents.code,
    documents.document,
    pictures.canvas,
)
_POINTER = '<svg width="13" height="20"><path d="M1 1v15l4-4 3 7 2-1-3-6h5z" fill="{}" stroke="{}"/></svg>'


def _layer(w: Widgets, body: str, left: float, top: float, size: str = "") -> str:
    name = f"theme{w.rng.randrange(1 << 30)}"
    frame = (
        f"left:{round(left)}px;top:{round(top)}px;{size};border:1px solid "
        f"var(--line);box-shadow:0 4px {w.rng.choice((0, 6, 20))}px #0005"
    )
    return f"<style>.{name}{{{w.theme.css}}}</style>" + div(f"layer {name}", body, style=frame)


def _side(w: Widgets) -> str:
    def dock() -> str:
        title = div(
            "row hover",
            text(w.words.label()),
            div("fill"),
            several(w, 0, 2, w.tool),
            w.tool(w.shape("close", 12)),
            style="padding:0 5px",
        )
        head = w.rng.choice((title, bars.tabs(w, 4), "", w.field(170, style="margin:6px")))
        return div(
            "col fill",
            head,
            div("fill", w.rng.choice(_SIDE)(w)),
            bars.toolbar(w, 9) * w.chance(0.35),
            style="border:1px solid var(--line)",
        )

    return div("col", several(w, 1, 2, dock), style=f"width:{w.rng.randint(180, 380)}px;background:var(--panel)")


def _program(w: Widgets) -> str:
    look = w.theme.look
    if look == "web":
        top = bars.tabs(w, 6, closable=True) + bars.address_bar(w) + bars.toolbar(w, 12) * w.chance(0.3)
    elif look == "ribbon":
        top = bars.title_bar(w) + bars.ribbon(w) + bars.address_bar(w) * w.chance(0.3)
    else:
        top = bars.title_bar(w) + bars.menu_bar(w) * w.chance(0.8) + several(w, 0, 3, lambda: bars.toolbar(w))
        top += bars.address_bar(w) * w.chance(0.15)
    busy = {"pro": 0.75, "web": 0.15, "ribbon": 0.25, "plain": 0.3}.get(look, 0.45)
    main = div("fill", w.rng.choice(_MAIN.get(look, _ANY_MAIN))(w))
    below = (
        div("fill", w.rng.choice((pictures.timeline, panels.table, documents.code))(w), style="flex:.5")
        if w.chance(busy / 2)
        else ""
    )
    centre = div(
        "col fill",
        bars.tabs(w, closable=True) * w.chance(busy / 2),
        main,
        panels.sideways_scroll_bar(w) * w.chance(0.3),
        below,
    )
    parts = (
        bars.tool_box(w) * w.chance(busy * 0.7),
        _side(w) if w.chance(busy) else "",
        centre,
        panels.scroll_bar(w) * w.chance(0.5),
        _side(w) if w.chance(busy) else "",
    )
    return top + div("fill", *parts, style="display:flex") + bars.status_bar(w) * w.chance(0.7)


def _dialog(w: Widgets) -> str:
    body = div(
        "fill",
        div("", panels.tree(w), style="width:170px;overflow:hidden") * w.chance(0.2),
        div("fill", w.rng.choice(_DIALOG)(w)),
        style="display:flex",
    )
    buttons = div(
        "row", div("fill"), w.button("OK") * w.chance(0.5), several(w, 1, 3, w.button), style="padding:10px;gap:8px"
    )
    return bars.title_bar(w) + bars.tabs(w) * w.chance(0.4) + body + buttons


def desktop(rng: random.Random, width: int, height: int) -> str:
    words = Phrases(rng)

    def themed(look: str = "") -> Widgets:
        return Widgets(rng, random_theme(rng, look or rng.choice(LOOKS)), words)

    w, shell, layers = themed(), themed("windows11"), []
    bottom = height - 44 * w.chance(0.5)
    if w.chance(0.22):
        shortcuts = several(w, 3, 22, lambda: shell.stacked(rng.choice((32, 44)), True, "width:84px;height:92px"))
        wallpaper = rng.choice((pictures.photograph(w), pictures.photograph(w), f"background:{colour(rng, 0.3)};"))
        style = f"{wallpaper}height:100%;flex-wrap:wrap;align-content:start;color:#fff;text-shadow:0 1px 2px #000"
        layers.append(_layer(shell, div("col", shortcuts, style=style), 0, 0, sized(width, bottom)))
        layers.append(
            _layer(
                w,
                _program(w),
                rng.uniform(0.15, 0.4) * width,
                rng.uniform(0, 0.3) * height,
                sized(0.6 * width, 0.65 * height),
            )
            * w.chance(0.8)
        )
    else:
        layers.append(_layer(w, _program(w), 0, 0, sized(width, bottom)))
    if w.chance(0.55):
        owner = w if w.chance(0.5) else themed()
        layers.append(
            _layer(
                owner,
                _dialog(owner),
                rng.uniform(0.05, 0.55) * width,
                rng.uniform(0.15, 0.45) * height,
                sized(rng.randint(340, 640), rng.randint(220, 480)),
            )
        )
    if w.chance(0.4):
        layers.append(
            _layer(
                w,
                bars.menu(w),
                rng.uniform(0, 0.8) * width,
                rng.uniform(0.06, 0.5) * height,
                "padding:3px;background:var(--panel)",
            )
        )
    if bottom < height:
        layers.append(_layer(shell, bars.task_bar(shell), 0, bottom, sized(width, 44)))
    for _ in range(2):
        place = f"position:fixed;left:{rng.randrange(width)}px;top:{rng.randrange(height)}px"
        layers.append(div("", _POINTER.format(*rng.sample(("#000", "#fff"), 2)), style=place))
    return "".join(layers)


def text_sheet(rng: random.Random, width: int, height: int, split: str = "train") -> str:
    words = Phrases(rng, split)
    fonts = (
        assets.TEST_FONTS
        if split == "test"
        else (*assets.SANS_FONTS, *assets.SERIF_FONTS, *assets.MONO_FONTS, *assets.web_fonts())
    )

    def line() -> str:
        words.choose_language(other_scripts=0.1 * (split == "train"))
        size = rng.choice((10, 11, 11, 12, 12, 12, 13, 13, 14, 14, 15, 16, 18, 22))
        font = (
            f"font:{'italic' * (rng.random() < 0.06)} "
            f"{rng.choice((400,) * 7 + (300, 600, 700))} {size}px '{rng.choice(fonts)}'"
        )
        paper = rng.choice((rng.uniform(0.8, 1), rng.uniform(0.8, 1), rng.uniform(0.05, 0.4)))
        ink = paper + (1 if paper < 0.5 else -1) * rng.uniform(0.35, 1)
        paint = (
            f"background:{colour(rng, paper, rng.choice((0, 0.1, 0.7)))};"
            f"color:{colour(rng, ink, rng.choice((0, 0, 0.8)))}"
        )
        extra = rng.choice(("",) * 12 + ("text-decoration:underline", "letter-spacing:.04em", "letter-spacing:-.02em"))
        mnemonic = "mnemonic" * (rng.random() < 0.06)
        return div(
            "centred",
            text(words.anything(), extra).replace("<div", f'<div class="{mnemonic}"'),
            style=f"{font};{paint};padding:1px {rng.randint(5, 9)}px;flex-grow:1",
        )

    return div(
        "layer", *(line() for _ in range(width * height // 2300)), style=f"{sized(width, height)}flex-flow:row wrap"
    )
