"""What can be asked of the helper."""

import base64
import inspect
import secrets
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import execution
from .common import Node, Refusal, pick
from .folder import Folder
from .tree import Tree

if sys.platform == "win32":
    from . import windows as system
else:
    from . import linux as system

_MAX_TYPED = 1000
_MAX_CLIPBOARD = 2**20
_MAX_SECONDS = 600
# Opening anything else, such as a script, a shortcut or a file with macros, can run code.
_DOCUMENTS = ".txt .md .log .csv .json .rtf .pdf .png .jpg .jpeg .gif .bmp .docx .xlsx .pptx .odt .ods .odp"


class Service:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._folder = Folder(Path(settings.get("folder", "~/Documents/omnitool")).expanduser())
        self._programs: dict[str, list[str]] = settings.get("programs", {})
        self._viewers: dict[str, list[str]] = settings.get("viewers", {})
        self._abilities = ["files", "open", *system.abilities()] + ["code"] * (settings.get("allow_code") is True)
        self._boot = secrets.token_hex(8)
        self._tree = Tree()
        self._keyboard = threading.Lock()
        self._client = threading.local()
        self._requests: dict[str, tuple[str | None, Callable[..., Any]]] = {
            "about": (None, self.about),
            "type": ("type", self.type),
            "clipboard": ("clipboard", self.clipboard),
            "set_clipboard": ("clipboard", self.set_clipboard),
            "files": ("files", self._folder.sizes),
            "put_file": ("files", self.put_file),
            "get_file": ("files", self.get_file),
            "open": ("open", self.open),
            "switch": ("switch", self.switch),
            "front": ("switch", self.front),
            "tree": ("tree", self.tree),
            "code": ("code", self.code),
        }

    def call(self, request: str, fields: Any, abandoned: Callable[[], bool] = lambda: False) -> Any:
        """`abandoned` tells whether the client has stopped waiting."""
        self._client.abandoned = abandoned
        if request not in self._requests:
            raise Refusal(f"this guest helper does not know {request!r}")
        ability, function = self._requests[request]
        if ability == "code" and ability not in self._abilities:
            raise Refusal("running code is off in this guest; set allow_code when it is created or started")
        if ability and ability not in self._abilities:
            raise Refusal(f"this guest lacks the display or the programs for {ability!r}; see docs/guest-helper.md")
        kinds = {name: field.annotation for name, field in inspect.signature(function).parameters.items()}
        if not isinstance(fields, dict) or fields.keys() != kinds.keys():
            raise ValueError(f"{request} takes the fields {list(kinds)}")
        for name, value in fields.items():
            if not (isinstance(value, str) if kinds[name] is str else _is_duration(value)):
                raise ValueError(f"{name} must be {'text' if kinds[name] is str else f'from 0 to {_MAX_SECONDS}'}")
        return function(**fields)

    def about(self) -> dict[str, Any]:
        if "tree" in self._abilities:
            self._tree.warm_up()  # a client asks this first, and for the tree next
        return {
            "system": system.NAME,
            "keyboard": system.layout(),
            "abilities": self._abilities,
            "folder": str(self._folder.root),
            "programs": list(self._all_programs())[:200],
            "boot": self._boot,
        }

    def type(self, text: str) -> None:
        if len(text) > _MAX_TYPED:
            raise Refusal(f"at most {_MAX_TYPED} characters are typed at once")
        for char in text:
            if (char < " " and char not in "\n\t") or "\x7f" <= char <= "\x9f" or "\ud800" <= char <= "\udfff":
                raise Refusal(f"U+{ord(char):04X} cannot be typed, so nothing was typed")
        with self._keyboard:
            system.type_text(text)

    def clipboard(self) -> str:
        if len(text := system.clipboard()) > _MAX_CLIPBOARD:
            raise Refusal(f"the clipboard holds over {_MAX_CLIPBOARD:,} characters")
        return text

    def set_clipboard(self, text: str) -> None:
        if len(text) > _MAX_CLIPBOARD or "\0" in text:
            raise Refusal(f"the clipboard takes up to {_MAX_CLIPBOARD:,} characters, and no U+0000")
        system.set_clipboard(text)

    def put_file(self, path: str, content: str) -> None:
        self._folder.write(path, base64.b64decode(content, validate=True))

    def get_file(self, path: str) -> str:
        return base64.b64encode(self._folder.read(path)).decode()

    def open(self, name: str) -> str:
        """The name only ever chooses from a list, or names a document. It never becomes part of a command line."""
        programs = self._all_programs()
        if document := None if name in programs else self._folder.find(name):
            if document.suffix.lower() not in _DOCUMENTS.split():
                raise Refusal(f"{name} was not opened: only these kinds of file are: {_DOCUMENTS}")
            system.show(document, self._viewers.get(document.suffix.lower()))
            return document.name
        chosen = list(programs)[pick(name, programs, "program or document", within_words=False)]  # sh is no Spreadsheet
        system.start(programs[chosen])
        return chosen

    def switch(self, title: str) -> str:
        windows = system.windows()
        handle = list(windows)[pick(title, windows.values(), "window")]
        system.activate(handle)
        return windows[handle]

    def front(self) -> tuple[int, str]:
        handle = system.front_window()
        return handle, system.windows().get(handle, "")

    def tree(self, seconds: float) -> list[Node]:
        return self._tree.read(seconds)

    def code(self, code: str, seconds: float) -> dict[str, Any]:
        return execution.run(code, seconds, self._folder.made(), abandoned=self._client.abandoned)

    def _all_programs(self) -> dict[str, list[str]]:
        return system.programs() | self._programs


def _is_duration(value: Any) -> bool:
    return isinstance(value, int | float) and 0 < value <= _MAX_SECONDS
