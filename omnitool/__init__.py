"""Type a task; a vision model does it on a desktop and leaves a run folder.

Names are imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from omnitool.actions import Action as Action
    from omnitool.actions import AskUser as AskUser
    from omnitool.actions import parse_actions as parse_actions
    from omnitool.api import resume as resume
    from omnitool.api import resume_async as resume_async
    from omnitool.api import run as run
    from omnitool.api import run_async as run_async
    from omnitool.desktop.base import Desktop as Desktop
    from omnitool.desktop.guest import MAX_FILE_BYTES as MAX_FILE_BYTES
    from omnitool.desktop.view import View as View
    from omnitool.doctor import Finding as Finding
    from omnitool.doctor import check_all as check_all
    from omnitool.doctor import check_models as check_models
    from omnitool.errors import InputError as InputError
    from omnitool.errors import OmnitoolError as OmnitoolError
    from omnitool.errors import Stopped as Stopped
    from omnitool.executor.person import Approval as Approval
    from omnitool.executor.person import Control as Control
    from omnitool.executor.person import Person as Person
    from omnitool.files import replacing as replacing
    from omnitool.handover.gestures import parse_input as parse_input
    from omnitool.handover.handover import TOOK_OVER as TOOK_OVER
    from omnitool.handover.handover import Handover as Handover
    from omnitool.handover.takeover import TakeOver as TakeOver
    from omnitool.handover.uploads import plain_name as plain_name
    from omnitool.images import decode_image as decode_image
    from omnitool.images import encode_jpeg as encode_jpeg
    from omnitool.models.catalog import Provider as Provider
    from omnitool.models.catalog import list_models as list_models
    from omnitool.models.catalog import providers as providers
    from omnitool.models.connect import choose_model as choose_model
    from omnitool.models.keys import save_key as save_key
    from omnitool.routines import Batch as Batch
    from omnitool.routines import Manner as Manner
    from omnitool.routines import Order as Order
    from omnitool.routines import Routine as Routine
    from omnitool.routines import can_prove as can_prove
    from omnitool.routines import dump_routine as dump_routine
    from omnitool.routines import learn as learn
    from omnitool.routines import load_routine as load_routine
    from omnitool.routines import parse_routine as parse_routine
    from omnitool.routines import play as play
    from omnitool.routines import prepare as prepare
    from omnitool.routines import prove as prove
    from omnitool.runs.reader import read_run as read_run
    from omnitool.runs.shelf import OpenRun as OpenRun
    from omnitool.runs.shelf import list_runs as list_runs
    from omnitool.runs.stats import Stats as Stats
    from omnitool.runs.stats import collect_stats as collect_stats
    from omnitool.runs.step import Effect as Effect
    from omnitool.runs.step import Outcome as Outcome
    from omnitool.runs.step import Run as Run
    from omnitool.runs.step import Step as Step
    from omnitool.screen import Pixels as Pixels
    from omnitool.settings import Settings as Settings
    from omnitool.settings import save_settings as save_settings
    from omnitool.settings.layers import overlay as overlay
    from omnitool.settings.tuned import drift as drift
    from omnitool.wiring import choose_desktop as choose_desktop
    from omnitool.wiring import make_parser as make_parser
    from omnitool.wiring import open_desktop as open_desktop
    from omnitool.wiring.vms import list_vms as list_vms
    from omnitool.wiring.vms import start_vm as start_vm
    from omnitool.wiring.vms import stop_vm as stop_vm

_PUBLIC = {
    "actions": ("Action", "AskUser", "parse_actions"),
    "api": ("resume", "resume_async", "run", "run_async"),
    "desktop.base": ("Desktop",),
    "desktop.guest": ("MAX_FILE_BYTES",),
    "desktop.view": ("View",),
    "doctor": ("Finding", "check_all", "check_models"),
    "errors": ("InputError", "OmnitoolError", "Stopped"),
    "executor.person": ("Approval", "Control", "Person"),
    "files": ("replacing",),
    "handover.gestures": ("parse_input",),
    "handover.handover": ("Handover", "TOOK_OVER"),
    "handover.takeover": ("TakeOver",),
    "handover.uploads": ("plain_name",),
    "images": ("decode_image", "encode_jpeg"),
    "models.catalog": ("Provider", "list_models", "providers"),
    "models.connect": ("choose_model",),
    "models.keys": ("save_key",),
    "routines": (
        "Batch",
        "Manner",
        "Order",
        "Routine",
        "can_prove",
        "dump_routine",
        "learn",
        "load_routine",
        "parse_routine",
        "play",
        "prepare",
        "prove",
    ),
    "runs.reader": ("read_run",),
    "runs.shelf": ("OpenRun", "list_runs"),
    "runs.stats": ("Stats", "collect_stats"),
    "runs.step": ("Effect", "Outcome", "Run", "Step"),
    "screen": ("Pixels",),
    "settings": ("Settings", "save_settings"),
    "settings.layers": ("overlay",),
    "settings.tuned": ("drift",),
    "wiring": ("choose_desktop", "make_parser", "open_desktop"),
    "wiring.vms": ("list_vms", "start_vm", "stop_vm"),
}


def __getattr__(name: str) -> Any:
    for module, names in _PUBLIC.items():
        if name in names:
            return getattr(import_module(f"omnitool.{module}"), name)
    raise AttributeError(f"module 'omnitool' has no attribute {name!r}")
