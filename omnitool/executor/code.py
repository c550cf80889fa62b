"""The code action: programs that run on the desktop's own machine."""

import platform
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from omnitool.actions import Code
from omnitool.desktop.guest import Finished
from omnitool.errors import DesktopError, Surprise, Unsure
from omnitool.executor.risk import Risk, Tier
from omnitool.executor.secrets import Secrets
from omnitool.executor.strokes import Strokes
from omnitool.executor.turn import Turn
from omnitool.runs.step import CodeRun

RunPiece = Callable[[Code], Awaitable[CodeRun]]
CodeAgent = Callable[[str, RunPiece], Awaitable[str]]
"""Does a task by running pieces, and sums up what came of it."""
_KEPT_OUTPUT = 4000


@dataclass(frozen=True)
class Coding:
    run_python: Callable[[str, float], Awaitable[Finished]]
    seconds: float
    agent: CodeAgent | None = None
    on_own_machine: bool = False
    spent: Callable[[], str] = lambda: ""
    """Which of the run's budgets is used up, if any."""


async def run_code(strokes: Strokes, turn: Turn, action: Code, coding: Coding | None, secrets: Secrets) -> None:
    if not coding:
        raise Surprise("running code is off; it needs --allow-code, and a guest helper or --desktop local")
    if not action.task:
        ran = await _run_piece(strokes, turn, action, coding, secrets)
        if ran.exit_code != 0:
            raise Surprise(str(ran))
        return turn.report(str(ran))
    if not coding.agent:
        raise Surprise('a "task" for the code agent needs a model; give "python" or "shell"')

    async def run_round(piece: Code) -> CodeRun:
        ran = await _run_piece(strokes, turn, piece, coding, secrets)
        turn.effect.result = f"pieces of code run: {len(turn.effect.code)}"
        _keep_to_budget(coding)
        return ran

    _keep_to_budget(coding)
    helper = (await strokes.permit(turn, None)).helper
    system = helper.system if helper else platform.system() * coding.on_own_machine
    turn.report(await coding.agent(action.task + f"\n\n# The system\n{system}" * bool(system), run_round))
    return None


async def _run_piece(strokes: Strokes, turn: Turn, piece: Code, coding: Coding, secrets: Secrets) -> CodeRun:
    await strokes.heed_person()
    here = Risk(Tier.CONFIRM, "the code would run on your own machine") if coding.on_own_machine else Risk()
    await strokes.permit(turn, piece, known=here)
    python, shell = secrets.scrub(piece.python), secrets.scrub(piece.shell)
    if piece is not turn.action:
        turn.record.journal({"event": "code", "index": turn.index, "python": python, "shell": shell})
    source = piece.python or f"import subprocess\nraise SystemExit(subprocess.call({piece.shell!r}, shell=True))"
    try:
        finished = await coding.run_python(source, coding.seconds)
    except DesktopError as error:
        raise Unsure(f"the code may or may not have run: {error}") from None
    output = secrets.scrub(finished.output)  # before it is cut, which could leave half a secret
    if len(output) > _KEPT_OUTPUT:
        output = f"{output[: _KEPT_OUTPUT // 2]}\n[cut]\n{output[-_KEPT_OUTPUT // 2 :]}"
    turn.effect.code.append(CodeRun(python=python, shell=shell, exit_code=finished.exit_code, output=output))
    return turn.effect.code[-1]


def _keep_to_budget(coding: Coding) -> None:
    if spent := coding.spent():
        raise Surprise(spent)
