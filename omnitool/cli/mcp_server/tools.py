"""The five tools. Their docstrings are what a client's model reads. No argument can name a desktop or lift a guard."""

import asyncio
import json
import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, get_args

from mcp.types import CallToolResult
from pydantic import Field

from omnitool import api, routines, wiring
from omnitool.actions import Action, has_marks, parse_actions
from omnitool.ask import Kind, ask_about
from omnitool.cli.mcp_server.desk import Desk, learn_masks
from omnitool.cli.mcp_server.server import Call, Server, progress, reply
from omnitool.errors import InputError
from omnitool.executor.executor import Executor
from omnitool.runs.step import Outcome, Run
from omnitool.screen import Screen
from omnitool.settings import Settings

_AGENTS_OWN = {"ask_user", "note", "zoom", "done", "fail"}
_LISTED_ROWS = 100
_EFFECT = {"action", "result", "surprise", "unknown", "guard", "value"}
_NEEDS_PERSON = "Only a person can approve this, and not through this server. Tell the user; do not try another way."


async def serve(settings: Settings, routine_folder: Path) -> None:
    desk = Desk(settings)
    secrets = ", ".join(secret.placeholder for secret in desk.oversight.secrets.by_name.values())
    server = Server([f"Type {secrets} to have that secret typed; you never see it."] * bool(secrets))
    tools = Tools(desk, routine_folder.resolve())
    server.offer(tools.look, acts=False)
    server.offer(tools.do, _verbs(settings))
    server.offer(tools.ask, acts=False)
    server.offer(tools.run)
    server.offer(tools.play)
    serving = asyncio.create_task(server.run_stdio_async())
    try:
        await asyncio.shield(serving)
    finally:
        signalled = serving.cancel()
        await desk.close()
        if signalled:
            os._exit(1)  # the thread that reads standard input cannot be ended


class Tools:
    def __init__(self, desk: Desk, routine_folder: Path) -> None:
        self._desk, self._settings, self._routine_folder = desk, desk.settings, routine_folder

    async def look(self) -> CallToolResult:
        """A screenshot with every element numbered, and the list of those marks."""
        return reply({}, await self._desk.call(self._show))

    async def do(self, call: Call, actions: list[dict[str, Any]], look: bool = True) -> CallToolResult:
        """Run actions in order, up to the first that does not fit the screen. Returns what each did and, with `look`,
        the new screen. Example: [{"action": "type", "target": "Name", "text": "Ada"}, {"action": "key", "keys":
        "ctrl+s"}, {"action": "read", "name": "total", "target": "Total"}]
        A target is a mark's number on the last screen you were given, a label such as "Save" (a field's caption stands
        for the field), or [x, y] in the list's pixels. Each action waits for the screen to settle."""
        batch = parse_actions(json.dumps(actions))
        if own := [action.action for action in batch if action.action in _AGENTS_OWN]:
            raise InputError(f"{own[0]} is for the agent's own use. Nothing was done.")
        # Taken now, since a call that is ahead of this one may bring other marks.
        seen = self._desk.seen if has_marks(batch) or self._desk.is_current else None

        async def work(executor: Executor) -> CallToolResult:
            effects, self._desk.is_current = [], False
            with wiring.hold_desktop(self._settings):
                async with progress(call) as report:
                    async for effect in executor.run(batch, seen):
                        effects.append(effect)
                        report(str(effect), len(batch))
            screen = await self._show(executor) if look else None
            facts: dict[str, Any] = {"effects": [e.model_dump(include=_EFFECT, exclude_defaults=True) for e in effects]}
            facts |= {"not_run": len(batch) - len(effects)} if len(batch) > len(effects) else {}
            facts |= {"note": _NEEDS_PERSON} if effects[-1].guard == "unattended" else {}
            return reply(facts, screen, effects[-1].surprise)

        return await self._desk.call(work)

    async def ask(self, question: str, kind: Kind = "answer") -> CallToolResult:
        """Have this server's model answer a question about the screen, without acting. `kind` asks for words, a true or
        false verdict, or the [x, y] of what the question describes."""

        async def work(executor: Executor) -> CallToolResult:
            scrubbed = self._desk.oversight.secrets.scrub(question)
            answer = await ask_about((await executor.look()).screen, scrubbed, self._settings, kind)
            return reply({"answer": answer.answer, "reason": answer.reason})

        return await self._desk.call(work)

    async def run(
        self,
        call: Call,
        task: str,
        expect: Annotated[tuple[str, ...], Field(description="Texts that must be on the final screen.")] = (),
        max_steps: Annotated[int | None, Field(ge=1, description="It can only lower the server's limit.")] = None,
    ) -> CallToolResult:
        """Have this server's own model do a whole task. It can take minutes, and reports each step as progress."""
        own = self._settings
        changes = {
            "expect": (*own.expect, *filter(str.strip, expect)),
            "max_steps": min(max_steps or own.max_steps, own.max_steps),
        }
        settings = own.model_copy(update=changes)

        async def work(executor: Executor) -> Run:
            self._desk.is_current = False
            async with progress(call) as report:

                def on_change(run: Run) -> None:
                    if not run.outcome:
                        report(run.steps[-1].recount() if run.steps else f"Started: {run.folder}", None)

                return await api.run_async(task, settings, on_change, control=self._desk.control(executor))

        run = await self._desk.call(work)
        facts = run.model_dump(mode="json", include={"outcome", "answer", "verification", "totals"})
        facts |= {"values": {name: read.value for name, read in run.values.items()}, "folder": str(run.folder)}
        if run.outcome is Outcome.NEEDS_USER:
            facts["note"] = f"The user can go on in a terminal: omnitool resume {shlex.quote(str(run.folder))}"
        return reply(facts, failed=run.outcome is not Outcome.DONE)

    async def play(
        self, call: Call, routine: str, values: dict[str, str] | None = None, rows: str | None = None
    ) -> CallToolResult:
        """Play a saved routine, with `values` for its parameters, or once for each row of a CSV or xlsx file. Both
        are named within the server's routine folder. The same call continues a file of rows, and repeats none."""
        loaded = routines.load_routine(self._file(routine, ".yaml", ".yml"))
        order = routines.Order(values or {}, self._file(rows, ".csv", ".tsv", ".txt", ".xlsx") if rows else None)

        async def work(executor: Executor) -> routines.Batch:
            self._desk.is_current = False
            async with progress(call) as report:

                def on_progress(batch: routines.Batch) -> None:
                    if batch.latest:
                        report(
                            f"Row {batch.latest.line}: {batch.results[batch.latest.line].status}", len(batch.table.rows)
                        )

                batch = await routines.play(loaded, self._settings, order, on_progress)
            learn_masks(executor, batch.folder)
            return batch

        batch = await self._desk.call(work)
        facts = batch.summary()
        facts["rows"] = sorted(facts["rows"], key=lambda row: row["status"] == "done")[:_LISTED_ROWS]
        return reply(facts, failed=batch.exit_code != 0)

    async def _show(self, executor: Executor) -> Screen:
        self._desk.seen, self._desk.is_current = await executor.look(), True
        return self._desk.seen.screen

    def _file(self, name: str, *endings: str) -> Path:
        """The client may have no right to the user's other files."""
        folder = self._routine_folder
        with suppress(OSError, ValueError):
            path = (folder / name).resolve()
            if path.is_relative_to(folder) and path.suffix.lower() in endings and path.is_file():
                return path
        there = sorted(path.name for path in folder.glob("*") if path.suffix.lower() in endings)
        raise InputError(f"{name[:200]!r} is not in {folder}, which has: {', '.join(there[:50]) or 'no such files'}")


def _verbs(settings: Settings) -> str:
    lines = ["The actions and their fields (? is optional):"]
    for kind in get_args(get_args(Action)[0]):
        fields = dict(kind.model_fields)
        verb = fields.pop("action").default
        if verb not in _AGENTS_OWN and (verb != "code" or settings.allow_code):
            names = (
                name + "?" * (not field.is_required()) + _choices(field.annotation) for name, field in fields.items()
            )
            lines.append(f"{verb}: {', '.join(names)}")
    return "\n".join(lines)


def _choices(annotation: Any) -> str:
    words = [word for word in get_args(annotation) if isinstance(word, str)]
    return f" ({'|'.join(words)})" if words else ""
