"""The XKB and XFIXES requests that python-xlib lacks."""

from typing import Any

import cv2
import numpy as np
from Xlib.protocol import rq

from omnitool.screen import Box

_CORE_KEYBOARD = 0x100


def _request(minor: int, fields: list[Any], reply: list[Any] | None = None) -> Any:
    layout = {"_request": rq.Struct(rq.Card8("opcode"), rq.Opcode(minor), rq.RequestLength(), *fields)}
    if reply is None:
        return type("Request", (rq.Request,), layout)
    layout["_reply"] = rq.Struct(rq.ReplyCode(), rq.Pad(1), rq.Card16("sequence_number"), rq.ReplyLength(), *reply)
    return type("Request", (rq.ReplyRequest,), layout)


_UseXkb = _request(0, [rq.Card16("major"), rq.Card16("minor")], [rq.Pad(24)])
_GetState = _request(
    4,
    [rq.Card16("device"), rq.Pad(2)],
    [*map(rq.Card8, ("mods", "held", "latched", "locked", "group", "locked_group")), rq.Pad(18)],
)
_LockState = _request(5, [rq.Card16("device"), *map(rq.Card8, ("affect", "locks", "lock_group", "group")), rq.Pad(6)])
_GetCursorImage = _request(
    4, [], [rq.Pad(4), rq.Card16("width"), rq.Card16("height"), rq.Pad(16), rq.List("argb", rq.Card32Obj)]
)


class Xkb:
    def __init__(self, connection: Any) -> None:
        self._address = {"display": connection.display, "opcode": connection.query_extension("XKEYBOARD").major_opcode}
        _UseXkb(**self._address, major=1, minor=0)

    def state(self) -> Any:
        return _GetState(**self._address, device=_CORE_KEYBOARD)

    def lock(self, affect: int, locks: int, group: int) -> None:
        _LockState(**self._address, device=_CORE_KEYBOARD, affect=affect, locks=locks, lock_group=1, group=group)


def cursor_is_i_beam(connection: Any) -> bool:
    image = _GetCursorImage(display=connection.display, opcode=connection.display.get_extension_major("XFIXES"))
    shape = (np.array(image.argb, np.uint32).reshape(image.height, image.width) >> 31).astype(np.uint8)
    if not shape.any():
        return False
    shape = Box.sized(*cv2.boundingRect(shape)).crop(shape)
    # An I-beam is narrow, and the same upside down; an arrow or a hand is not.
    return bool(shape.shape[1] <= 0.7 * shape.shape[0] and np.mean(shape == shape[::-1]) > 0.8)
