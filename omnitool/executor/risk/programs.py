"""What opening a program or running code would set off."""

import re

from omnitool.actions import Code
from omnitool.executor.risk.move import Hazard, Trigger
from omnitool.executor.risk.python import harm_of_python
from omnitool.executor.risk.shell import harm_of_script, in_command
from omnitool.executor.risk.vocabulary import INSTALLS, in_label

_INSTALLER = re.compile(r"\.(msi|msix|appx|deb|rpm|pkg)$|(setup|install|unins)[^/\\]*\.exe$", re.I)
_SCRIPT = re.compile(r"\.(bat|cmd|ps1|vbs|reg|scr)$", re.I)
_DOCUMENT = re.compile(r"://|\.(?!exe$|com$|lnk$|desktop$)[a-z]\w{1,4}$", re.I)


def opening(name: str) -> list[Trigger]:
    name = name.strip().strip('"')
    hazards = in_command(name) + of_file(name)
    if not (hazards or _DOCUMENT.search(name)):
        hazards += in_label(re.split(r"[/\\]", name)[-1].removesuffix(".exe"), leading=True)
    return [Trigger("opening it means", [name], hazards)]


def of_file(name: str) -> list[Hazard]:
    """Some files are run, not shown, when they are opened."""
    if _INSTALLER.search(name):
        return [Hazard("install", INSTALLS, name)]
    return [Hazard("code", "may do anything", name)] if _SCRIPT.search(name) else []


def running(code: Code) -> list[Trigger]:
    """A task for the code agent does nothing by itself: each of its pieces is judged."""
    harm = harm_of_python(code.python) if code.python else harm_of_script(code.shell)
    return [Trigger("it runs", ["code", code.task, code.python, code.shell], [Hazard("code", harm)] if harm else [])]
