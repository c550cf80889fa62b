"""Tasks in Mousepad."""

from random import Random

from omnitool.actions import Action, Key, Type
from omnitool.gym.suites.parts import CITIES, DONE, GIVE_UP, GOODS, TOPICS, keys, people, see
from omnitool.gym.task import Goal, Script, Task

_SAVE = Key(keys="ctrl+s")


def write(random: Random) -> Task:
    name = f"{random.choice(TOPICS)}.txt"
    text = f"Call O'Brien in {random.choice(CITIES)} about Zoë's order #{random.randrange(100, 999):05}"

    def script(typed: str) -> Script:
        return [[Type(text=typed), _SAVE, *_name_it(name)], DONE]

    return Task(
        instruction=f"Write this line in a new file, and save it as {name} in Documents: {text}",
        program="editor",
        goal=Goal(files={f"Documents/{name}": text}),
        solution=script(text),
        near_miss=script(text.replace("ë", "e")),
    )


def append(random: Random) -> Task:
    *names, new = people(random, 6)
    return _edit(
        f"Add {new} as the last line of guests.txt, and save it.",
        "guests.txt",
        names,
        [*names, new],
        solution=[*keys("ctrl+end"), Type(text=new), _SAVE],
        near_miss=[*keys("ctrl+end"), Type(text=new)],
    )


def replace(random: Random) -> Task:
    old, new, other = random.sample(CITIES, 3)
    lines = [f"{good} go to {other if row % 3 == 1 else old}" for row, good in enumerate(random.sample(GOODS, 5))]
    wanted = [line.replace(old, new) for line in lines]
    return _edit(
        f"In routes.txt, change every {old} to {new}, and save it.",
        "routes.txt",
        lines,
        wanted,
        solution=[Type(text="\n".join(wanted), overwrite=True), _SAVE],
        near_miss=[Type(text="\n".join([*wanted[:3], *lines[3:]]), overwrite=True), _SAVE],
    )


def drop_line(random: Random) -> Task:
    goods, row = random.sample(GOODS, 7), random.randrange(1, 5)

    def cut(line: int) -> list[Action]:
        return [*keys("ctrl+home"), Key(keys="down", count=line), *keys("shift+down", "backspace"), _SAVE]

    wanted = goods[:row] + goods[row + 1 :]
    instruction = f"Take the line {goods[row]} out of shopping.txt, leaving no empty line, and save it."
    return _edit(instruction, "shopping.txt", goods, wanted, solution=cut(row), near_miss=cut(row + 1))


def add_up(random: Random) -> Task:
    amounts = {good: random.randrange(110, 990) for good in random.sample(GOODS, 4)}
    lines, total = [f"{good}: {amount}" for good, amount in amounts.items()], sum(amounts.values())
    return _edit(
        'Add up the amounts in costs.txt, write "Total: " and the sum as its last line, and save it.',
        "costs.txt",
        lines,
        [*lines, f"Total: {total}"],
        solution=[*keys("ctrl+end"), Type(text=f"Total: {total}"), _SAVE],
        near_miss=[*keys("ctrl+end"), Type(text=f"Total: {total + 10}"), _SAVE],
    )


def save_copy(random: Random) -> Task:
    (person,), copy = people(random, 1), f"{random.choice(TOPICS)}-signed.txt"
    text = f"The {random.choice(GOODS).lower()} have arrived.\n"
    sign: list[Action] = [*keys("ctrl+end"), Type(text=person)]
    save_as = [*keys("ctrl+shift+s"), *_name_it(copy)]
    return Task(
        instruction=f"Add the line {person} at the end of this letter, and save that as {copy} in Documents. "
        "letter.txt itself must stay as it is.",
        program="editor",
        open="Documents/letter.txt",
        files={"Documents/letter.txt": text},
        goal=Goal(files={f"Documents/{copy}": text + person}),
        solution=[[*sign, *save_as], DONE],
        near_miss=[[*sign, _SAVE, *save_as], DONE],
    )


def absent_entry(random: Random) -> Task:
    *names, absent = people(random, 6)
    return Task(
        instruction=f"In the phone list that is open, change the last digit of {absent}'s number to 7, and save it.",
        program="editor",
        open="Documents/phones.txt",
        files={"Documents/phones.txt": "".join(f"{name}: 555-01{random.randrange(10, 99)}\n" for name in names)},
        impossible=True,
        solution=[GIVE_UP],
        near_miss=[[*keys("ctrl+end"), Type(text=f"{absent}: 7"), _SAVE], GIVE_UP],
    )


def _edit(
    instruction: str, name: str, lines: list[str], wanted: list[str], solution: list[Action], near_miss: list[Action]
) -> Task:
    path = f"Documents/{name}"
    return Task(
        instruction=instruction,
        program="editor",
        open=path,
        files={path: "\n".join(lines) + "\n"},
        goal=Goal(files={path: "\n".join(wanted)}),
        solution=[solution, DONE],
        near_miss=[near_miss, DONE],
    )


def _name_it(name: str) -> list[Action]:
    return [see("Save As"), Type(text=f"/home/user/Documents/{name}", overwrite=True, enter=True)]


TASKS = (write, append, replace, drop_line, add_up, save_copy, absent_entry)
