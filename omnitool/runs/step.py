"""What a run is made of. Prompts, the UI and the run folder all derive from Steps."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

from isal import isal_zlib
from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, TypeAdapter

from omnitool.actions import Action, Click, Done, Fail, Scroll, Type, describe
from omnitool.errors import quoted
from omnitool.models.base import Usage
from omnitool.screen import Box, Point

FORMAT_VERSION = 1
PLAY_TASK = "Play the routine "  # and its name: the task of a routine's run folder

Echo = Literal["shown", "partly", "differs", "unreadable", "unseen"]
Guarded = Literal["approved", "denied", "lapsed", "forbidden", "unattended", "repeat", "interrupted"]
Verification = Literal["verified", "judged", "claimed"]


class Outcome(StrEnum):
    DONE = "done"
    FAILED = "failed"
    STUCK = "stuck"
    OVER_BUDGET = "over_budget"
    NEEDS_USER = "needs_user"
    STOPPED = "stopped"
    ERROR = "error"

    @property
    def exit_code(self) -> int:
        return {Outcome.DONE: 0, Outcome.NEEDS_USER: 3, Outcome.ERROR: 4}.get(self, 1)


class Verdict(BaseModel):
    reason: str = ""
    answer: bool | None = None


class Instruction(BaseModel):
    reason: str = ""
    answer: str | None = None


class Ledger(BaseModel):
    is_request_satisfied: Verdict = Verdict()
    is_in_loop: Verdict = Verdict()
    is_progress_being_made: Verdict = Verdict()
    instruction_or_question: Instruction = Instruction()


class CodeRun(BaseModel):
    python: str = ""
    shell: str = ""
    exit_code: int | None = None
    """None if it was ended at its time limit."""
    output: str = ""

    def __str__(self) -> str:
        ending = "ended at its time limit" if self.exit_code is None else f"exit code {self.exit_code}"
        return f"{ending}; output: {quoted(self.output)}"


class Check(BaseModel):
    """One of the user's criteria, held against the screen."""

    criterion: str
    met: bool
    by: Literal["text", "model"] = "text"
    reason: str = ""


class Reading(BaseModel):
    value: str
    evidence: str
    """The name of its crop, in the run's folder."""


class Effect(BaseModel):
    """What came of one action."""

    action: str
    """The action in plain words, with what its target turned out to be."""
    result: str
    surprise: bool = False
    """Whether the batch stopped here."""
    unknown: bool = False
    """Whether it may or may not have arrived."""
    guard: Guarded | None = None
    point: Point | None = None
    target: dict[str, Any] | None = None
    """The element under the point, in the parser's format."""
    changed: list[Box] = []
    appeared: list[str] = []
    echo: Echo | None = None
    """Whether typed text could be read back."""
    value: str | None = None
    """What `read` found."""
    evidence: str = ""
    before: str = ""
    after: str = ""
    """Pictures in the run's folder, by name."""
    wording: str = ""
    """A hash of the screen's text before it."""
    code: list[CodeRun] = []
    seconds: float = 0

    def __str__(self) -> str:
        return f"{self.action}: {self.result}"


_ELEMENTS = TypeAdapter(list[dict[str, Any]])


def _pack(elements: Any) -> bytes:
    return isal_zlib.compress(_ELEMENTS.dump_json(_ELEMENTS.validate_python(elements)))


def _unpack(packed: bytes) -> list[dict[str, Any]]:
    return _ELEMENTS.validate_json(isal_zlib.decompress(packed))


class Step(BaseModel, serialize_by_alias=True):
    """One look at the screen, one reply and its actions: a line of trajectory.json."""

    number: int
    screenshot_path: str = ""
    som_screenshot_path: str = ""
    screen_info: str = ""
    latency_omniparser: float = 0
    latency_vlm: float = 0
    vlm_response_json: dict[str, Any] = {}
    ledger: Ledger | None = None
    plan: list[str] | None = None
    """Set when this step made or revised the plan."""
    actions: list[Action] = []
    effects: list[Effect] = []
    """One for each action that was tried."""
    by: Literal["agent", "person"] = "agent"
    messages: list[str] = []
    """What the user added before this step."""
    cautions: list[str] = []
    """A provider's own safety checks, which a person has to approve."""
    reflection: str = ""
    checks: list[Check] = []
    """Made when the step claimed that the task is done."""
    fingerprint: str = ""
    """The same for steps that saw the same screen."""
    rejected_replies: list[str] = []
    """Why earlier replies in this step could not be used."""
    usage: Usage = Usage()
    timings: dict[str, float] = {}
    packed_elements: Annotated[bytes, PlainValidator(_pack), PlainSerializer(_unpack)] = Field(
        default_factory=lambda: _pack([]), alias="elements", repr=False
    )
    """As dictionaries they take fifty times the memory, which a long run would pile up."""

    @property
    def elements(self) -> list[dict[str, Any]]:
        """The parser's list."""
        return _unpack(self.packed_elements)

    @elements.setter
    def elements(self, elements: list[dict[str, Any]]) -> None:
        self.packed_elements = _pack(elements)

    @property
    def reasoning(self) -> str:
        return str(self.vlm_response_json.get("Reasoning", ""))

    @property
    def completed(self) -> bool:
        return len(self.effects) == len(self.actions) and not any(effect.surprise for effect in self.effects)

    @property
    def tried(self) -> list[tuple[Action, Effect]]:
        """The actions that the batch came to, each with its effect."""
        return list(zip(self.actions, self.effects, strict=False))

    @property
    def last_action(self) -> Action | None:
        """The one that the batch ended with, unless it ended with a surprise."""
        return self.actions[len(self.effects) - 1] if self.effects and not self.effects[-1].surprise else None

    def recount(self) -> str:
        """The step in a few lines, for a model."""
        heading = "the user took over" if self.by == "person" else self.reasoning[:1000]
        lines = [f"Step {self.number}: {heading}", *(f"  - {effect}" for effect in self.effects)]
        if skipped := self.actions[len(self.effects) :]:
            lines.append(f"  - not run: {'; '.join(map(describe, skipped))}")
        return "\n".join(lines + [f"  - check failed: {check.reason}" for check in self.checks if not check.met])


class Totals(Usage, frozen=True):
    steps: int = 0
    seconds: float = 0


class Run(BaseModel):
    """run.json, and the rest of the folder that it lies in."""

    format_version: int = FORMAT_VERSION
    task: str = ""
    started: str = ""
    settings: dict[str, Any] = {}
    outcome: Outcome | None = None
    """None while the run goes on, and after it was killed."""
    answer: str = ""
    """The model's answer, or why the run ended without one."""
    verification: Verification | None = None
    """Of a run that is done: by the screen's text, with a model's judgement, or on the agent's word alone."""
    values: dict[str, Reading] = {}
    desktop_boot: str = ""
    notices: list[str] = []
    """For the user and the model, such as that the desktop has restarted."""
    messages: list[str] = []
    """What the user has added and no step has taken up yet."""
    context: dict[str, str] = {}
    """Titled texts that the model is given beside the task."""
    totals: Totals = Totals()
    folder: Path = Field(exclude=True)
    plan: list[str] = Field(default=[], exclude=True)
    steps: list[Step] = Field(default=[], exclude=True)

    @property
    def finished(self) -> bool:
        return self.outcome in (Outcome.DONE, Outcome.FAILED)

    def screenshot(self, step: Step, marked: bool = False) -> Path:
        """Found by file name, so that a folder can be moved."""
        recorded = step.som_screenshot_path if marked else step.screenshot_path
        return self.folder / recorded.replace("\\", "/").rpartition("/")[2]


def omnitool_response(reasoning: str, actions: list[Action]) -> dict[str, Any]:
    """A reply in OmniTool's terms, which have room for the first action only."""
    first = actions[0]
    match first:
        case Click(count=2, button="left"):
            name = "double_click"
        case Click():
            name = f"{first.button}_click"
        case Scroll():
            name = f"scroll_{first.direction}"
        case _:
            name = "None" if isinstance(first, Done | Fail) else first.action
    response: dict[str, Any] = {"Reasoning": reasoning, "Next Action": name}
    if isinstance(target := getattr(first, "target", None), int):
        response["Box ID"] = target
    if isinstance(first, Type):
        response["value"] = first.text
    return response
