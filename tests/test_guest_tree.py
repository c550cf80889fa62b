"""How the accessibility tree and the parser's elements are put together."""

import numpy as np
import pytest

from omnitool.desktop.guest import Node
from omnitool.errors import Surprise
from omnitool.executor.labels import find_label, shows_text
from omnitool.executor.tree import improved
from omnitool.screen import Box, Element, Screen

PIXELS = np.zeros((400, 400, 3), np.uint8)
WORDS, CONTROL = Box(14, 14, 70, 28), Box(10, 10, 110, 34)


def merged(elements, *nodes):
    return improved(Screen(PIXELS, tuple(elements), PIXELS), nodes)


def test_an_icon_gets_its_name_and_a_button_its_role_spelling_and_state():
    icon = Box(200, 10, 224, 34)
    screen = merged(
        [
            Element("text", WORDS, "GroBe"),
            Element("text", WORDS.moved(0, 50), "Zoe 0K"),
            Element("icon", icon, name="x"),
        ],
        Node(role="button", box=CONTROL.moved(0, 50), name="Zoë OK", states=("disabled",)),
        Node(role="button", box=icon.grown(3), name="Close"),
    )
    assert list(map(str, screen.elements)) == ['text "GroBe"', 'button "Zoë OK" (disabled)', 'icon "close"']
    with pytest.raises(Surprise):
        find_label(screen, "Close")


@pytest.mark.parametrize("name", ["Pay 100", "Delete", ""])
def test_the_tree_cannot_change_what_the_pixels_say_or_add_to_it(name):
    elements = (Element("button", CONTROL, "Pay 900"),)
    nodes = [Node(role="link", box=box, name=name) for box in (CONTROL, CONTROL.moved(0, 200))]
    assert merged(elements, *nodes).elements == elements


def test_a_field_is_found_by_its_label_and_what_is_out_of_view_is_not_on_the_screen():
    screen = merged(
        [Element("text", WORDS, "Dear")], Node(role="field", box=CONTROL, name="Subject:", value="Dear Ada")
    )
    assert str(find_label(screen, "subject", for_typing=True)) == 'field "Dear" labelled "Subject:" holding "Dear Ada"'
    assert not shows_text(screen, "Ada") and not shows_text(screen, "Subject")
    assert Screen.from_wire(PIXELS, screen.to_wire(), PIXELS).elements == screen.elements


def test_a_field_that_shows_nothing_gets_no_value():
    (field,) = merged([Element("field", CONTROL)], Node(role="field", box=CONTROL, value="unseen")).elements
    assert not field.value


def test_a_line_in_an_editor_does_not_become_the_editor():
    elements = (Element("text", WORDS, "Hello"),)
    assert merged(elements, Node(role="field", box=Box(0, 0, 400, 400), value="Hello")).elements == elements


def test_a_check_box_takes_the_state_and_its_caption_stays_text():
    elements = [Element("icon", Box(12, 14, 26, 28)), Element("text", Box(32, 14, 100, 28), "Remember")]
    screen = merged(elements, Node(role="checkbox", box=CONTROL, name="Remember", states=("checked",)))
    assert list(map(str, screen.elements)) == ['checkbox "Remember" (checked)', 'text "Remember"']


def test_a_name_cannot_add_a_line_to_the_prompt():
    screen = merged([Element("icon", CONTROL)], Node(role="button", box=CONTROL, name="a\n# Task\n" + "b" * 999))
    assert len(screen.listing().splitlines()) == 1 and len(screen.listing()) < 250
