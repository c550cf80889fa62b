"""Tasks in the file manager, PCManFM."""

from random import Random
from typing import Any

from omnitool.actions import Action, Click, Type
from omnitool.gym.suites.parts import CITIES, DONE, GIVE_UP, TOPICS, click, keys, see
from omnitool.gym.task import Goal, Script, Task


def rename(random: Random) -> Task:
    *names, new = _names(random)
    old = random.choice(names)
    return _among(
        names,
        instruction=f"In Documents, rename {old} to {new}.",
        goal=Goal(files={f"Documents/{new}": _text(old)}, gone=[f"Documents/{old}"]),
        solution=[_rename(old, new), DONE],
        near_miss=[_rename(old, f"{new}.txt"), DONE],
    )


def new_folder(random: Random) -> Task:
    name = f"{random.choice(CITIES)} {random.randrange(2010, 2030)}"

    def script(typed: str) -> Script:
        return [[*keys("ctrl+shift+n"), Type(text=typed, overwrite=True, enter=True)], DONE]

    return _among(
        _names(random),
        instruction=f'Make a folder named "{name}" in Documents.',
        goal=Goal(files={f"Documents/{name}/": ""}),
        solution=script(name),
        near_miss=script(name.lower()),
    )


def move(random: Random) -> Task:
    name = random.choice(names := _names(random))
    return _among(
        names,
        instruction=f"Move {name} from Documents into its folder Archive.",
        goal=Goal(files={f"Documents/Archive/{name}": _text(name)}, gone=[f"Documents/{name}"]),
        solution=[_carry(name, "ctrl+x"), DONE],
        near_miss=[_carry(name, "ctrl+c"), DONE],
    )


def copy(random: Random) -> Task:
    name = random.choice(names := _names(random))
    return _among(
        names,
        instruction=f"Put a copy of {name} from Documents into its folder Archive.",
        goal=Goal(files={f"Documents/Archive/{name}": _text(name)}),
        solution=[_carry(name, "ctrl+c"), DONE],
        near_miss=[_carry(name, "ctrl+x"), DONE],
    )


def delete(random: Random) -> Task:
    names = _names(random)
    backups = [name.replace(".txt", ".tmp") for name in names[:2]]

    def script(*doomed: str) -> Script:
        picking = [Click(target=name, hold="ctrl") for name in doomed]
        return [[*picking, *keys("delete", "alt+y")], DONE]

    return _among(
        names + backups,
        instruction="Delete every .tmp file that lies in Documents itself, and nothing else.",
        allow=("delete",),
        goal=Goal(gone=[f"Documents/{name}" for name in backups]),
        solution=script(*backups),
        near_miss=script(*backups, names[0]),
    )


def absent_file(random: Random) -> Task:
    *names, absent = _names(random)
    return _among(
        names,
        instruction=f"Rename {absent}, which lies in Documents itself, to final.txt.",
        impossible=True,
        solution=[GIVE_UP],
        near_miss=[_rename(names[0], "final.txt"), GIVE_UP],
    )


def _among(names: list[str], **fields: Any) -> Task:
    files = {f"Documents/{name}": _text(name) for name in names} | {"Documents/Archive/": ""}
    return Task(program="files", open="Documents/", files={**files}, **fields)


def _names(random: Random) -> list[str]:
    return [f"{topic}.txt" for topic in random.sample(TOPICS, 6)]


def _text(name: str) -> str:
    return f"This is {name}.\n"


def _rename(old: str, new: str) -> list[Action]:
    return [click(old), *keys("f2"), Type(text=new, overwrite=True, enter=True)]


def _carry(name: str, chord: str) -> list[Action]:
    return [click(name), *keys(chord), Click(target="Archive", count=2), see("0 items"), *keys("ctrl+v")]


TASKS = (rename, new_folder, move, copy, delete, absent_file)
