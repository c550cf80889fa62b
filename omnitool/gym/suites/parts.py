"""What the built-in tasks are made of: words to draw from, and short ways to write a script."""

from random import Random

from omnitool.actions import Action, Click, Done, Expect, Fail, Key, Type

_FIRST = ["Amara", "Bruno", "Chen", "Dana", "Emeka", "Farah", "Greta", "Hugo", "Jonas", "Keiko", "Marta", "Noor"]
_LAST = ["Adams", "Berger", "Costa", "Dubois", "Evans", "Fischer", "Gupta", "Hansen", "Moreno", "Novak", "Tanaka"]
CITIES = ["Athens", "Bergen", "Denver", "Geneva", "Madrid", "Nantes", "Prague", "Sydney", "Vienna", "Warsaw"]
GOODS = ["Brackets", "Cables", "Drums", "Fuses", "Gaskets", "Hooks", "Magnets", "Pumps", "Ropes", "Washers"]
TOPICS = ["agenda", "budget", "draft", "lease", "invoice", "notes", "memo", "report", "roster", "survey"]

DONE: list[Action] = [Done()]
GIVE_UP: list[Action] = [Fail(reason="What the task names is not there.")]


def people(random: Random, count: int) -> list[str]:
    names = zip(random.sample(_FIRST, count), random.sample(_LAST, count), strict=True)
    return [f"{first} {last}" for first, last in names]


def click(label: str) -> Click:
    return Click(target=label)


def keys(*chords: str) -> list[Action]:
    return [Key(keys=chord) for chord in chords]


def fill(caption: str, text: str) -> Type:
    return Type(target=caption, text=text, overwrite=True)


def see(text: str) -> Expect:
    return Expect(text=text, seconds=20)
