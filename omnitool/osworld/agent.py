"""The blocking classes."""

import io
import weakref
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal
from PIL import Image

from omnitool.actions import AskUser
from omnitool.errors import InputError
from omnitool.executor.person import Approval
from omnitool.images import decode_image
from omnitool.models.connect import choose_model
from omnitool.osworld.episode import Episode, Prediction
from omnitool.screen import Pixels
from omnitool.settings import Settings

_RUNNERS_OWN = {"max_steps": 10_000, "max_seconds": 10**7}
_UNUSABLE = {
    "secret": "runners log the source, which would hold it",
    "dry_run": "the runner sends the input",
    "allow_code": "the agent is given only the screen",
    **dict.fromkeys(("expect", "expect_not", "check"), "the benchmark does the judging"),
}


@dataclass(frozen=True)
class _Researcher:
    decide: Callable[[Approval], bool]

    async def approve(self, approval: Approval) -> bool:
        return bool(self.decide(approval))

    async def answer(self, question: AskUser) -> str:
        return ""


class _Agent:
    action_space = "pyautogui"
    observation_type = "screenshot"

    def __init__(
        self,
        approve: Callable[[Approval], bool] | None = None,
        context: Mapping[str, str] | None = None,
        **settings: Any,
    ) -> None:
        """`approve` decides on risky actions, which otherwise end the task. `context` is titled texts for the model."""
        loaded = Settings.load(**_RUNNERS_OWN | settings)
        for name, why in _UNUSABLE.items():
            if getattr(loaded, name):
                raise InputError(f"The setting {name} cannot be used in a benchmark: {why}.")
        self.settings = choose_model(loaded)
        self._person, self._context = _Researcher(approve) if approve else None, dict(context or {})
        self._stack = ExitStack()
        weakref.finalize(self, self._stack.close)  # runners do not reset after their last task
        self._current: tuple[str, Episode, BlockingPortal] | None = None

    def reset(self, *_: Any, **__: Any) -> None:
        """End the task in hand. Some runners pass a logger and an address, which are not needed."""
        self._current = None
        self._stack.close()

    def _predict(self, instruction: str, observation: Mapping[str, Any]) -> Prediction:
        pixels = _screenshot(observation)
        if not instruction.strip():
            raise InputError("The task is empty. Say what should be done.")
        if not self._current or self._current[0] != instruction:
            self.reset()
            # An event loop on a thread of its own, so that the caller may have one too.
            portal = self._stack.enter_context(start_blocking_portal())
            episode = Episode(instruction, self.settings, self._person, self._context)
            self._stack.callback(portal.call, episode.close)
            self._current = instruction, episode, portal
        _, episode, portal = self._current
        return portal.call(episode.predict, pixels)


class OSWorldAgent(_Agent):
    def predict(self, instruction: str, observation: Mapping[str, Any]) -> Prediction:
        """Details of the step, and pyautogui source to run in order, or WAIT, DONE or FAIL."""
        return self._predict(instruction, observation)


class WindowsAgentArenaAgent(_Agent):
    def predict(self, instruction: str, observation: Mapping[str, Any]) -> tuple[str, list[str], dict[str, Any], None]:
        """Its runner takes a response, the source, logs, and arguments for an action space that is not used here."""
        info, sources = self._predict(instruction, observation)
        return info.get("reasoning", ""), sources, info, None


def _screenshot(observation: Mapping[str, Any]) -> Pixels:
    match data := observation.get("screenshot"):
        case bytes() | bytearray():
            return decode_image(bytes(data))
        case Image.Image():
            data.save(file := io.BytesIO(), "BMP")
            return decode_image(file.getvalue())
    raise InputError('observation["screenshot"] must hold the bytes of a PNG file. Run with screenshot observations.')
