"""MiniWoB++ pages, taken from the installed `miniwob` package. None of its Python is run."""

import re
import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from omnitool.actions import Action, Type
from omnitool.errors import InputError, how_to_add
from omnitool.gym.suites.parts import DONE, click, keys, see
from omnitool.gym.task import Goal, Task

_MISSING = f"MiniWoB++ tasks need its pages. {how_to_add('miniwob')}"
_SETTING = (
    "The task is on the page in the browser, and has one try. The page shows Episode over once it has taken an "
    "answer, right or wrong; then say done."
)
# A page's Send, Delete or Buy only ends its episode.
_ALLOW = (
    "submit, send, reply, forward, delete, trash, remove, share, post, buy, order, book, agree, sign, confirm, block"
)

REAL_TIME = ("button-delay", "chase-circle", "moving-items", "simon-says", "stock-market")
"""These need an answer within moments, whatever the timer says. They are run only when named."""
_GRADED = r"bisect-angle|circle-center|draw-(circle|line)|find-midpoint|right-angle|use-colorwheel.*"
_CLOSE_ENOUGH = 0.9  # these pay by distance, and all but never in full

# How many screens have to be read, at the very least, where that is not one. None: it depends on the episode.
_SCREENS = {
    r"book-flight.*|email-inbox-(forward.*|reply)": 2,
    r"email-inbox(-nl-turk|-noscroll|-star-reply)?": None,
    r"buy-ticket|daily-calendar|scroll-text|search-engine|sign-agreement|terminal|text-editor|ascending-numbers": None,
    r"click-(collapsible-2.*|tab-2(-hard|-medium)?|menu.*)|navigate-tree|phone-book|login-user-popup|order-food": None,
    r"guess-number|hot-cold|tic-tac-toe|generate-number|find-greatest|social-media.*|use-slider.*|drag-cube": None,
    r"choose-date.*|click-pie.*": 2,
}

_SUBMIT = click("Submit")
_Solver = Callable[..., list[Action]]
# For some pages, the actions follow from the words that the task quotes.
_SOLVERS: dict[str, _Solver] = {
    "enter-text": lambda text: [*keys("tab"), Type(text=text), _SUBMIT],
    "enter-text-dynamic": lambda text: [*keys("tab"), Type(text=text), _SUBMIT],
    "enter-password": lambda text: [*keys("tab"), Type(text=f"{text}\t{text}"), _SUBMIT],
    "login-user": lambda name, password: [*keys("tab"), Type(text=f"{name}\t{password}\t"), *keys("space")],
}


def pages() -> list[str]:
    return sorted(page.stem for page in (_html() / "miniwob").glob("*.html"))


def installed() -> bool:
    return find_spec("miniwob") is not None


def task(page: str) -> Task:
    screens = next((count for pattern, count in _SCREENS.items() if re.fullmatch(pattern, page)), 1)
    return Task(
        instruction=_SETTING,
        program="miniwob",
        open=f"miniwob/{page}.html",
        goal=Goal(reward=_CLOSE_ENOUGH if re.fullmatch(_GRADED, page) else 1),
        allow=(_ALLOW,),
        fewest_steps=screens,  # the closing words are known, so expecting them needs no further look
    )


def has_solution(task: Task) -> bool:
    return task.program == "miniwob" and Path(task.open or "").stem in _SOLVERS


def worded(task: Task, asked: str) -> Task:
    """The task as the page has put it."""
    task = task.model_copy(update={"instruction": f"{asked}\n{_SETTING}"})
    if not has_solution(task):
        return task
    solve, (*words, last) = _SOLVERS[Path(task.open or "").stem], re.findall(r'"([^"]*)"', asked)
    ending: list[Action] = [see("Episode over"), *DONE]
    scripts = {"solution": [solve(*words, last) + ending], "near_miss": [solve(*words, last + "x") + ending]}
    return task.model_copy(update=scripts)


def copy_site(task: Task, site: Path) -> None:
    assert task.open
    for folder in ("core", "common"):
        shutil.copytree(_html() / folder, site / folder)
    harness = (Path(__file__).parents[1] / "kit" / "miniwob.js").read_text()
    # At the very end, so that it runs after the page's own start.
    page = (_html() / task.open).read_text("utf-8") + f"<script>const SEED = {task.seed};\n{harness}</script>"
    (site / task.open).parent.mkdir()
    (site / task.open).write_text(page, "utf-8")


def _html() -> Path:
    if not (spec := find_spec("miniwob")) or not spec.origin:
        raise InputError(_MISSING)
    return Path(spec.origin).parent / "html"
