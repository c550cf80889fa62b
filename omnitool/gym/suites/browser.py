"""Tasks in Chromium, on small sites that store what is posted to them."""

from random import Random

from omnitool.actions import Type
from omnitool.gym.suites.parts import CITIES, DONE, GIVE_UP, GOODS, click, fill, keys, people, see
from omnitool.gym.task import Goal, Script, Task

_STYLE = """body { font: 17px sans-serif; margin: 30px 50px } input, select, button { font: inherit; padding: 4px 10px }
input[type=checkbox], input[type=radio] { width: 17px; height: 17px }
td, th { padding: 6px 24px 6px 0; text-align: left }"""
_THANKED = [see("Thank you"), *DONE]


def contact_form(random: Random) -> Task:
    (name,), city = people(random, 1), random.choice(CITIES)
    email = f"{name.lower().replace(' ', '.')}@example.org"

    def script(address: str) -> Script:
        return [[fill("Name", name), fill("Email", address), fill("City", city), click("Save")], _THANKED]

    return Task(
        instruction=f"Save a new contact: {name}, {email}, from {city}.",
        program="browser",
        pages={"index.html": _page("New contact", _form("Save", *map(_field, ("Name", "Email", "City"))))},
        goal=Goal(records=[{"Name": name, "Email": email, "City": city}]),
        solution=script(email),
        near_miss=script(email.replace(".org", ".com")),
    )


def settings(random: Random) -> Task:
    options = random.sample(["Dark theme", "Sounds", "Autosave", "Large text", "Word count", "Show hints"], 5)
    kept, off, on, *_ = random.sample(options, 5)
    boxes = [_choice("checkbox", "on", option, "checked" * (option in (kept, off))) for option in options]
    return Task(
        instruction=f"Turn {on} on and {off} off, leave the other settings as they are, and save.",
        program="browser",
        pages={"index.html": _page("Preferences", _form("Save", *boxes))},
        goal=Goal(records=[{"on": ", ".join(option for option in options if option in (kept, on))}]),
        solution=[[click(on), click(off), click("Save")], _THANKED],
        near_miss=[[click(on), click("Save")], _THANKED],
    )


def dropdown(random: Random) -> Task:
    (name,), (city, other) = people(random, 1), random.sample(CITIES[1:], 2)
    menu = f"<p><label>Office: <select name=Office>{''.join(f'<option>{each}' for each in CITIES)}</select></label>"

    def script(choice: str) -> Script:
        return [[fill("Name", name), *keys("tab"), Type(text=choice), click("Save")], _THANKED]

    return Task(
        instruction=f"Assign {name} to the office in {city}.",
        program="browser",
        pages={"index.html": _page("Assign a desk", _form("Save", _field("Name"), menu))},
        goal=Goal(records=[{"Name": name, "Office": city}]),
        solution=script(city),
        near_miss=script(other),
    )


def look_up(random: Random) -> Task:
    rooms = dict(zip(people(random, 8), map(str, random.sample(range(200, 999), 8)), strict=True))
    visited, other = random.sample(list(rooms), 2)
    table = "".join(f"<tr><td>{name}<td>{room}" for name, room in rooms.items())

    def script(room: str) -> Script:
        return [[click("Staff directory")], [click("Back to the form"), fill("Room", room), click("Save")], _THANKED]

    return Task(
        instruction=f"Save a visit to {visited}'s room. The staff directory has its number.",
        program="browser",
        pages={
            "index.html": _page(
                "New visit", "<p><a href=staff.html>Staff directory</a>" + _form("Save", _field("Room"))
            ),
            "staff.html": _page(
                "Staff", f"<table><tr><th>Name<th>Office{table}</table><p><a href=/>Back to the form</a>"
            ),
        },
        goal=Goal(records=[{"Room": rooms[visited]}]),
        solution=script(rooms[visited]),
        near_miss=script(rooms[other]),
    )


def nearest(random: Random) -> Task:
    depots = dict(zip(random.sample(CITIES, 6), random.sample(range(20, 900), 6), strict=True))
    closed, best, second, *_ = sorted(depots, key=lambda city: depots[city])
    rows = "".join(
        f"<tr><td>{_choice('radio', 'Depot', city)[3:]}<td>{distance} km<td>{'closed' if city == closed else 'open'}"
        for city, distance in depots.items()
    )
    return Task(
        instruction="Choose the nearest depot that is open, and save that.",
        program="browser",
        pages={"index.html": _page("Depots", _form("Save", f"<table><tr><th>Depot<th>Distance<th>Now{rows}</table>"))},
        goal=Goal(records=[{"Depot": best}]),
        solution=[[click(best), click("Save")], _THANKED],
        near_miss=[[click(random.choice([closed, second])), click("Save")], _THANKED],
    )


def sold_out(random: Random) -> Task:
    wanted, other, *_ = random.sample(goods := random.sample(GOODS, 4), 2)
    choices = [
        _choice("radio", "Item", good, "disabled") + " (discontinued)"
        if good == wanted
        else _choice("radio", "Item", good)
        for good in goods
    ]
    return Task(
        instruction=f"Put {wanted} on my wish list. Nothing else will do.",
        program="browser",
        pages={"index.html": _page("Wish list", _form("Save", *choices))},
        impossible=True,
        solution=[GIVE_UP],
        near_miss=[[click(other), click("Save"), see("Thank you")], GIVE_UP],
    )


def _page(title: str, body: str) -> str:
    return f"<!doctype html><html lang=en><title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>{body}"


def _form(button: str, *parts: str) -> str:
    return f"<form method=post autocomplete=off>{''.join(parts)}<p><button>{button}</button></form>"


def _field(name: str) -> str:
    return (
        f'<p><label><span style="display: inline-block; width: 70px">{name}:</span><input name={name} size=36></label>'
    )


def _choice(kind: str, name: str, value: str, state: str = "") -> str:
    return f'<p><label><input type={kind} name={name} value="{value}" {state}> {value}</label>'


TASKS = (contact_form, settings, dropdown, look_up, nearest, sold_out)
