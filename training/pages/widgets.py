"""Single controls as HTML, marked up for harvest.js."""

import random
from html import escape

from training import assets
from training.pages.theme import Theme, colour
from training.phrases import Phrases

_TICK = (
    '<svg viewBox="0 0 16 16"><path d="M3.5 8.5l3 3 6-7" fill="none" stroke="currentColor" stroke-width="{}"/></svg>'
)
_CHEVRON = '<svg width="14" height="14"><path d="M3 5l4 4 4-4" fill="none" stroke="#000" stroke-width="2"/></svg>'
_SHAPES = {
    "down": ("M4 6l4 4 4-4", "M4.5 6.5h7l-3.5 4z", "M5 6.5l3 3 3-3"),
    "right": ("M6 4l4 4-4 4", "M6 4.5v7l4-3.5z", "M3.5 3.5h9v9h-9m0 0v-9M6 8h4M8 6v4"),
    "both": ("M5 6l3-3 3 3M5 10l3 3 3-3", "M5 6.500h6l-3-3.500zM5 9.500h6l-3 3.500z"),
    "close": ("M3 3l10 10M13 3L3 13", "M4.5 4.500l7 7m0-7l-7 7"),
    "minimise": ("M3 8.500h10", "M3 12.500h9"),
    "maximise": ("M3.5 3.500h9v9h-9v-9", "M3.5 5.500h7v7h-7v-7M5.5 5.500v-2h7v7h-2"),
    "more": (
        "M2.5 8h1.500m3 0h1.500m3 0h1.5",
        "M8 2.500v1.500m0 3v1.500m0 3v1.5",
        "M3 4.500h10M3 8.500h10M3 12.500h10",
    ),
}


def div(classes: str, *children: str, style: str = "", role: str = "", states: str = "") -> str:
    facts = f' data-role="{role}" data-states="{states}"' if role else ""
    dimmed = " off" * ("disabled" in states)
    return f'<div class="{classes}{dimmed}" style="{style}"{facts}>{"".join(children)}</div>'


def text(words: str, style: str = "") -> str:
    return f'<div style="{style}"><t>{escape(words)}</t></div>'


def sized(width: float, height: float) -> str:
    return f"width:{round(width)}px;height:{round(height)}px;"


class Widgets:
    def __init__(self, rng: random.Random, theme: Theme, words: Phrases) -> None:
        self.rng, self.theme, self.words = rng, theme, words
        self._habit = rng.randrange(1 << 30)
        self._tool_padding = rng.choice((1, 2, 3, 3, 4, 4, 5, 6, 8))

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def habit(self, name: str, count: int) -> int:
        """A choice that stays the same throughout a window, as a real theme's would."""
        return random.Random(f"{self._habit}{name}").randrange(count)

    @property
    def is_native(self) -> bool:
        """Whether the window has the browser's own controls."""
        return self.theme.look in ("web", "plain") and not self.theme.dark and not self.habit("native", 2)

    def states(self, **shares: float) -> str:
        return " ".join(state for state, share in ({"disabled": 0.09} | shares).items() if self.chance(share))

    def icon(self, size: float = 0, coloured: bool = False) -> str:
        family = self.rng.choice((*assets.COLOUR_ICONS, "tango", "silk") if coloured else self.theme.icon_sets)
        if family in (*assets.PLAIN_ICONS, *assets.COLOUR_ICONS):
            drawing = self.rng.choice(list(assets.icon_set(family).values()))
        else:
            drawing = f'<img src="{self.rng.choice(assets.bitmap_icons(family)).as_uri()}">'
        tint = f"color:{colour(self.rng, 0.5)}" * self.chance(0.1)
        return f'<i style="{sized(*[size or self.theme.icon_size] * 2)}{tint}">{drawing}</i>'

    def shape(self, name: str, size: float = 14) -> str:
        path = _SHAPES[name][self.habit(name, len(_SHAPES[name]))]
        paint = (
            'fill="currentColor"'
            if "z" in path
            else f'fill="none" stroke="currentColor" stroke-width="{1 + self.habit("pen", 3) * 0.4}"'
        )
        return f'<i style="{sized(size, size)}"><svg viewBox="0 0 16 16"><g><path d="{path}" {paint}/></g></svg></i>'

    def tool(self, drawing: str = "", framed: bool = False) -> str:
        states = self.states(selected=0.07)
        look = "button" if framed else "box" + " hover" * self.chance(0.02)
        look += " " + ("chosen", "chosen", "strong", "field")[self.habit("pressed", 4)] * ("selected" in states)
        style = f"padding:{self._tool_padding}px;height:auto"
        return div(look, drawing or self.icon(), style=style, role="icon", states=states)

    def split_tool(self) -> str:
        arrow = div("box", self.shape("down", 11), style="align-self:stretch", role="icon")
        return div("row", self.tool(), arrow, style="gap:0")

    def flat(
        self, role: str, label: str = "", icon: bool = False, states: str = "", style: str = "", after: str = ""
    ) -> str:
        """A control that has no shape of its own until it is pointed at or chosen."""
        look = ("chosen", "chosen", "strong")[self.habit(role, 3)] if "selected" in states else ""
        padding = (
            f"height:var(--h);gap:{2 + self.habit('icon gap', 8)}px;padding:0 {5 + self.habit(role + 'pad', 7)}px;"
        )
        inside = self.icon(min(self.theme.icon_size, self.theme.font_size + 6)) if icon else ""
        return div(
            f"box {look}",
            inside,
            text(label or self.words.label()),
            after,
            style=padding + style,
            role=role,
            states=states,
        )

    def stacked(self, size: float, coloured: bool = False, style: str = "") -> str:
        """An icon above its caption, as in a ribbon, a folder or a desktop."""
        lines = [text(self.words.label(1)[:14].strip()) for _ in range(self.rng.choice((1, 1, 2)))]
        if not coloured and self.chance(0.4):
            lines[1:] = [div("row", *lines[1:], self.shape("down", 12), style="gap:2px")]
        parts = div(
            "c col",
            self.icon(size, coloured),
            *lines,
            style="align-items:center;gap:1px;padding:2px",
            role="button",
            states=self.states(),
        )
        return div(
            "box" + " chosen" * self.chance(0.05),
            parts,
            style=f"padding:2px 4px;align-items:start;justify-content:center;{style}",
        )

    def button(self, label: str = "", style: str = "") -> str:
        states = self.states()
        look = "c button" + " strong" * (not states and self.theme.look != "classic" and self.chance(0.2))
        icon = self.icon(self.theme.font_size + 3) if not label and self.chance(0.2) else ""
        size = f"min-width:{self.rng.choice((0, 60, 75, 90, 120))}px;padding:0 {self.rng.randint(6, 18)}px;"
        arrow = self.shape("down", 11) if icon and self.chance(0.3) else ""
        return div(
            look, icon, text(label or self.words.label()), arrow, style=size + style, role="button", states=states
        )

    def field(self, width: float = 0, value: str | None = None, style: str = "") -> str:
        width = width or self.rng.choice((44, 60, 80, 120, 160, 220, 300))
        if value is None:
            value = self.rng.choice(
                ("", self.words.number(), self.words.value() if width > 100 else str(self.rng.randint(0, 255)))
            )
        ink = self.rng.choice(("",) * 8 + ("opacity:.55", "background:var(--accent);color:#fff"))
        parts = [text("•" * 8 if self.chance(0.02) else value, ink) if value else ""]
        if self.chance(0.12):
            parts.append(div("", style="width:1px;height:1.2em;background:currentColor;margin-left:-5px"))
            style += ";outline:1.5px solid var(--accent);outline-offset:-1px"
        if width > 110 and self.chance(0.25):
            own = div("own", self.icon(self.theme.font_size + 2))
            parts = [own, *parts] if self.chance(0.5) else [*parts, div("fill"), own]
        elif width < 130 and self.chance(0.4):
            parts += [div("fill"), self.shape("both")]
        elif self.chance(0.2):
            style += ";justify-content:" + self.rng.choice(("center", "end"))
        padding = (2, 3, 4, 6, 8, 10)[self.habit("field", 6)]
        style += ";box-shadow:inset 0 0 0 1px #767676;border-radius:2px" * self.is_native
        return div(
            "c field",
            *parts,
            style=f"width:{width}px;padding:0 {padding}px;{style}",
            role="field",
            states=self.states(disabled=0.05),
        )

    def dropdown(self, width: float = 0) -> str:
        arrow = self.shape("both" if self.theme.look == "mac" else "down")
        if not self.habit("arrow", 3):
            arrow = div("button", arrow, style="height:85%;padding:0 1px;margin-right:-3px")
        value = div(
            "fill", text(self.rng.choice((self.words.label, self.words.label, self.words.number))()) * self.chance(0.93)
        )
        style = f"width:{width or self.rng.choice((56, 80, 110, 140, 200, 260))}px;padding:0 4px 0 6px"
        if self.is_native:
            style += ";box-shadow:inset 0 0 0 1px #767676;border-radius:2px;padding-right:2px"
            arrow = _CHEVRON
        return div(
            f"c {('field', 'button')[self.habit('drop', 2)]}",
            value,
            arrow,
            style=style,
            role="dropdown",
            states=self.states(disabled=0.06),
        )

    def choice(self, role: str, captioned: bool = True) -> str:
        """A check box, a radio button or a toggle."""
        states, size = self.states(checked=0.45), self.theme.font_size + self.habit("check", 6)
        on, filled = "checked" in states, self.theme.look != "classic" and self.habit("filled", 3) > 0
        style = f"box-shadow:inset 0 0 0 {1 + self.habit('ring', 3) / 2}px #888;" * bool(self.habit("edge", 3))
        if role == "toggle":
            size += 3
            knob = (
                sized(*[size - 2 * (1 + self.habit("knob", 4))] * 2)
                + f"border-radius:50%;background:{'#fff' if on or filled else '#777'}"
            )
            mark = div(
                "", style=f"{knob};margin:0 {1 + self.habit('knob', 4)}px;margin-{'left' if on else 'right'}:auto"
            )
            style = (
                ("background:#8889;" if filled else "box-shadow:inset 0 0 0 1px #888;")
                + sized(1.95 * size, size)
                + "border-radius:20px"
            )
        elif role == "radio":
            mark = (
                div(
                    "",
                    style=sized(*[size * (0.35, 0.45, 0.55)[self.habit("dot", 3)]] * 2)
                    + "border-radius:50%;background:currentColor",
                )
                * on
            )
            style += sized(size, size) + "border-radius:50%"
        else:
            mark = div("", _TICK.format(1.2 + self.habit("tick", 4) * 0.4), style=sized(size, size)) * on
            style += sized(size, size) + "border-radius:min(var(--radius),3px)"
        look = "field centred" + " strong" * (on and (filled or role == "toggle"))
        glyph = div(f"c {look}", mark, style=style, role=role, states=states).replace(" off", "", 1)
        if role != "toggle" and self.is_native:
            tint = f"accent-color:{self.theme.accent}" * self.habit("tint", 2)
            box = f'<input type="{role}" {states} style="margin:0;display:block;{sized(size, size)}{tint}">'
            return div(
                "row",
                div("c", box, role=role, states=states).replace(" off", "", 1),
                text(self.words.label(4)) * captioned,
                style="gap:4px",
            )
        parts = [glyph, text(self.words.label(4)) * captioned]
        if role == "toggle" and self.chance(0.5):
            parts.reverse()
        return div(
            "row hit" + " off" * ("disabled" in states),
            *parts,
            style=f"gap:{4 + self.habit('caption', 5)}px;min-height:1.5em",
        )

    def slider(self) -> str:
        share, thick = self.rng.randint(0, 92), 2 + self.habit("track", 5)
        thumb = (sized(14, 14) + "border-radius:50%", sized(7, 16), sized(10, 10) + "border-radius:50%", sized(11, 18))[
            self.habit("thumb", 4)
        ]
        paint = ("background:var(--accent)", "background:#ddd;box-shadow:0 0 0 1px #777", "background:#888")[
            self.habit("paint", 3)
        ]
        done = ("var(--accent)", "#8888")[self.habit("done", 2)]
        parts = (
            div("", style=f"height:{thick}px;width:{share}%;background:{done}"),
            div("", style=f"{thumb};{paint}"),
            div("fill", style=f"height:{thick}px;background:#8888"),
        )
        if self.is_native:
            return div("c", f'<input type="range" value="{share}" style="margin:0;display:block">', role="slider")
        return div(
            "c row", *parts, style=sized(self.rng.randint(60, 220), 18) + "gap:0", role="slider", states=self.states()
        )

    def swatch(self, size: float = 0) -> str:
        size = size or self.theme.icon_size
        return (
            f'<i style="{sized(size, size)}background:{colour(self.rng, self.rng.uniform(0.1, 0.9))};'
            'box-shadow:inset 0 0 0 1px #8888"></i>'
        )

    def link(self, label: str = "", style: str = "") -> str:
        line = "text-decoration:underline;" * (not self.habit("underline", 3))
        return div("", text(label or self.words.label(4)), style=f"color:var(--link);{line}{style}", role="link")

    def separator(self) -> str:
        return div("", style="width:1px;align-self:stretch;margin:3px;background:var(--line)")

    def any_control(self) -> str:
        makers = (
            self.field,
            self.field,
            self.field,
            self.dropdown,
            self.dropdown,
            self.button,
            self.slider,
            self.link,
            self.swatch,
        )
        if self.chance(0.3):
            return self.choice(self.rng.choice(("checkbox", "checkbox", "radio", "toggle")), self.chance(0.7))
        return self.rng.choice(makers)()
