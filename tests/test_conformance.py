"""What every desktop has to do. With `--desktop NAME` it runs against that one; see docs/desktops.md."""

import asyncio
import string

import numpy as np
import pytest

from omnitool.errors import Surprise
from tests.support import subjects
from tests.support.subjects import LEFT, MIDDLE, RIGHT, WHEEL_DOWN, WHEEL_UP, eventually

pytestmark = pytest.mark.anyio
BURST = (string.ascii_lowercase * 24)[:600]


def pytest_generate_tests(metafunc):
    own = metafunc.config.getoption("--desktop")
    metafunc.parametrize(
        "opener", ["own"] if own else ["xvnc", "qemu", "sandbox", "local"], indirect=True, scope="module"
    )


@pytest.fixture
def _own_folders():
    """The user's own desktop is found through the user's own settings. The other subjects keep to themselves."""


@pytest.fixture(scope="module")
def opener(request, tmp_path_factory):
    qemu = request.getfixturevalue("qemu") if request.param == "qemu" else None
    return {
        "xvnc": subjects.on_xvnc,
        "qemu": lambda: subjects.on_qemu(qemu),
        "sandbox": lambda: subjects.in_sandbox(tmp_path_factory.mktemp("sandbox")),
        "local": subjects.on_local,
        "own": lambda: subjects.on_own(request.config.getoption("--desktop")),
    }[request.param]


@pytest.fixture(scope="module")
async def subject(opener):
    async with opener() as subject:
        yield subject


@pytest.fixture
async def field(subject):
    await subject.empty_field()
    return subject


def click(button, x, y):
    return [(button, True, x, y), (button, False, x, y)]


async def test_it_is_alive_and_has_a_picture(subject):
    await subject.desktop.ready()
    await subject.desktop.sync()
    pixels = subject.desktop.view.pixels
    assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)
    assert pixels.min() < pixels.max()


@pytest.mark.parametrize(
    "text",
    ["C:\\A_b (1)\\x@y.txt?", string.digits + string.punctuation + " " + string.ascii_uppercase, BURST],
    ids=["path", "ascii", "burst"],
)
async def test_ascii_arrives_exactly(field, text):
    await field.desktop.type(text)
    await field.holds(text)


@pytest.mark.parametrize("text", ["ab（c", 'O\'Brien "Zoë" 東京 🙂', "yz@€"], ids=["bracket", "mixed", "euro"])
async def test_other_text_is_exact_or_refused_before_any_key(field, text):
    if field.may_refuse:
        for attempt in (field.desktop.check_typable, field.desktop.type):
            with pytest.raises(Surprise, match=r"nothing was typed.*guest helper"):
                await attempt(text)
        text = ""
    await field.desktop.check_typable(text)
    await field.desktop.type(text)
    await field.desktop.type(".")
    await field.holds(text + ".")


async def test_caps_lock_changes_nothing(field):
    await field.desktop.press(("capslock",))
    try:
        await field.desktop.type("aB1!")
    finally:
        await field.desktop.press(("capslock",))
    await field.desktop.type("cD")
    await field.holds("aB1!cD")


async def test_keys_and_chords_keep_their_order(field):
    await field.desktop.type("ab")
    for chord in (("backspace",), ("shift", "c"), ("?",), (" ",), ("d",)):
        await field.desktop.press(chord)
    await field.holds("aC? d")


async def test_cancelling_lets_go_of_a_key(field):
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0.1), field.desktop.keys_down(("ctrl",)):
            await asyncio.Event().wait()
    await field.desktop.type("x")
    await field.holds("x")


async def test_settling_reports_what_was_typed_and_then_nothing(field):
    view = field.desktop.view
    await view.still(0.2)
    before = view.frame()
    await field.desktop.type("WWWW")
    assert max(region.width for region in await view.settle(before, quiet=0.2)) >= 20
    assert await view.settle(view.frame(), patience=0.2) == []


async def test_a_double_click_lands_on_the_word_that_the_picture_shows(field):
    if not field.selects_words:
        pytest.skip("this guest has no text field")
    desktop = field.desktop
    await desktop.type("keep ")
    await field.holds("keep ")
    await desktop.view.still(0.3)
    before = desktop.view.frame()
    await desktop.type("m" * 14)
    word = max(await desktop.view.settle(before, quiet=0.3), key=lambda region: region.width)
    assert word.width > 70 and word.height < 60, "this is not the word, so it is not clicked"
    await desktop.move(word.centre)
    await desktop.click("left", 2)
    await desktop.view.settle(desktop.view.frame(), patience=0.5)
    await desktop.type("this")
    await field.holds("keep this")


async def test_buttons_and_the_wheel_act_on_the_very_pixel(subject):
    desktop = subject.desktop
    x, y = await subject.pad()
    await desktop.move((x, y))
    assert desktop.pointer == (x, y)
    for button, count in (("left", 2), ("right", 1), ("middle", 1)):
        await desktop.click(button, count)
    await desktop.wheel("down", 20)
    await desktop.wheel("up", 1)
    buttons = [LEFT, LEFT, RIGHT, MIDDLE, *[WHEEL_DOWN] * 20, WHEEL_UP]
    await eventually(subject.buttons, [event for button in buttons for event in click(button, x, y)])


async def test_a_drag_ends_where_the_pointer_is_even_if_cancelled(subject):
    desktop = subject.desktop
    x, y = await subject.pad()
    await desktop.move((x, y))
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(None) as limit, desktop.button_down("left"):
            await desktop.move((x + 41, y - 17))
            limit.reschedule(0)
            await asyncio.Event().wait()
    await eventually(subject.buttons, [(LEFT, True, x, y), (LEFT, False, x + 41, y - 17)])
