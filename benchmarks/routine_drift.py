"""Learns every target of two programs from one screen each, and looks for it after the program has changed.

The programs are the Tk example on Xvnc, and an order page in Chromium with icons and rows of like buttons. Each says
itself where its controls are. Under "absent" a target has been taken away, so that any find is a wrong click.
"""

import asyncio
import json
import random
import shutil
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator

from playwright.sync_api import sync_playwright

import omnitool
from omniparserserver.pipeline import Pipeline
from omnitool.errors import Surprise
from omnitool.images import decode_image
from omnitool.routines.anchors import anchor_of
from omnitool.routines.finding import find
from omnitool.screen import Box, Pixels
from tests.support.invoices import EXAMPLE, open_desk

Scene = tuple[str, Pixels, dict[str, Box]]
"""The kind of drift, the screen, and where each target truly is."""

_TELLING = """
import argparse, json, sys, tkinter as tk
sys.path.insert(0, sys.argv[1])
from invoices import Invoices
options = dict(database=":memory:", geometry="+120+80", theme="light", scale=1, shuffle=0) | json.loads(sys.argv[2])
form = Invoices(argparse.Namespace(**options))
inner = [widget for child in form.winfo_children() for widget in (child, *child.winfo_children())]
named = {w["text"]: w for w in inner if isinstance(w, (tk.Button, tk.Checkbutton))} | form.entries
named["record"] = form.record
for name in options.get("without", ()):
    named.pop(name).destroy()
place = lambda w: [w.winfo_rootx(), w.winfo_rooty(), w.winfo_width(), w.winfo_height()]
form.wait_visibility()
form.after(500, lambda: print(json.dumps({name: place(w) for name, w in named.items()}), flush=True))
form.mainloop()
"""
FORM_DRIFTS = [
    ("learned", {}),
    ("moved", {"geometry": "+410+230"}),
    ("resized", {"geometry": "860x480+40+40"}),
    ("dark", {"theme": "dark"}),
    ("125%", {"scale": 1.25}),
    *(("reordered", {"shuffle": seed}) for seed in (3, 5)),
    ("all at once", {"geometry": "800x520+200+60", "theme": "dark", "scale": 1.25, "shuffle": 8}),
    ("absent", {"without": ["Save", "city", "Paid"]}),
]
PAGE_DRIFTS = [
    ("learned", {}),
    ("moved", {"left": 330, "top": 70}),
    ("resized", {"width": 900}),
    ("dark", {"dark": True}),
    ("125%", {"scale": 1.25}),
    *(("reordered", {"shuffle": seed}) for seed in (1, 2)),
    ("all at once", {"left": 120, "width": 760, "dark": True, "scale": 1.25, "shuffle": 4}),
    ("absent", {"without": ["Pears", "Email", "Submit order", "star", "Gift wrap"]}),
    ("absent", {"without": ["Apples", "Plums", "Phone", "Cancel", "home"]}),
]
ICONS = {
    "home": "M3 11 12 3l9 8M5 10v10h14V10",
    "search": "M10 4a6 6 0 1 0 .01 0M15 15l6 6",
    "star": "m12 3 3 6 6 1-4.500 4.500 1 6.500-5.500-3-5.500 3 1-6.500L3 10l6-1z",
    "bin": "M4 6h16M9 6V3h6v3M6 6l1 15h10l1-15",
}


def page(left=40, top=20, width=620, dark=False, shuffle=0, without=(), scale=1) -> str:
    def each(template: str, names) -> str:
        names = [name for name in names if name not in without]
        if shuffle:
            random.Random(shuffle).shuffle(names)
        return "".join(template.format(name=name, path=ICONS.get(name)) for name in names)

    icon = '<svg id="{name}" width=24 height=24 style="margin:6px"><path d="{path}" fill=none stroke=currentColor stroke-width=2 /></svg>'  # noqa: E501
    field = '<p><label style="display:inline-block;width:120px">{name}</label><input id="{name}" style="width:55%">'
    row = '<tr><td width=160>{name}<td><button id="Edit {name}">Edit</button><td><button id="Remove {name}">Remove</button>'  # noqa: E501
    return f"""<html style="color-scheme:{"dark" if dark else "light"};font:15px sans-serif">
<style>input,select,button{{font:inherit;padding:3px 8px}} p{{margin:9px 0}} a{{margin-right:24px}}</style>
<div style="position:absolute;left:{left}px;top:{top}px;width:{width}px;border:1px solid gray;padding:12px">
<div>{each('<a href=# id="{name}">{name}</a>', ["Orders", "Customers", "Reports"])}{each(icon, ICONS)}</div>
<h3>New order</h3>{each(field, ["First name", "Last name", "Email", "Phone"])}
<p><label style="display:inline-block;width:120px">Country</label><select id=Country><option>Ireland</select>
{each('<p><label><input type=checkbox id="{name}"> {name}</label>', ["Express", "Gift wrap"])}
<table cellpadding=3>{each(row, ["Apples", "Pears", "Plums", "Figs"])}</table>
<p style="text-align:right">{each('<button id="{name}">{name}</button> ', ["Submit order", "Save draft", "Cancel"])}"""


def form_scenes() -> Iterator[Scene]:
    async def shot(url: str) -> Pixels:
        async with omnitool.open_desktop(omnitool.Settings(desktop=url)) as desktop:
            await desktop.move((1, 1))
            await asyncio.sleep(0.5)
            return desktop.view.pixels

    with open_desk("1280x800") as desk:
        for kind, options in FORM_DRIFTS:
            command = ["/usr/bin/python3", "-B", "-c", _TELLING, str(EXAMPLE), json.dumps(options)]
            with desk.xvnc.launch(*command, stdout=subprocess.PIPE) as form:
                places = json.loads(form.stdout.readline())
                pixels = asyncio.run(shot(desk.url))
                form.terminate()
            # A check button's own box is mostly its caption; the learner is pointed at the square.
            boxes = {
                name: Box.sized(*place[:2], 24 if name == "Paid" else place[2], place[3])
                for name, place in places.items()
            }
            yield kind, pixels, boxes


def page_scenes() -> Iterator[Scene]:
    places = "[...document.querySelectorAll('[id]')].map(e => [e.id, e.getBoundingClientRect().toJSON()])"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        for kind, options in PAGE_DRIFTS:
            scale = options.get("scale", 1)
            tab = browser.new_page(viewport={"width": 1100, "height": 720}, device_scale_factor=scale)
            tab.set_content(page(**options))
            edges = ("left", "top", "right", "bottom")
            boxes = {name: Box(*(round(box[e] * scale) for e in edges)) for name, box in tab.evaluate(places)}
            yield kind, decode_image(tab.screenshot()), boxes


def measure(scenes: list[Scene], parser: Pipeline, tally: dict[str, Counter]) -> None:
    (_, pixels, truth), *drifted = scenes
    learned = parser.run(pixels)
    elements = {name: learned.element_at(box.centre) for name, box in truth.items()}
    anchors = {name: anchor_of(element, learned, {}) for name, element in elements.items() if element}
    for kind, pixels, boxes in drifted:
        screen = parser.run(pixels)
        for name in truth if kind != "absent" else truth.keys() - boxes.keys():
            try:
                if name not in anchors:
                    raise Surprise("the parser did not see it when it was learned")
                point = find(screen, anchors[name], {}).element.box.centre
                outcome, why = "found" if name in boxes and boxes[name].holds(point) else "wrong", str(point)
            except Surprise as surprise:
                outcome, why = "refused" if kind == "absent" else "missed", str(surprise)
            tally[kind][outcome] += 1
            if outcome in ("wrong", "missed"):
                print(f"{outcome}: {name}, {kind}: {why}")


def main() -> None:
    parser, tally = Pipeline(), defaultdict(Counter)
    for scenes in (form_scenes, page_scenes):
        measure(list(scenes()), parser, tally)
    total = sum((counts for kind, counts in tally.items() if kind != "absent"), Counter())
    for kind, counts in (*tally.items(), ("all drift", total)):
        print(kind, json.dumps(counts))


if __name__ == "__main__":
    main()
