"""Properties of the code that reads text and bytes from outside."""

import asyncio
import json
from contextlib import suppress
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omnitool.actions import Type
from omnitool.agent.reply import UnusableReply, read_reply
from omnitool.desktop.changes import changed_regions
from omnitool.desktop.rfb import BROKEN, RfbConnection
from omnitool.desktop.rfb_handshake import ServerInfo
from omnitool.executor.labels import shows_text
from omnitool.keys import keysym, parse_chord, with_shift
from omnitool.screen import Box, Element, Screen

tricky = st.sampled_from(['",}', ",]", "\\", "```", "</think>", '{"actions": []}', "done"])
texts = st.lists(tricky | st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=8), max_size=5).map("".join)
WRAPPINGS = ["%s", "```json\n%s\n```", '<think>{"actions": [1]}</think>%s', "Here it is: %s Good luck."]


def typing_reply(text):
    return json.dumps({"actions": [{"action": "type", "text": text}]})


@given(texts, st.sampled_from(WRAPPINGS), st.booleans())
def test_wrapping_and_trailing_commas_never_change_the_text(text, wrapping, commas):
    reply = typing_reply(text)[:-3] + (",},],}" if commas else "}]}")
    assert read_reply(wrapping % reply).actions == [Type(text=text)]


@given(texts, st.data())
def test_no_cut_off_reply_is_used(text, data):
    reply = typing_reply(text)
    with pytest.raises(UnusableReply):
        read_reply(reply[: data.draw(st.integers(0, len(reply) - 1))])


json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["is_in_loop", "answer", "x"]), inner),
    max_leaves=6,
)


@given(json_values, json_values, json_values)
def test_only_the_actions_are_needed(reasoning, plan, ledger):
    reply = {"reasoning": reasoning, "plan": plan, "ledger": ledger, "actions": [{"action": "done"}]}
    assert read_reply(json.dumps(reply)).actions[0].action == "done"


@given(json_values)
def test_a_target_is_taken_as_given_or_refused(target):
    with suppress(UnusableReply):
        (action,) = read_reply(json.dumps({"actions": [{"action": "click", "target": target}]})).actions
        assert (list(action.target) if isinstance(target, list) else action.target) == target
        assert not isinstance(action.target, bool | float)


@given(
    st.lists(st.sampled_from(["ctrl", "Shift", "+", " ", "a", "F5", "page_down", "é", "!"]), max_size=5).map("".join)
)
def test_a_chord_is_refused_or_can_be_pressed(text):
    try:
        chord = parse_chord(text)
    except ValueError:
        return
    keysyms = [keysym(key) for key in with_shift(chord)]
    assert len(set(keysyms)) == len(keysyms) > 0


@pytest.mark.parametrize(
    ("text", "chord"),
    [
        ("Ctrl + S", ("ctrl", "s")),
        ("ctrl++", ("ctrl", "+")),
        ("+", ("+",)),
        ("Page_Down", ("pagedown",)),
        ("S", ("S",)),
    ],
)
def test_chord_spellings(text, chord):
    assert parse_chord(text) == chord


@given(st.integers(0, 999), st.integers(0, 999), st.sampled_from(["{}", "Total: {}.", "-{}", "{}.5", "1,{}"]))
def test_a_number_is_shown_only_if_it_is_that_number(shown, wanted, layout):
    pixels = np.zeros((9, 9, 3), np.uint8)
    for number in (shown, wanted):
        screen = Screen(pixels, (Element("text", Box(0, 0, 9, 9), layout.format(shown)),), pixels)
        assert shows_text(screen, str(number)) == (number == shown and layout in ("{}", "Total: {}."))


@given(st.lists(st.tuples(st.integers(0, 90), st.integers(0, 60), st.integers(3, 30), st.integers(1, 30)), max_size=4))
def test_changed_regions_cover_every_change(patches):
    before = np.zeros((100, 130, 3), np.uint8)
    after = before.copy()
    for index, patch in enumerate(patches):
        Box.sized(*patch).crop(after)[..., index % 3] = 200
    for region in changed_regions(before, after):
        assert region.crop(after).any()
        region.crop(before)[:] = 1
    assert not after[before == 0].any()


rectangles = st.tuples(
    st.binary(min_size=4, max_size=4),
    st.sampled_from([0, 1, 6, -223, -239, -257, -258, -261, 99]),
    st.binary(max_size=80),
)
updates = rectangles.map(
    lambda r: b"\0\0\0\1" + b"".join(bytes([0, side % 6]) for side in r[0]) + r[1].to_bytes(4, signed=True) + r[2]
)
clipboards = st.binary(max_size=12).map(lambda data: b"\3\0\0\0" + (-len(data)).to_bytes(4, signed=True) + data)


@given(st.lists(updates | clipboards | st.binary(max_size=20), max_size=4).map(b"".join))
def test_any_bytes_from_a_server_end_in_a_broken_connection_not_a_crash(data):
    async def feed():
        reader = asyncio.StreamReader()
        reader.feed_data(data)
        reader.feed_eof()
        await RfbConnection(reader, Mock(), ServerInfo(4, 4, ""), compress=True).receive(lambda pixels: None)

    with pytest.raises(BROKEN):
        asyncio.run(feed())
