"""Reading typed text back. benchmarks/effects.py measures it on real programs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omnitool.executor.effects import read_back
from omnitool.screen import Box, Element, Screen, Word

PIXELS = np.zeros((40, 400, 3), np.uint8)


def field(text):
    words = (Word(text, Box(4, 4, 4 + 8 * len(text), 20)),) if text else ()
    return Screen(PIXELS, (Element("field", Box(0, 0, 300, 24), text, words),), PIXELS)


def echo(typed, shown, earlier=""):
    return read_back(typed, field(shown), [Box(4, 4, 60, 20)], field(earlier))[0]


@pytest.mark.parametrize(
    ("typed", "shown", "earlier", "verdict"),
    [
        ("10", "100", "", "differs"),
        ("10", "100", "0", "shown"),
        ("10", "Hello", "", "differs"),
        ("1001", "l00l", "", "differs"),
        ("12", "12.50", "", "differs"),
        ("000", "00", "", "differs"),
        ("Berlin", "BERLIN", "", "differs"),
        ("Invoice 51", "Ivoice 51", "", "differs"),
        ("Illinois, Köln", "IIIinois,Koln", "", "shown"),
        ("Note:", "Note:", "", "shown"),
        ("hunter2", "•••••••", "", "unreadable"),
        (
            "A long line that is wider than the field it goes into",
            "hat is wider than the field it goes into",
            "",
            "partly",
        ),
    ],
)
def test_what_counts_as_shown(typed, shown, earlier, verdict):
    assert echo(typed, shown, earlier) == verdict


@given(st.text("0189", min_size=1, max_size=6), st.text("0189", min_size=1, max_size=6))
def test_a_number_is_shown_only_by_itself(typed, shown):
    assert (echo(typed, shown) == "shown") == (typed == shown)


@given(st.text(st.characters(categories=("L", "N", "P", "S")), max_size=12))
def test_any_text_is_shown_by_itself(text):
    assert echo(f"a{text}", f"a{text}") == "shown"
