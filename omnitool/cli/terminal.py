"""The person at the terminal. A line answers the open question; otherwise it pauses the run or adds to its task."""

import asyncio
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from omnitool.actions import AskUser
from omnitool.errors import NeedsPerson, one_line
from omnitool.executor.person import Approval, Control
from omnitool.images import encode_png


def terminal_control() -> Control:
    """Call it on the event loop. A pipe is not a person: whatever writes to it could be a model."""
    control = Control()
    if sys.stdin and sys.stdin.isatty() and not _in_background():
        control.person = _Terminal(control)
    return control


def _in_background() -> bool:
    """A job started with `&` or by `timeout` would be suspended for reading its terminal."""
    if sys.platform != "win32":
        with suppress(OSError):
            return os.tcgetpgrp(0) != os.getpgrp()
    return False


class _Terminal:
    def __init__(self, control: Control) -> None:
        self._control, self._loop = control, asyncio.get_running_loop()
        self._open: asyncio.Future[str] | None = None
        threading.Thread(target=self._listen, daemon=True).start()

    async def approve(self, approval: Approval) -> bool:
        lines = [f"Approve? {one_line(approval.action)}", f"  Why: {one_line(approval.reason)}"]
        with _on_view(approval) as picture:
            reply = await self._ask("\n".join([*lines, *[f"  Screen: {picture}"] * bool(picture), "[y/N] "]))
        return reply.strip().lower() in ("y", "yes")

    async def answer(self, question: AskUser) -> str:
        choices = {str(number): choice for number, choice in enumerate(question.choices, 1)}
        lines = [f"The agent asks: {question.question}", *(f"{number}. {text}" for number, text in choices.items())]
        with _hidden(question.secret):
            reply = await self._ask("\n".join(map(one_line, lines)) + ("\n(hidden) " if question.secret else "\n> "))
        return reply if question.secret or reply in question.choices else choices.get(reply.strip(), reply)

    async def _ask(self, prompt: str) -> str:
        print(prompt, end="", file=sys.stderr, flush=True)
        self._open = self._loop.create_future()
        return await self._open

    def _listen(self) -> None:
        # Unbuffered, since a thread that holds sys.stdin's lock makes Python abort on exit.
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError), open(0, "rb", buffering=0, closefd=False) as keyboard:
                for line in keyboard:
                    text = line.decode(sys.stdin.encoding, "replace").rstrip("\r\n")
                    self._loop.call_soon_threadsafe(self._heard, text)
            self._loop.call_soon_threadsafe(self._left)

    def _heard(self, line: str) -> None:
        if self._open and not self._open.done():
            self._open.set_result(line)
        elif line.strip().lower() in ("p", "pause"):
            self._control.pause()
            print("Paused. Press Enter to go on, or type a message first.", file=sys.stderr, flush=True)
        else:
            if line.strip():
                print("The agent gets this with its next step.", file=sys.stderr, flush=True)
            self._control.tell(line)
            self._control.proceed()

    def _left(self) -> None:
        self._control.person = None
        self._control.proceed()
        if self._open and not self._open.done():
            self._open.set_exception(NeedsPerson("it needs a person, and the terminal's input has ended"))


@contextmanager
def _on_view(approval: Approval) -> Iterator[str]:
    """A link to the screen that is asked about, while the question is open. The desktop itself may be out of sight."""
    with ExitStack() as cleanup:
        link = ""
        if (approval.pixels != approval.pixels[0, 0]).any():  # a routine asks before it has a screen
            with suppress(OSError):
                path = Path(cleanup.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)), "approval.png")
                path.write_bytes(encode_png(approval.pixels))
                link = path.as_uri()
        yield link


@contextmanager
def _hidden(wanted: bool) -> Iterator[None]:
    """Turns the echo off. `getpass` cannot, since another thread is reading already."""
    if not wanted:
        yield
    elif sys.platform == "win32":
        print("\x1b[8m", end="", file=sys.stderr, flush=True)
        try:
            yield
        finally:
            print("\x1b[0m", file=sys.stderr)
    else:
        import termios

        usual = termios.tcgetattr(0)
        termios.tcsetattr(0, termios.TCSANOW, [*usual[:3], usual[3] & ~termios.ECHO, *usual[4:]])
        try:
            yield
        finally:
            termios.tcsetattr(0, termios.TCSANOW, usual)
            print(file=sys.stderr)
