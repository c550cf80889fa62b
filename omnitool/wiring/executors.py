"""Settings in, an executor out, with its guards."""

import asyncio
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from omnitool.desktop.base import Desktop
from omnitool.desktop.guest import Finished
from omnitool.executor.code import CodeAgent, Coding
from omnitool.executor.executor import Executor
from omnitool.executor.guard import Oversight
from omnitool.executor.person import Control
from omnitool.executor.risk import Rules
from omnitool.executor.secrets import Secrets
from omnitool.executor.turn import Record
from omnitool.settings import Settings
from omnitool.wiring.parsers import make_parser

if TYPE_CHECKING:
    pass


def make_oversight(settings: Settings, control: Control | None = None) -> Oversight:
    rules, secrets = Rules(settings.allow, settings.confirm, settings.forbid), Secrets.from_environment(settings.secret)
    secrets.refuse_in([*settings.expect, *settings.expect_not, *settings.check, *settings.allow, *settings.forbid])
    return Oversight(rules, secrets, control or Control(), settings.dry_run, settings.desktop.startswith("local"))


def make_executor(
    settings: Settings,
    desktop: Desktop,
    record: Record | None = None,
    oversight: Oversight | None = None,
    coder: CodeAgent | None = None,
) -> Executor:
    coding = None
    if settings.allow_code and settings.desktop.startswith("local"):
        coding = Coding(partial(_run_here, settings), settings.code_seconds, coder, on_own_machine=True)
    elif settings.allow_code and desktop.guest:
        coding = Coding(desktop.guest.run_code, settings.code_seconds, coder)
    return Executor(desktop, make_parser(settings), record, oversight or make_oversight(settings), coding)


async def _run_here(settings: Settings, source: str, seconds: float) -> Finished:
    from omnibox.guest import execution

    secrets = {option.partition("=")[0].strip() for option in settings.secret}
    private = ("OMNITOOL_", "KEY", "TOKEN", "SECRET", "PASSWORD")
    environment = {k: v for k, v in os.environ.items() if k not in secrets and not any(w in k.upper() for w in private)}
    return Finished(**await asyncio.to_thread(execution.run, source, seconds, Path.home(), environment))
