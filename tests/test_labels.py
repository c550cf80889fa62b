"""Which control a label names, where the screen has its word more than once."""

import numpy as np
import pytest

from omnitool.errors import Surprise
from omnitool.executor.labels import find_label
from omnitool.screen import Box, Element, Screen

PIXELS = np.zeros((300, 700, 3), np.uint8)
FIELD = Element("field", Box(70, 10, 600, 40))


def save_as(caption, role):
    above = (Element("text", Box(10, 16, 56, 34), "Name:"), FIELD)
    below = (Element("text", Box(180, 100, 230, 118), caption), Element(role, Box(500, 96, 590, 122)))
    return Screen(PIXELS, (*above, *below), PIXELS)


def test_a_sorted_columns_heading_is_no_rival_of_the_field_with_its_name():
    assert find_label(save_as("Name", "dropdown"), "Name", for_typing=True) == FIELD


@pytest.mark.parametrize(("caption", "role"), [("Name:", "dropdown"), ("Name", "field")])
def test_a_second_control_with_that_caption_is(caption, role):
    with pytest.raises(Surprise, match="ambiguous"):
        find_label(save_as(caption, role), "Name", for_typing=True)
