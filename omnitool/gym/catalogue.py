"""Which tasks there are, and choosing among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from random import Random

from omnitool.errors import InputError
from omnitool.gym.suites import browser, editor, files, miniwob, spreadsheet, worlds
from omnitool.gym.task import Task
from omnitool.gym.task_file import read_task_file

_PROGRAMS = {"editor": editor, "files": files, "spreadsheet": spreadsheet, "browser": browser}


@dataclass(frozen=True)
class Entry:
    suite: str
    name: str
    build: Callable[[Random], Task]

    def task(self, seed: int) -> Task:
        """The same for the same seed, on any machine."""
        built = self.build(Random(f"{self.name} {seed}"))
        return built.model_copy(update={"name": self.name, "suite": self.suite, "seed": seed})


def built_in() -> list[Entry]:
    return [
        Entry(suite, f"{suite}/{build.__name__.replace('_', '-')}", build)
        for suite, module in {"worlds": worlds, **_PROGRAMS}.items()
        for build in module.TASKS
    ]


def choose(names: Sequence[str] = (), draw: int | None = None, seed: int = 0) -> list[Entry]:
    """Each name is a suite, a task, a pattern or a file of tasks. `draw` takes so many of each name's, by the seed."""
    chosen: dict[str, Entry] = {}
    for name in names or [""]:
        entries = _named(name.strip())
        if draw is not None and draw < len(entries):
            entries = Random(f"{name.strip().lower()} {seed}").sample(entries, draw)
        for entry in entries:
            if chosen.setdefault(entry.name, entry).suite != entry.suite:
                raise InputError(f"Two tasks are named {entry.name}.")
    return list(chosen.values())


def is_file(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def _named(name: str) -> list[Entry]:
    if is_file(name):
        suite = Path(name).stem
        return [Entry(suite, task, build) for task, build in read_task_file(Path(name).expanduser()).items()]
    name = name.lower().rstrip("/")
    entries = built_in()
    if name.startswith("miniwob"):
        pages = [page for page in miniwob.pages() if page not in miniwob.REAL_TIME or name == f"miniwob/{page}"]
        entries = [Entry("miniwob", f"miniwob/{page}", partial(_page, page)) for page in pages]
    suites = _PROGRAMS if name == "programs" else [name]
    if found := [entry for entry in entries if entry.suite in suites or fnmatchcase(entry.name, name or "*")]:
        return found
    raise InputError(
        f"There is no task {name!r}. Name worlds, programs, {', '.join(_PROGRAMS)}, miniwob, a .yaml file, "
        "or a task from `omnitool gym --list`."
    )


def _page(page: str, _: Random) -> Task:
    return miniwob.task(page)
