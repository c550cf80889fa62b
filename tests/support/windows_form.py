"""A window of classic Windows controls, one of them under another window. It runs on Windows' Python."""

import ctypes
from ctypes import byref, c_void_p, wintypes

user32 = ctypes.WinDLL("user32")
user32.CreateWindowExW.restype = c_void_p
VISIBLE, CHILD, POPUP, BORDER, DISABLED, TITLED = 0x10000000, 0x40000000, 0x80000000, 0x800000, 0x8000000, 0xC80000
PASSWORD, CHECKBOX, SET_CHECK, TOPMOST_TOOL, SHOW_INACTIVE = 0x20, 3, 0xF1, 0x88, 4


def create(kind, text, style, box, parent=None, extended=0):
    return c_void_p(user32.CreateWindowExW(extended, kind, text, ctypes.c_uint(style), *box, parent, None, None, None))


form = create("#32770", "Sign in", VISIBLE | TITLED, (100, 100, 400, 400))
controls = [
    ("STATIC", "&Name:", VISIBLE),
    ("EDIT", "Zoë", VISIBLE | BORDER),
    ("STATIC", "Password:", VISIBLE),
    ("EDIT", "hunter2", VISIBLE | BORDER | PASSWORD),
    ("BUTTON", "Remember", VISIBLE | CHECKBOX),
    ("BUTTON", "Send", VISIBLE | DISABLED),
    ("BUTTON", "Hidden", 0),
    ("BUTTON", "Covered", VISIBLE),
]
made = [
    create(kind, text, CHILD | style, (20, 10 + 40 * row, 200, 26), form)
    for row, (kind, text, style) in enumerate(controls)
]
user32.SendMessageW(made[4], SET_CHECK, 1, None)
edges = wintypes.RECT()
user32.GetWindowRect(made[-1], byref(edges))
cover = create("#32770", "", POPUP, (edges.left, edges.top - 8, 240, 60), form, TOPMOST_TOOL)
user32.ShowWindow(cover, SHOW_INACTIVE)
message = wintypes.MSG()
while user32.GetMessageW(byref(message), None, 0, 0) > 0:
    user32.DispatchMessageW(byref(message))
