"""Panels that are mostly controls: lists, forms, tables and keypads."""

from collections.abc import Callable

from training.pages.bars import several, toolbar
from training.pages.widgets import Widgets, div, sized, text


def scroll_bar(w: Widgets) -> str:
    thumb = (
        f"height:{w.rng.randint(5, 60)}%;margin:{w.rng.randint(4, 90)}px "
        "2px;background:#8888;border-radius:var(--radius)"
    )
    return div("hover", div("", style=thumb), style=f"width:{w.rng.randint(8, 17)}px;overflow:hidden")


def sideways_scroll_bar(w: Widgets) -> str:
    thumb = sized(w.rng.randint(40, 500), w.rng.randint(6, 12)) + f"margin:3px {w.rng.randint(16, 300)}px"
    return div("hover", div("", style=f"{thumb};background:#888{w.rng.choice('6af')};border-radius:var(--radius)"))


def tree(w: Widgets) -> str:
    icons, branches, extras = w.chance(0.75), w.chance(0.5), w.rng.choice((0, 0, 0, 1, 2, 3))
    name, checks = w.rng.choice((w.words.label, w.words.label, w.words.name)), w.chance(0.1)

    def row() -> str:
        branch = w.shape(w.rng.choice(("right", "down")), 13) if w.chance(0.6) else div("", style="width:13px")
        item = w.flat("cell", name(), icons, w.states(selected=0.07, disabled=0.02), "flex:1;overflow:hidden")
        indent = f"padding-left:{branches * w.rng.randint(0, 2) * 14 + 3}px;gap:0"
        return div(
            "row",
            branch * branches,
            w.choice("checkbox", False) * checks,
            item,
            several(w, extras, extras, w.tool),
            style=indent,
        )

    return several(w, 4, 28, row)


def form(w: Widgets) -> str:
    stacked, width = w.chance(0.2), w.rng.randint(80, 170)
    colon, align = ":" * w.chance(0.6), "text-align:right;" * w.chance(0.3)

    def captioned() -> str:
        caption = text(w.words.label() + colon, "" if stacked else f"min-width:{width}px;{align}")
        controls = div("row", w.any_control(), w.rng.choice((w.tool, w.field, w.button))() * w.chance(0.25))
        return (
            div("col", caption, controls, style="gap:3px")
            if stacked
            else div("row", caption, controls, style="gap:8px")
        )

    def choices() -> str:
        role, across = w.rng.choice(("checkbox", "checkbox", "radio", "radio", "toggle")), w.chance(0.3)
        return div(
            "row" if across else "col", several(w, 1, 4, lambda: w.choice(role)), style=f"gap:{14 if across else 3}px"
        )

    def group() -> str:
        legend = text(w.words.label(), "margin-top:-1.3em;background:var(--bg);align-self:start;padding:0 3px")
        return div(
            "col",
            legend,
            several(w, 2, 4, w.rng.choice((captioned, choices))),
            style="border:1px solid var(--line);padding:8px;margin-top:8px;gap:var(--gap)",
        )

    makers: dict[Callable[[], str], float] = {
        captioned: 9,
        choices: 4,
        group: 1,
        lambda: div("row", several(w, 1, 3, w.button)): 1.2,
        lambda: toolbar(w, 9): 0.7,
        lambda: text(w.words.sentence()): 1,
        lambda: w.field(280, "", f"height:{w.rng.randint(45, 110)}px"): 0.4,
        lambda: div("row hover", w.shape("down"), text(w.words.label(), "font-weight:bold"), style="padding:3px"): 1,
    }
    rows = (make() for make in w.rng.choices(list(makers), list(makers.values()), k=w.rng.randint(5, 18)))
    return div("col", *rows, style="gap:var(--gap);padding:8px")


def table(w: Widgets) -> str:
    sheet = w.chance(0.4)
    plain = w.theme.look in ("plain", "web")
    lined, striped = sheet or w.chance(0.8 if plain else 0.4), not sheet and w.chance(0.3)
    tall = not sheet and w.chance(0.6 if plain else 0.2)
    makers = [
        w.rng.choice((w.words.number, w.words.number, w.words.label, w.words.name))
        for _ in range(14 if sheet else w.rng.randint(2, 6))
    ]
    widths = [w.rng.choice((64, 64, 80, 100) if sheet else (80, 110, 150, 220)) for _ in makers]
    edge = "border:solid var(--line);border-width:0 1px 1px 0;" * lined
    filled, icons = (w.rng.randint(0, 18), w.rng.randint(1, 9)) if sheet else (99, 99), not sheet and w.chance(0.4)
    height = f"height:{w.rng.choice(('3em', '3.4em', '4.2em')) if tall else '1.65em' if sheet else 'var(--h)'};"

    def cell(words: str, width: int, style: str = "", states: str = "", icon: str = "", wraps: bool = False) -> str:
        lines = text(words) if words else ""
        if wraps:
            lines = div("c col", lines, text(w.words.label()), role="cell", states=states)
        return div(
            "row",
            icon,
            lines,
            style=f"width:{width}px;{height}padding:0 4px;overflow:hidden;{edge}{style}",
            role="cell",
            states=states,
        )

    middle = "justify-content:center;background:var(--bg)"
    heads = (
        cell(chr(65 + i), width, middle)
        if sheet
        else cell(w.words.label(1), width, "font-weight:600" * w.habit("head", 2))
        for i, width in enumerate(widths)
    )
    rows = [
        div(
            "row",
            cell("", 34, middle) * sheet,
            *heads,
            style="gap:0;border-bottom:1px solid var(--line);background:var(--bg)",
        )
    ]
    for number in range(1, 45 if sheet else w.rng.randint(4, 22)):
        states = w.states(selected=0.05 * (not sheet), disabled=0)
        cells = [cell(str(number), 34, middle)] * sheet
        for column, (make, width) in enumerate(zip(makers, widths, strict=True)):
            words = make()[: width // 8].strip() if number < filled[0] and column < filled[1] and w.chance(0.92) else ""
            style = "justify-content:end;" * (make == w.words.number) + "outline:2px solid var(--accent)" * (
                sheet and w.chance(0.004)
            )
            cells.append(
                cell(
                    words,
                    width,
                    style,
                    states,
                    w.icon(16, True) if icons and not column else "",
                    tall and lined and bool(words) and w.chance(0.4),
                )
            )
        rows.append(div("row" + (" chosen" if states else " hover" * (striped and number % 2)), *cells, style="gap:0"))
    return div("", *rows, style="background:var(--paper);min-height:100%")


def tiles(w: Widgets) -> str:
    size, width = w.rng.choice((24, 32, 32, 48, 48, 64)), w.rng.randint(96, 120)
    return div(
        "",
        several(w, 4, 30, lambda: w.stacked(size, w.chance(0.9), f"width:{width}px")),
        style="display:flex;flex-wrap:wrap;gap:12px 4px;padding:10px",
    )


def palette(w: Widgets) -> str:
    make, size = w.rng.choice((w.swatch, w.icon)), w.rng.randint(14, 30)
    return div(
        "",
        several(w, 8, 40, lambda: make(size)),
        style=f"display:flex;flex-wrap:wrap;gap:{w.rng.choice((3, 5, 7, 9, 30))}px;padding:6px",
    )


def keypad(w: Widgets) -> str:
    size = (
        sized(w.rng.randint(30, 80), w.rng.randint(26, 56))
        + f"min-width:0;padding:0;font-size:{w.rng.choice((1, 1, 1.3, 1.6))}em"
    )
    columns = w.rng.randint(4, 6)
    keys = (w.button(w.words.key(), size) for _ in range(5 * columns))
    display = w.field(
        260,
        w.words.number(),
        (
            "justify-content:end;height:1.9em;margin:6px;"
            f"font-size:{w.rng.randint(16, 34)}px;font-weight:{w.rng.choice((400, 700))}"
        ),
    )
    return display + div(
        "",
        *keys,
        style=(
            f"display:grid;grid-template-columns:repeat({columns},max-content);gap:{w.rng.randint(1, 6)}px;padding:6px"
        ),
    )
