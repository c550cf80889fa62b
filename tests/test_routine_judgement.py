"""Finding a target again, reading back and noticing pop-ups, on screens that are given as elements."""

import asyncio

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omnitool import Approval, Control
from omnitool.actions import Click
from omnitool.errors import Surprise
from omnitool.executor.risk import Move, Rules, judge
from omnitool.routines import parse_routine
from omnitool.routines.anchors import anchor_of
from omnitool.routines.comparing import holds, nearly_holds, says
from omnitool.routines.consent import ask_consent
from omnitool.routines.finding import find
from omnitool.routines.lookout import Lookout
from omnitool.routines.moves import moves_of
from omnitool.screen import Box, Element, Screen


def screen(*items, shade=255):
    pixels = np.full((600, 900, 3), shade, np.uint8)
    return Screen(pixels, tuple(Element(role, Box.sized(x, y, 70, 24), text) for role, text, x, y in items), pixels)


def fruit(*names):
    rows = [
        ((("text", name, 20, y), ("button", "Remove", 200, y)))
        for y, name in zip(range(60, 300, 40), names, strict=False)
    ]
    return screen(("text", "Basket", 20, 10), *(item for row in rows for item in row))


def field(text):
    return Element("field", Box(0, 0, 300, 24), text)


def test_one_of_several_like_buttons_is_known_by_its_row():
    learned = fruit("Apples", "Pears", "Plums")
    anchor = anchor_of(learned.element_at((210, 110)), learned, {"fruit": "Pears"})
    assert find(fruit("Plums", "Apples", "Pears"), anchor, {"fruit": "Pears"}).element.box.top == 140
    assert find(fruit("Plums", "Apples", "Pears"), anchor, {"fruit": "Plums"}).element.box.top == 60
    for now in (fruit("Apples", "Plums"), fruit("Pears", "Pears", "Plums"), fruit("Apples", "Peärs")):
        with pytest.raises(Surprise):
            find(now, anchor, {"fruit": "Pears"})


def test_another_dialogs_button_is_not_the_target():
    form = [("text", "Customer", 20, 20), ("text", "Amount", 20, 60), ("text", "Delivery", 20, 100)]
    learned = screen(*form, ("button", "OK", 200, 140))
    anchor = anchor_of(learned.elements[-1], learned, {})
    other = [("text", "Erase the disk?", 400, 260), ("button", "Cancel", 480, 300), ("button", "OK", 400, 300)]
    for now in (screen(*other), screen(*form, *other)):
        with pytest.raises(Surprise):
            find(now, anchor, {})
    assert find(screen(*form, *other, ("button", "OK", 200, 140)), anchor, {}).element.box.left == 200


@pytest.mark.parametrize(
    ("value", "shown", "right"),
    [
        ("O'Brien", "O’Brien", True),
        ("Müller & Söhne", "Muller &Sohne", True),
        ("Illing 10", "lIling 1O", True),
        ("1234.5", "1,234.50", True),
        ("Иванов 12", "12", True),
        ("00123", "123", False),
        ("12.50", "1250", False),
        ("-5", "5", False),
        ("121", "12|", False),
        ("Müller", "Mller", False),
        ("Jo", "JoJo", False),
        ("", "left over", False),
    ],
)
def test_read_back_forgives_the_reader_and_nothing_else(value, shown, right):
    assert holds(field(shown), value) == right
    assert right or not nearly_holds(field(shown), value)


@given(st.text("0123456789", min_size=1, max_size=12), st.text("0123456789", min_size=1, max_size=12))
def test_a_wrong_digit_never_reads_back(typed, shown):
    for around in ("{}", "Invoice {} of May"):
        passed = holds(field(around.format(shown)), around.format(typed))
        passed |= nearly_holds(field(around.format(shown)), around.format(typed))
        assert passed == says(around.format(shown), around.format(typed)) == (typed == shown)


def test_a_pop_up_is_told_from_a_moved_window_and_from_new_data():
    def form(x, *more, shade=0):
        own = [
            ("text", "Name", x, 20),
            ("text", "City", x, 60),
            ("button", "Save", x, 100),
            ("button", "Close", x, 140),
        ]
        return screen(*own, *more, shade=shade)

    lookout = Lookout()
    lookout.accept("step", form(20, shade=255))
    assert not lookout.intruder("step", form(300, ("button", "Compose", 20, 20), ("text", "Inbox", 20, 60)), {})
    assert not lookout.intruder("step", form(20, ("text", "Saved Müller", 20, 200)), {})
    files = [("text", "9 bytes", 500, 300), ("button", "Text", 600, 300), ("cell", "Text", 600, 330)]
    assert not lookout.intruder("step", form(20, *files), {})
    for x, answer in ((20, "Snooze"), (300, "OK"), (20, "Close")):
        intruder = lookout.intruder(
            "step", form(x, ("text", "Disk is full", 500, 300), ("button", answer, 500, 340)), {}
        )
        assert intruder.message == "Disk is full"
    assert lookout.intruder("step", form(20, ("text", "Disk is full", 500, 300), ("field", "OK", 500, 340)), {})


def test_an_approved_step_passes_for_its_own_reasons_and_the_users_words_only():
    class Person:
        asked = 0

        async def approve(self, approval):
            self.asked += 1
            return self.asked == 1

    async def verdicts(*reasons):
        control = Control(Person())
        consent = await ask_consent(routine, Rules(confirm=("Save",)), control, rows=2)
        with consent.covering(moves_of(routine.steps)[0], control):
            return [await control.approve(Approval("press enter", reason, screen().pixels)) for reason in reasons]

    routine = parse_routine("steps: [{action: key, keys: enter, risky: it needed approval}]")
    button = screen(("button", "Save", 0, 0), ("button", "Delete", 0, 90))
    reasons = [judge(Move(Click(target=at), button, at), Rules(confirm=("Save",))).reason for at in ((9, 9), (9, 99))]
    assert asyncio.run(verdicts(*reasons)) == [True, False]
