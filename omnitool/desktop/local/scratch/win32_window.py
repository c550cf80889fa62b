"""The scratch window for Windows. It is run as source text, and imports nothing of ours."""

import ctypes
import json
import sys
import time
from ctypes import byref, wintypes
from ctypes.wintypes import DWORD, HANDLE, INT, LPCWSTR

assert sys.platform == "win32"

_TOPMOST_TOOL, _VISIBLE_POPUP, _VISIBLE_CHILD, _AUTO_SCROLL, _TAKES_MOUSE = 0x88, 0x9000_0000, 0x5000_0000, 0x80, 0x100
_CLIP_CHILDREN, _OWNER_DRAWN = 0x0200_0000, 0x0D
_BUTTON_UP = 0x202
_BLACK, _MAGENTA, _GREEN, _CYAN = 0, 0xFF00FF, 0x00FF00, 0xFFFF00


def main() -> None:
    user32, gdi32 = ctypes.WinDLL("user32"), ctypes.WinDLL("gdi32")
    user32.CreateWindowExW.argtypes = (DWORD, LPCWSTR, LPCWSTR, DWORD, *[INT] * 4, *[HANDLE] * 4)
    for function in (user32.CreateWindowExW, user32.GetDC, user32.GetForegroundWindow, gdi32.CreateSolidBrush):
        function.restype = HANDLE

    def create(extra: int, kind: str, style: int, *place: int, parent: HANDLE | None = None) -> HANDLE:
        return HANDLE(user32.CreateWindowExW(extra, kind, "", style, *place, parent, None, None, None))

    pointer = wintypes.POINT()
    user32.GetCursorPos(byref(pointer))
    left = 100 if pointer.x > 220 else 300  # away from the pointer, which has to arrive by our move
    style = _VISIBLE_POPUP | _CLIP_CHILDREN | _TAKES_MOUSE | _OWNER_DRAWN
    window = create(_TOPMOST_TOOL, "STATIC", style, left, 120, 520, 100)
    field = create(0, "EDIT", _VISIBLE_CHILD | _AUTO_SCROLL, 10, 60, 500, 24, parent=window)
    canvas = HANDLE(user32.GetDC(window))
    brushes = {colour: HANDLE(gdi32.CreateSolidBrush(colour)) for colour in (_BLACK, _MAGENTA, _GREEN, _CYAN)}
    target, message = wintypes.RECT(30, 20, 46, 36), wintypes.MSG()
    surround = ((0, 0, 520, 20), (0, 20, 30, 36), (46, 20, 520, 36), (0, 36, 520, 100))

    clicks, deadline = 0, time.monotonic() + 40
    while clicks < 2 and time.monotonic() < deadline:
        user32.GetCursorPos(byref(pointer))
        user32.ScreenToClient(window, byref(pointer))
        hovered = user32.PtInRect(byref(target), pointer)
        while user32.PeekMessageW(byref(message), None, 0, 0, 1):
            if message.message == _BUTTON_UP and message.hWnd == window.value and hovered:
                clicks += 1
                user32.SetForegroundWindow(window)
                user32.SetFocus(field)
            user32.TranslateMessage(byref(message))
            user32.DispatchMessageW(byref(message))
        focused = clicks and user32.GetForegroundWindow() == window.value
        for part in surround:
            user32.FillRect(canvas, byref(wintypes.RECT(*part)), brushes[_BLACK])
        colour = _CYAN if focused else _GREEN if hovered and not clicks else _MAGENTA
        user32.FillRect(canvas, byref(target), brushes[colour])
        time.sleep(0.02)

    text = ctypes.create_unicode_buffer(1000)
    user32.GetWindowTextW(field, text, len(text))
    print(json.dumps(text.value))


if __name__ == "__main__":
    main()
