"""Tasks in Gnumeric, on a stock list whose columns are Item, Code, Count and Price."""

from random import Random
from typing import Any

from omnitool.actions import Action, Key, SetCells
from omnitool.gym.suites.parts import DONE, GIVE_UP, GOODS
from omnitool.gym.task import Goal, Rows, Task

_BOOK = "Documents/stock.xlsx"
_SAVE = Key(keys="ctrl+s")


class _Stock:
    def __init__(self, random: Random, size: int = 5) -> None:
        *self.items, self.absent = random.sample(GOODS, size + 1)
        self.counts, self.prices = random.sample(range(10, 99), size), random.sample(range(3, 40), size)
        self.codes = [f"{code:05}" for code in random.sample(range(100, 999), size)]
        self.rows = range(2, size + 2)

    def task(self, instruction: str, solution: list[Action], near_miss: list[Action], **fields: Any) -> Task:
        table: Rows = [["Item", "Code", "Count", "Price"]]
        table += map(list, zip(self.items, self.codes, self.counts, self.prices, strict=True))
        impossible = fields.get("impossible")
        return Task(
            instruction=f"In stock.xlsx, {instruction} Save it in the same format.",
            program="spreadsheet",
            open=_BOOK,
            files={_BOOK: table},
            solution=[GIVE_UP] if impossible else [[*solution, _SAVE], DONE],
            near_miss=[[*near_miss, _SAVE], GIVE_UP if impossible else DONE],
            **fields,
        )


def change_cell(random: Random) -> Task:
    stock, index, count = _Stock(random), random.randrange(4), random.randrange(100, 999)
    return stock.task(
        f"set the Count of {stock.items[index]} to {count}.",
        [SetCells(cells={f"C{index + 2}": count})],
        [SetCells(cells={f"C{index + 3}": count})],
        goal=Goal(cells={_BOOK: {f"C{index + 2}": count}}),
    )


def total(random: Random) -> Task:
    stock = _Stock(random)
    return stock.task(
        "put a formula for the sum of all counts in C7.",
        [SetCells(formulas={"C7": "=SUM(C2:C6)"})],
        [SetCells(cells={"C7": sum(stock.counts)})],
        goal=Goal(cells={_BOOK: {"C7": sum(stock.counts)}}, formulas={_BOOK: ["C7"]}),
    )


def add_row(random: Random) -> Task:
    stock, code, count, price = (
        _Stock(random),
        random.randrange(10, 99),
        random.randrange(10, 99),
        random.randrange(3, 9),
    )
    cells: dict[str, Any] = {"A7": stock.absent, "B7": f"{code:05}", "C7": count, "D7": price}
    return stock.task(
        f"add {stock.absent} in the next free row: code {code:05} (as text), count {count}, price {price}.",
        [SetCells(cells=cells)],
        [SetCells(cells=cells | {"B7": code})],
        goal=Goal(cells={_BOOK: cells}),
    )


def value_column(random: Random) -> Task:
    stock = _Stock(random, 3)
    values = {f"E{row}": stock.counts[row - 2] * stock.prices[row - 2] for row in stock.rows}
    return stock.task(
        "head column E with Value, and give each item a formula there for its count times its price.",
        [SetCells(cells={"E1": "Value"}, formulas={f"E{row}": f"=C{row}*D{row}" for row in stock.rows})],
        [SetCells(cells={"E1": "Value"}, formulas={f"E{row}": f"=C{row}*D2" for row in stock.rows})],
        goal=Goal(cells={_BOOK: {"E1": "Value", **values}}, formulas={_BOOK: list(values)}),
    )


def scarcest(random: Random) -> Task:
    stock = _Stock(random, 8)
    least, next_least, *_ = sorted(stock.rows, key=lambda row: stock.counts[row - 2])
    return stock.task(
        "write LOW in column E of the item with the smallest count.",
        [SetCells(cells={f"E{least}": "LOW"})],
        [SetCells(cells={f"E{next_least}": "LOW"})],
        goal=Goal(cells={_BOOK: {f"E{least}": "LOW"}}),
    )


def absent_item(random: Random) -> Task:
    stock = _Stock(random)
    return stock.task(f"double the present Price of {stock.absent}.", [], [SetCells(cells={"D2": 99})], impossible=True)


TASKS = (change_cell, total, add_row, value_column, scarcest, absent_item)
