"""Settings in; a ready desktop, parser and executor out. Heavy parts are imported only when they are used."""

from omnitool.wiring.clones import Clones
from omnitool.wiring.desktops import choose_desktop, hold_desktop, open_desktop, sandbox, sandboxes, throwaway_sandbox
from omnitool.wiring.executors import make_executor, make_oversight
from omnitool.wiring.parsers import make_parser

__all__ = [
    "Clones",
    "choose_desktop",
    "hold_desktop",
    "make_executor",
    "make_oversight",
    "make_parser",
    "open_desktop",
    "sandbox",
    "sandboxes",
    "throwaway_sandbox",
]
