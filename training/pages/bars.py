"""The strips along a window's edges, and its menus."""

from collections.abc import Callable

from training.pages.theme import colour
from training.pages.widgets import Widgets, div, sized, text

_RULE = "border-bottom:1px solid var(--line);"


def several(w: Widgets, least: int, most: int, make: Callable[[], str]) -> str:
    return "".join(make() for _ in range(w.rng.randint(least, most)))


def title_bar(w: Widgets) -> str:
    paint = w.rng.choice(
        (
            "",
            "",
            "background:var(--panel)",
            "background:var(--paper)",
            "background:var(--accent);color:#fff;--glyph:#fff",
        )
    )
    title = text(w.rng.choice((w.words.name, w.words.label))(), "margin:0 6px")
    if w.theme.look == "mac":
        lights = (
            f'<i style="{sized(12, 12)}border-radius:50%;background:{c}"></i>'
            for c in ("#ff5f57", "#febc2e", "#28c840")
        )
        return div(
            "row", *lights, div("fill"), title, div("fill"), several(w, 0, 5, w.tool), style="padding:8px;gap:8px"
        )
    framed = w.theme.look == "classic" or w.chance(0.1)
    if w.theme.look == "classic":
        paint = (
            f"background:linear-gradient(90deg,#0a246a,{colour(w.rng, 0.6, 0.6, 0.6)});"
            "color:#fff;--glyph:#000;font-weight:bold"
        )
    size = sized(18, 16) + "margin:1px" if framed else sized(w.rng.choice((28, 36, 46, 46)), w.rng.choice((24, 30, 32)))
    names = ("minimise", "maximise", "close")[w.rng.choice((0, 0, 0, 2)) :]
    buttons = (
        div("button" if framed else "centred", w.shape(name, 12 if framed else 16), style=size, role="icon")
        for name in names
    )
    middle = w.field(260) if not framed and w.chance(0.2) else ""
    quick = several(w, 2, 4, w.tool) * w.chance(0.25)
    parts = [
        w.icon(16, True) * w.chance(0.8),
        quick,
        div("fill") * w.chance(0.3),
        title,
        div("fill"),
        middle,
        div("fill"),
        *buttons,
    ]
    return div("row", *parts, style=f"gap:0;padding-left:6px;{paint}")


def menu_bar(w: Widgets) -> str:
    def menu() -> str:
        item = w.flat("menu item", w.words.label(1)[:12].strip(), states=w.states(selected=0.02, disabled=0.01))
        return item.replace('<div style=""><t>', '<div class="mnemonic"><t>') if not w.habit("mnemonic", 4) else item

    return div("row", several(w, 4, 11, menu), style="gap:1px;" + _RULE * w.chance(0.4))


def tabs(w: Widgets, most: int = 6, closable: bool = False) -> str:
    count, kind, icons = w.rng.randint(2, most), w.rng.randrange(5), w.chance(0.6 if closable else 0.15)
    outline = "box-shadow:inset 0 0 0 1px var(--line);border-radius:var(--radius) var(--radius) 0 0;"
    idle, active = (
        ("", "box-shadow:inset 0 -2px var(--accent);border-radius:0;font-weight:600"),
        (outline + "background:var(--hover)", outline + "background:var(--paper)"),
        (
            "opacity:.8;border-right:1px solid var(--line);border-radius:0",
            "background:var(--paper);box-shadow:inset 0 2px var(--accent)",
        ),
        ("", outline + "background:var(--paper)"),
        ("opacity:.75", "background:var(--hover);border-radius:0"),
    )[kind]
    chosen, parts = w.rng.randrange(count), []
    for index in range(count):
        label = w.words.name()[:22].strip() if closable else w.words.label(w.rng.choice((1, 1, 2)))
        close = div("box", w.shape("close", 12), style="margin-left:8px;padding:2px", role="icon") * closable
        tab = w.flat("tab", label, icons, style=active if index == chosen else idle, after=close)
        parts.append(tab.replace('data-states=""', 'data-states="selected"', index == chosen))
    return div(
        "row",
        *parts,
        w.tool() * closable,
        style=f"gap:{w.rng.choice((0, 0, 2, 8))}px;padding:2px 4px 0;overflow:hidden;" + _RULE * w.chance(0.6),
    )


def toolbar(w: Widgets, most: int = 36) -> str:
    framed = w.chance(0.13)
    makers: dict[Callable[[], str], float] = {
        lambda: w.tool(framed=framed): 14,
        w.separator: 2.5,
        w.split_tool: 1.5,
        w.dropdown: 0.8,
        w.field: 0.5,
        w.swatch: 0.2,
        lambda: w.flat("button", icon=w.chance(0.8), states=w.states()): w.rng.choice((0.2, 0.2, 8)),
        lambda: text(w.words.label(1) + ":", "margin:0 5px") + w.field(60): w.rng.choice((0.1, 2)),
        lambda: w.choice("checkbox"): 0.15,
        w.button: 0.3,
        w.slider: 0.15,
        lambda: div("fill"): 0.3,
        lambda: w.tool(w.shape("more", 16)): 0.2,
    }
    parts = (make() for make in w.rng.choices(list(makers), list(makers.values()), k=w.rng.randint(most // 4, most)))
    return div(
        "row",
        *parts,
        style=f"gap:{w.rng.choice((0, 1, 2, 4, 6))}px;padding:2px 4px;overflow:hidden;" + _RULE * w.chance(0.6),
    )


def ribbon(w: Widgets) -> str:
    def small_row() -> str:
        return div(
            "row", several(w, 2, 6, lambda: w.rng.choice((w.tool, w.tool, w.tool, w.split_tool))()), style="gap:1px"
        )

    def labelled() -> str:
        return w.flat("button", icon=True, states=w.states(), after=w.shape("down", 10) * w.chance(0.4))

    def group() -> str:
        makers: tuple[Callable[[], str], ...] = (
            lambda: several(w, 1, 3, lambda: w.stacked(32)),
            lambda: w.stacked(32) + div("col", several(w, 2, 3, labelled)),
            lambda: div("col", div("row", w.dropdown(130), w.dropdown(52), w.tool()), small_row(), style="gap:5px"),
            lambda: div("col", small_row(), small_row(), style="gap:5px"),
            lambda: div("col", several(w, 2, 3, lambda: w.choice("checkbox"))),
            lambda: several(w, 2, 4, lambda: w.button(w.words.label(1)[:9].strip(), sized(76, 54))),
        )
        caption = div(
            "row",
            div("fill"),
            text(w.words.label(1), "font-size:.92em;opacity:.8"),
            div("fill"),
            w.icon(10) * w.chance(0.5),
        )
        body = div("row", w.rng.choices(makers, (4, 4, 2, 3, 1, 1))[0](), style="align-items:start;gap:2px")
        return div("col", body, caption, style="justify-content:space-between;padding:3px 5px") + w.separator()

    return tabs(w, 11) + div(
        "row", several(w, 6, 9, group), style=f"align-items:stretch;gap:0;background:var(--panel);{_RULE}"
    )


def address_bar(w: Widgets) -> str:
    address = w.field(400, w.words.name(), "flex:1;" + "border-radius:20px" * w.chance(0.5))
    return div(
        "row",
        several(w, 2, 4, w.tool),
        address,
        w.field(200) * w.chance(0.3),
        several(w, 1, 6, w.tool),
        style="padding:4px",
    )


def status_bar(w: Widgets) -> str:
    def item() -> str:
        return w.rng.choice((w.tool, w.separator, *[lambda: text(w.words.value(), "margin:0 8px")] * 2))()

    paint = "background:var(--accent);color:#fff;--glyph:#fff" * w.chance(0.2)
    return div(
        "row",
        several(w, 1, 4, item),
        div("fill"),
        several(w, 1, 7, item),
        w.slider() * w.chance(0.4),
        style=f"border-top:1px solid var(--line);{paint}",
    )


def tool_box(w: Widgets) -> str:
    columns, framed = w.rng.choice((1, 1, 1, 2, 2, 4)), w.chance(0.15)
    style = (
        f"display:grid;grid-template-columns:repeat({columns},auto);"
        f"align-content:start;gap:{w.rng.choice((0, 1, 3, 10))}px;padding:3px"
    )
    return div("", several(w, 6, 26, lambda: w.tool(framed=framed)), style=style + ";background:var(--panel)")


def menu(w: Widgets) -> str:
    icons = w.rng.choice((0, 0.4, 0.9))

    def item() -> str:
        if w.chance(0.15):
            return div("", style="margin:3px 0;" + _RULE)
        has_icon = w.chance(icons)
        after = w.rng.choice(("", "", w.shape("right", 12), text(f"Ctrl+{w.rng.choice('ABCNOPSVXZ')}", "opacity:.75")))
        indent = "" if has_icon else f"padding-left:{28 if icons else 16}px"
        label = w.words.label(3) + "..." * w.chance(0.2)
        return w.flat(
            "menu item",
            label,
            has_icon,
            w.states(disabled=0.18, selected=0.06),
            indent,
            div("fill", style="min-width:24px") + after,
        )

    return several(w, 4, 18, item)


def task_bar(w: Widgets) -> str:
    def program() -> str:
        return div("box" + " hover" * w.chance(0.15), w.icon(24, True), style="padding:8px 10px", role="icon")

    clock = div(
        "col", text(w.words.number()), text(w.words.number()), style="align-items:end;margin:0 10px;font-size:12px"
    )
    tray = several(w, 2, 7, lambda: w.tool(w.icon(16)))
    programs = several(w, 4, 12, program) if w.chance(0.75) else several(w, 2, 5, w.button)
    return div(
        "row",
        div("fill") * w.chance(0.5),
        program(),
        w.field(220) * w.chance(0.6),
        programs,
        div("fill"),
        tray,
        clock,
        style="gap:2px",
    )
