"""UI Automation over bare COM, so that the guest needs no package. A method goes by its place in its interface."""

import ctypes
import uuid
from contextlib import ExitStack
from ctypes import byref, c_double, c_int16, c_int32, c_uint16, c_void_p
from typing import Any

from .common import MAX_NODES, Node, node
from .win32 import api

_CLASS, _INTERFACE = "ff48dba4-60ef-4201-aa87-54103eef594e", "30cbe57d-d9d0-452a-ab13-7ac5ac4825ee"
_RELEASE = 2
_ELEMENT_FROM_HANDLE, _CREATE_CACHE_REQUEST, _CREATE_PROPERTY_CONDITION = 6, 20, 23  # IUIAutomation
_FIND_ALL_BUILD_CACHE, _GET_CACHED_PROPERTY_VALUE_EX = 8, 13  # IUIAutomationElement
_ADD_PROPERTY = 3  # IUIAutomationCacheRequest
_GET_LENGTH, _GET_ELEMENT = 3, 4  # IUIAutomationElementArray
_DESCENDANTS, _IN_PROCESS = 4, 1

_PROPERTIES = _BOX, _TYPE, _NAME, _ENABLED, _PASSWORD = 30001, 30003, 30005, 30010, 30019
_PATTERNS = _VALUE, _READ_ONLY, _RANGE_VALUE, _SELECTED, _TOGGLE = 30045, 30046, 30047, 30079, 30086
_OFFSCREEN = 30022
_DOCUMENT = 50030
_ROLES = {50000: "button", 50031: "button", 50002: "checkbox", 50013: "radio", 50003: "dropdown", 50015: "slider"}
_ROLES |= {50004: "field", _DOCUMENT: "field", 50005: "link", 50011: "menu item", 50019: "tab", 50020: "text"}
_ROLES |= {50029: "cell"}
_INTEGER, _REAL, _STRING, _BOOLEAN, _REALS = 3, 5, 8, 11, 0x2005


class Variant(ctypes.Structure):
    _fields_ = (("kind", c_uint16), ("reserved", c_uint16 * 3), ("content", c_void_p * 2))

    def take(self) -> Any:
        """The value, or None for one that the control does not have. It frees what it holds."""
        try:
            if self.kind == _STRING:
                return ctypes.wstring_at(self.content[0]) if self.content[0] else ""
            if self.kind == _REALS:
                edges = [c_double() for _ in range(4)]
                for index, edge in enumerate(edges):
                    api.oledll.oleaut32.SafeArrayGetElement(
                        c_void_p(self.content[0]), byref(c_int32(index)), byref(edge)
                    )
                return [round(edge.value) for edge in edges]
            plain = {_INTEGER: c_int32, _REAL: c_double, _BOOLEAN: c_int16}.get(self.kind)
            return api.cast(self.content, api.POINTER(plain))[0] if plain else None
        finally:
            api.windll.oleaut32.VariantClear(byref(self))


class Automation:
    """Raises OSError where a call fails."""

    def __init__(self) -> None:
        ole32, self._root = api.oledll.ole32, c_void_p()
        ole32.CoInitializeEx(None, 0)
        ole32.CoCreateInstance(
            uuid.UUID(_CLASS).bytes_le, None, _IN_PROCESS, uuid.UUID(_INTERFACE).bytes_le, byref(self._root)
        )
        self._kept = ExitStack()
        self._wanted = _get(self._kept, self._root, _CREATE_CACHE_REQUEST)
        for number in (*_PROPERTIES, *_PATTERNS):
            _call(self._wanted, _ADD_PROPERTY, c_int32(number))
        false = Variant(_BOOLEAN)
        self._on_screen = _get(self._kept, self._root, _CREATE_PROPERTY_CONDITION, c_int32(_OFFSCREEN), false)

    def controls(self, window: c_void_p) -> list[Node]:
        """One call into the window's program fetches every property of every control."""
        with ExitStack() as owned:
            top = _get(owned, self._root, _ELEMENT_FROM_HANDLE, window)
            found = _get(owned, top, _FIND_ALL_BUILD_CACHE, c_int32(_DESCENDANTS), self._on_screen, self._wanted)
            count = c_int32()
            _call(found, _GET_LENGTH, ctypes.pointer(count))
            elements = (
                _get(owned, found, _GET_ELEMENT, c_int32(index)) for index in range(min(count.value, MAX_NODES))
            )
            return list(filter(None, map(_describe, elements)))


def _describe(element: c_void_p) -> Node | None:
    def read(number: int) -> Any:
        value = Variant()
        _call(element, _GET_CACHED_PROPERTY_VALUE_EX, c_int32(number), c_int32(True), ctypes.pointer(value))
        return value.take()

    kind = read(_TYPE)
    if not (role := _ROLES.get(kind)) or not (box := read(_BOX)) or (kind == _DOCUMENT and read(_READ_ONLY) != 0):
        return None
    left, top, width, height = box
    value = ""
    if role == "slider" and (position := read(_RANGE_VALUE)) is not None:
        value = f"{position:g}"
    elif role in ("field", "dropdown", "cell") and not read(_PASSWORD):
        value = read(_VALUE) or ""
    selected, toggled = bool(read(_SELECTED)), read(_TOGGLE) == 1
    is_choice = role in ("checkbox", "radio")
    return node(
        role,
        (left, top, left + width, top + height),
        read(_NAME) or "",
        value,
        checked=is_choice and (selected or toggled),
        selected=not is_choice and (selected or toggled),
        disabled=read(_ENABLED) == 0,
    )


def _call(interface: c_void_p, method: int, *arguments: Any) -> None:
    result = ctypes.c_ulong if method == _RELEASE else api.HRESULT
    api.WINFUNCTYPE(result, *map(type, arguments))(method, "method")(interface, *arguments)


def _get(owned: ExitStack, interface: c_void_p, method: int, *arguments: Any) -> c_void_p:
    """Call a method whose last argument receives another interface."""
    result = c_void_p()
    _call(interface, method, *arguments, ctypes.pointer(result))
    if not result:
        raise OSError("UI Automation found nothing")
    owned.callback(_call, result, _RELEASE)
    return result
