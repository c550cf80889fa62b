"""What the parser finds on screens drawn by a real browser, and that it does not depend on what came before."""

from functools import cache
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from omniparserserver.detections import Detection
from omniparserserver.fields import whole_fields
from omniparserserver.maps import Mapper
from omniparserserver.pipeline import Pipeline
from omniparserserver.rivals import without_doubles
from omnitool.errors import InputError, Surprise
from omnitool.executor.labels import find_label, plain, shows_text
from omnitool.screen import ROLES, STATES, Box, Element, Screen
from tests.support.pages import drawn


def icon(name, drawing):
    pen = 'fill="none" stroke="#222" stroke-width="1.6"'
    return (
        f'<svg id="{name}" width="20" height="20" {pen} style="vertical-align: middle; margin: 0 8px">{drawing}</svg>'
    )


MAGNIFIER = '<circle cx="8" cy="8" r="6"/><path d="M12.500 12.500l6 6"/>'
EMBLEM = '<path d="M2 2h9l-5 8h12v8H9l3-4H2z"/><circle cx="16" cy="4" r="2"/>'
FORM = f"""
<style>input, select, button {{ font: inherit }} td {{ border: 1px solid #888; padding: 8px }}</style>
<div style="display: flex; gap: 14px"><span>File</span><span>Edit</span><span>View</span><span>Help</span></div>
<p><input type="checkbox" id="on" checked> Send a receipt<p><input type="checkbox" id="off"> Keep a copy
<p><input type="radio" id="chosen" checked> By post &emsp; <input type="radio" id="other"> By courier
<p>Customer: <input id="empty"> &emsp; Amount: <input id="filled" value="1,100.07">
<p>Country: <select id="list"><option>Österreich</option></select>
<p><button id="save">保存</button> <button id="options">設定</button> <button id="size">Größe</button>
{icon("magnifier", MAGNIFIER)}<button id="submit">提交</button>{icon("emblem", EMBLEM)}
<button id="dead" disabled>Approve</button>
<table style="border-collapse: collapse"><tr><td>Part<td>Delivery address<td>Count
<tr><td>Hinge<td id="address">14 Harbour Road<br>Port Ellen<td>200<tr><td>Bolt<td>Collected<td>35</table>
<p id="japanese">ファイルを開く<p id="accents">Déjà vu à São Paulo, Łódź
"""


@cache
def form(scale=1):
    return drawn(FORM, scale=scale)


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline()


def only_in(screen, box):
    (element,) = [element for element in screen.elements if box.holds(element.box.centre)]
    return element


@pytest.mark.parametrize("scale", [1, 1.5, 2])
def test_each_control_is_one_element_with_its_role_and_state(pipeline, scale):
    pixels, boxes = form(scale)
    screen = pipeline.run(pixels)
    found = {name: str(only_in(screen, box)) for name, box in boxes.items() if name not in ("japanese", "accents")}
    assert found == {
        "on": 'checkbox "Send a receipt" (checked)',
        "off": 'checkbox "Keep a copy"',
        "chosen": 'radio "By post" (checked)',
        "other": 'radio "By courier"',
        "empty": "field",
        "filled": 'field "1,100.07"',
        "list": 'dropdown "Österreich"',
        "save": 'button "保存"',
        "options": 'button "設定"',
        "size": 'button "Größe"',
        "magnifier": 'icon "search"',
        "submit": 'button "提交"',
        "emblem": "icon",
        "dead": 'button "Approve" (disabled)',
        "address": 'cell "14 Harbour Road Port Ellen"',
    }
    assert [element.text for element in screen.elements[:4]] == ["File", "Edit", "View", "Help"]
    assert only_in(screen, boxes["japanese"]).text == "ファイルを開く"
    assert only_in(screen, boxes["accents"]).text == "Déjà vu à São Paulo, Łódź"


def test_labels_find_controls_and_icon_names_are_not_text(pipeline):
    pixels, boxes = form()
    screen = pipeline.run(pixels)
    for label, name in {"Keep a copy": "off", "Customer": "empty", "Country": "list", "search": "magnifier"}.items():
        assert boxes[name].holds(find_label(screen, label).box.centre)
    assert not shows_text(screen, "search")
    with pytest.raises(Surprise, match='closest: "search"'):
        find_label(screen, "Search")


def test_elements_come_through_the_wire_whole(pipeline):
    screen = pipeline.run(form()[0])
    assert Screen.from_wire(screen.pixels, screen.to_wire(), screen.marked).elements == screen.elements


def test_omniparsers_own_elements_are_understood():
    item = {"type": "icon", "bbox": [0, 0, 0.5, 0.5], "interactivity": True, "content": "Save "}
    read, captioned = (
        Element.from_wire(item | {"source": f"box_yolo_content_{by}"}, Box(0, 0, 80, 80)) for by in ("ocr", "yolo")
    )
    assert (str(read), read.text, str(captioned), captioned.text) == ('button "Save"', "Save", 'icon "Save"', "")


def test_keys_survive_a_move_a_tick_typing_and_a_new_row(pipeline):
    changed = FORM.replace('id="off"', 'id="off" checked').replace('id="empty"', 'id="empty" value="Ada"')
    before, after = (
        form(),
        drawn(f"<div style='margin-left: 37px'><p>Reference: <input></p>{changed}</div>", height=560),
    )
    screens = [pipeline.run(pixels) for pixels, _ in (before, after)]
    for name in before[1]:
        assert only_in(screens[0], before[1][name]).key == only_in(screens[1], after[1][name]).key, name
    assert len({element.key for element in screens[1].elements}) == len(screens[1].elements)


def test_a_folder_of_crops_teaches_icons(tmp_path):
    pixels, boxes = form()
    Image.fromarray(boxes["emblem"].grown(3).crop(pixels)).save(tmp_path / "Post_invoice (2).PNG")
    (tmp_path / "Thumbs.db").write_bytes(b"\0")
    (tmp_path / "._Post_invoice.png").write_bytes(b"\0")
    pixels, boxes = form(1.5)
    screen = Pipeline(icon_folder=tmp_path).run(pixels)
    assert [element.name for element in screen.elements if element.role == "icon"] == ["search", "Post invoice"]
    (tmp_path / "broken.png").write_text("no picture")
    with pytest.raises(InputError, match=r"broken\.png"):
        Pipeline(icon_folder=tmp_path)


def test_one_changed_icon_among_300_costs_one_small_patch():
    def sheet(odd_one):
        shapes = (f'<path d="M2 {n % 17 + 2}L{n // 17 + 1} 2L18 18H2z"/>' for n in range(300))
        icons = (icon(n, MAGNIFIER if n == odd_one else shape) for n, shape in enumerate(shapes))
        grid = "display: grid; grid-template-columns: repeat(20, 92px); grid-auto-rows: 68px"
        return drawn(f'<div style="{grid}">{"".join(icons)}</div>', 1920, 1080)

    pipeline = Pipeline()
    assert len(pipeline.run(sheet(None)[0]).elements) == 300
    pixels, boxes = sheet(150)
    model, namer = pipeline._mapper._model, pipeline._name
    with (
        patch.object(model, "run", wraps=model.run) as detected,
        patch.object(namer, "_work", wraps=namer._work) as named,
    ):
        assert only_in(pipeline.run(pixels), boxes["150"]).name == "search"
    assert sum(call.args[1]["pixels"].size for call in detected.call_args_list) < pixels.size / 5
    assert len(named.call_args.args[0]) <= 3


spots = st.tuples(st.integers(0, 880), st.integers(0, 500))
edits = st.tuples(spots, spots, st.integers(1, 300), st.integers(1, 200))
frames = st.tuples(st.lists(edits, max_size=3), st.sampled_from([(520, 900), (520, 900), (512, 896), (300, 450)]))


@settings(max_examples=20)
@given(st.lists(frames, min_size=1, max_size=3))
def test_the_result_does_not_depend_on_what_was_parsed_before(pipeline, history):
    canvas = form()[0].copy()
    for patches, (height, width) in history:
        for source, (left, top), *size in patches:
            piece = Box.sized(*source, *size).crop(canvas)[: 520 - top, : 900 - left].copy()
            Box.of(piece).moved(left, top).crop(canvas)[:] = 255 - piece
        pixels = canvas[:height, :width].copy()
        seasoned = pipeline.run(pixels)
    fresh = Pipeline().run(pixels)
    assert seasoned.elements == fresh.elements
    assert np.array_equal(seasoned.marked, fresh.marked)
    for kept, computed in zip(pipeline._mapper.maps(pixels), Mapper().maps(pixels), strict=True):
        assert np.array_equal(kept, computed)


def test_the_pieces_of_a_long_field_become_one_but_a_button_and_cells_stay_as_found():
    pixels = np.full((160, 400, 3), 217, np.uint8)
    for top in (20, 60, 100):
        pixels[top - 1, 50:350], pixels[top : top + 20, 50:350] = 130, 255
    pixels[20:40, 120:122] = 0  # a caret
    pixels[65:75, 180:220] = 0  # a button's label
    pixels[99:121, 50:350:100] = 0  # the edges of cells
    logits = np.array([role == "field" for role in ROLES] + [False] * len(STATES), float)
    pieces = [Box(50, 20, 100, 40), Box(280, 20, 350, 40), Box(50, 60, 100, 80), Box(151, 100, 250, 120)]
    found = without_doubles(whole_fields([Detection("control", box, logits) for box in pieces], pixels))
    assert [control.box for control in found] == [Box(49, 19, 351, 41), *pieces[2:]]


@pytest.mark.parametrize("caption", ["Invoice no.:", "Amount (EUR):", "Name *:", "Rechnungsnr. :"])
def test_a_closing_colon_does_not_matter_after_a_sign(caption):
    assert plain(caption) == caption[:-1].strip()
