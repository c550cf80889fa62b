"""Type a task; a vision model does it on a desktop and leaves a run folder.

Names are imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from omnitool.actions import Action as Action
    from omnitool.actions import parse_actions as parse_actions
    from omnitool.api import resume as resume
    from omnitool.api import resume_async as resume_async
    from omnitool.api import run as run
    from omnitool.api import run_async as run_async
    from omnitool.desktop.view import View as View
    from omnitool.errors import InputError as InputError
    from omnitool.errors import OmnitoolError as OmnitoolError
    from omnitool.executor.person import Approval as Approval
    from omnitool.executor.person import Control as Control
    from omnitool.executor.person import Person as Person
    from omnitool.images import encode_jpeg as encode_jpeg
    from omnitool.runs.reader import read_run as read_run
    from omnitool.runs.step import Outcome as Outcome
    from omnitool.runs.step import Run as Run
    from omnitool.runs.step import Step as Step
    from omnitool.settings import Settings as Settings
    from omnitool.wiring import open_desktop as open_desktop

_PUBLIC = {
    "actions": ("Action", "parse_actions"),
    "api": ("resume", "resume_async", "run", "run_async"),
    "desktop.view": ("View",),
    "errors": ("InputError", "OmnitoolError"),
    "executor.person": ("Approval", "Control", "Person"),
    "images": ("encode_jpeg",),
    "runs.reader": ("read_run",),
    "runs.step": ("Outcome", "Run", "Step"),
    "settings": ("Settings",),
    "wiring": ("open_desktop",),
}


def __getattr__(name: str) -> Any:
    for module, names in _PUBLIC.items():
        if name in names:
            return getattr(import_module(f"omnitool.{module}"), name)
    raise AttributeError(f"module 'omnitool' has no attribute {name!r}")
