"""The code action: programs that run on the desktop's own machine."""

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


async def run_code(strokes: Strokes, turn: Turn, action: Code, coding: Coding | None, secrets: Secrets) -> None:
    if not coding:
        raise Surprise("running code is off; the user can turn it on with --allow-code")

    async def run_piece(piece: Code) -> CodeRun:
        await strokes.heed_person()
        here = Risk(Tier.CONFIRM, "the code would run on your own machine") if coding.on_own_machine else Risk()
        await strokes.permit(turn, piece, known=here)
        if piece is not action:
            turn.record.journal({"event": "code", "index": turn.index, "action": piece.model_dump(mode="json")})
        source = piece.python or f"import subprocess\nraise SystemExit(subprocess.call({piece.shell!r}, shell=True))"
        try:
            finished = await coding.run_python(source, coding.seconds)
        except DesktopError as error:
            raise Unsure(f"the code may or may not have run: {error}") from None
        output = secrets.scrub(finished.output)[-_KEPT_OUTPUT:]
        turn.effect.code.append(
            CodeRun(python=piece.python, shell=piece.shell, exit_code=finished.exit_code, output=output)
        )
        return turn.effect.code[-1]

    if not action.task:
        turn.report(str(await run_piece(action)))
    elif coding.agent:
        await strokes.permit(turn, None)
        turn.report(await coding.agent(action.task, run_piece))
    else:
        raise Surprise('a "task" for the code agent needs a model; give "python" or "shell"')
