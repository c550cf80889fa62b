"""The active window's controls, through AT-SPI."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from ctypes import c_double, c_int, c_void_p
from itertools import islice
from typing import Any

from . import x11
from .common import MAX_NODES, MAX_TEXT, Node, node

# AtspiRole
_PASSWORD, _TEXT, _COMBO_BOX, _SLIDER = 40, 61, 11, 51
_ROLES = {7: "checkbox", 43: "button", 62: "button", 44: "radio", 37: "tab", 88: "link", 56: "cell", 29: "text"}
_ROLES |= dict.fromkeys((8, 33, 35, 45), "menu item") | dict.fromkeys((_PASSWORD, _TEXT, 52, 79), "field")
_ROLES |= {_COMBO_BOX: "dropdown", _SLIDER: "slider"}
# AtspiStateType
_ACTIVE, _CHECKED, _EDITABLE, _SELECTED, _SENSITIVE, _SHOWING = 1, 4, 7, 23, 24, 25
_LABELLED_BY, _ON_SCREEN = 2, 0
_MAX_CHILDREN = 200  # a sheet has a billion
_MAX_DEPTH = 60


class Reader:
    def __init__(self) -> None:
        self._library = ctypes.CDLL("libatspi.so.0")
        self._library.atspi_init()
        self._library.atspi_set_timeout(10**6, -1)  # a read that hangs is ended from outside, and so is never partial
        self._owned = ExitStack()

    def read(self) -> list[Node]:
        while self._library.g_main_context_iteration(None, 0):
            pass  # takes note of the programs that have come and gone
        with x11.connect() as display, self._owned:
            active = display.active_window()
            frame, owner = display.frame_of(active), display.numbers(active, "_NET_WM_PID")
            # Only the program in front is asked anything, so another that hangs does no harm.
            windows = (
                window
                for program in self._children(self._object("get_desktop", 0))
                if [self._call("accessible_get_process_id", c_int, program)] == owner
                for window in self._children(program)
                if self._states(window)(_ACTIVE)
            )
            nodes = islice((found for window in windows for found in self._walk(window, 0)), MAX_NODES)
            return [found for found in nodes if display.frame_at(*_centre(*found["box"])) == frame]

    def _walk(self, item: c_void_p, depth: int) -> Iterator[Node]:
        has = self._states(item)
        if not has(_SHOWING) or depth > _MAX_DEPTH:
            return
        kind = self._call("accessible_get_role", c_int, item)
        if (role := _ROLES.get(kind)) and (kind != _TEXT or has(_EDITABLE)) and (box := self._box(item)):
            name, value = self._text("accessible_get_name", item), self._value(item, kind, role)
            if kind == _COMBO_BOX:
                name, value = "", name  # GTK names it after its choice
            if role in ("field", "dropdown", "slider"):
                name = self._caption(item) or name
            checked = has(_CHECKED) and role != "button"
            selected = has(_SELECTED) or (has(_CHECKED) and role == "button")
            yield node(role, box, name, value, checked=checked, selected=selected, disabled=not has(_SENSITIVE))
        if role != "menu item":  # an open menu is another window
            for child in self._children(item):
                yield from self._walk(child, depth + 1)

    def _value(self, item: c_void_p, kind: int, role: str) -> str:
        if kind == _SLIDER:
            return f"{self._call('value_get_current_value', c_double, item):g}"
        if role != "field" or kind == _PASSWORD:
            return ""
        length = self._call("text_get_character_count", c_int, item)
        return self._text("text_get_text", item, 0, min(length, MAX_TEXT)) if length > 0 else ""

    def _caption(self, item: c_void_p) -> str:
        if not (array := self._call("accessible_get_relation_set", c_void_p, item)):
            return ""
        relations = _Array.from_address(array)
        for relation in map(c_void_p, relations.data[: relations.length]):
            if self._call("relation_get_relation_type", c_int, relation) == _LABELLED_BY:
                label = self._object("relation_get_target", relation, 0)
                return self._text("accessible_get_name", label) if label else ""
        return ""

    def _box(self, item: c_void_p) -> tuple[int, int, int, int] | None:
        if not (address := self._call("component_get_extents", c_void_p, item, _ON_SCREEN)):
            return None
        left, top, width, height = (c_int * 4).from_address(address)
        self._library.g_free(c_void_p(address))
        return (left, top, left + width, top + height) if min(width, height) > 0 and min(left, top) > -10_000 else None

    def _children(self, item: c_void_p) -> Iterator[c_void_p]:
        count = min(self._call("accessible_get_child_count", c_int, item), _MAX_CHILDREN)
        return filter(None, (self._object("accessible_get_child_at_index", item, index) for index in range(count)))

    def _states(self, item: c_void_p) -> Callable[[int], bool]:
        states = self._object("accessible_get_state_set", item)
        array = self._call("state_set_get_states", c_void_p, states) if states else None
        if not array:
            return lambda state: False
        found = _Array.from_address(array)
        present = set(ctypes.cast(found.data, ctypes.POINTER(c_int))[: found.length])
        self._library.g_array_free(c_void_p(array), 1)
        return present.__contains__

    def _text(self, function: str, *arguments: Any) -> str:
        address = c_void_p(self._call(function, c_void_p, *arguments))
        text = ctypes.string_at(address).decode(errors="replace") if address else ""
        self._library.g_free(address)
        return text

    def _object(self, function: str, *arguments: Any) -> c_void_p:
        if found := c_void_p(self._call(function, c_void_p, *arguments)):
            self._owned.callback(self._library.g_object_unref, found)
        return found

    def _call(self, function: str, result: Any, *arguments: Any) -> Any:
        call = getattr(self._library, f"atspi_{function}")
        call.restype = result
        return call(*arguments, None)  # most take a place for an error last, and the others ignore it


class _Array(ctypes.Structure):
    _fields_ = (("data", ctypes.POINTER(c_void_p)), ("length", ctypes.c_uint))


def _centre(left: int, top: int, right: int, bottom: int) -> tuple[int, int]:
    return (left + right) // 2, (top + bottom) // 2
