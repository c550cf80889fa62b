"""Settings in, an executor out, with its guards."""

import asyncio
import os
import threading
from functools import partial
from pathlib import Path

from omnitool.agent.progress import out_of_budget
from omnitool.desktop.base import Desktop
from omnitool.desktop.guest import Finished
from omnitool.errors import Surprise
from omnitool.executor.code import CodeAgent, Coding
from omnitool.executor.executor import Executor
from omnitool.executor.guard import Oversight
from omnitool.executor.person import Control
from omnitool.executor.risk import Rules
from omnitool.executor.secrets import Secrets
from omnitool.executor.turn import Record
from omnitool.runs.writer import RunWriter
from omnitool.settings import Settings
from omnitool.wiring.parsers import make_parser

_PRIVATE = ("OMNITOOL_", "KEY", "TOKEN", "SECRET", "PASSW", "CREDENTIAL")


def make_oversight(settings: Settings, control: Control | None = None) -> Oversight:
    rules, secrets = Rules(settings.allow, settings.confirm, settings.forbid), Secrets.from_environment(settings.secret)
    criteria = [*settings.expect, *settings.expect_not, *settings.check]
    secrets.refuse_in([*criteria, *settings.allow, *settings.confirm, *settings.forbid])
    return Oversight(rules, secrets, control or Control(), settings.dry_run, settings.desktop.startswith("local"))


def make_executor(
    settings: Settings,
    desktop: Desktop,
    record: Record | None = None,
    oversight: Oversight | None = None,
    coder: CodeAgent | None = None,
) -> Executor:
    def spent() -> str:
        ending = out_of_budget(record.run, settings) if isinstance(record, RunWriter) else None
        return ending.answer if ending else ""

    coding = None
    if settings.allow_code and settings.desktop.startswith("local"):
        coding = Coding(partial(_run_here, settings), settings.code_seconds, coder, on_own_machine=True, spent=spent)
    elif settings.allow_code and desktop.guest:
        coding = Coding(desktop.guest.run_code, settings.code_seconds, coder, spent=spent)
    return Executor(desktop, make_parser(settings), record, oversight or make_oversight(settings), coding)


async def _run_here(settings: Settings, source: str, seconds: float) -> Finished:
    from omnibox.guest import execution
    from omnitool.desktop.local import x_variable

    secrets = {option.partition("=")[0].strip() for option in settings.secret}
    environment = {
        k: v for k, v in os.environ.items() if k not in secrets and not any(w in k.upper() for w in _PRIVATE)
    }
    environment |= x_variable(settings.desktop.partition(":")[2])
    abandoned = threading.Event()
    try:
        ran = await asyncio.to_thread(execution.run, source, seconds, Path.home(), environment, abandoned.is_set)
    except OSError as error:
        raise Surprise(f"the code could not be started: {error.strerror}") from None
    finally:
        abandoned.set()
    return Finished(**ran)
