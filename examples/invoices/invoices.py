#!/usr/bin/python3
"""A small invoice program with its own SQLite database, to try routines on. It needs only Python with Tk.

Like many old programs it takes the same invoice twice without a word, so its database shows any repeat.
"""

import argparse
import random
import re
import sqlite3
import tkinter as tk
from pathlib import Path

FIELDS = {"number": "Invoice number", "customer": "Customer", "city": "City", "amount": "Amount"}
THEMES = {
    "light": {"background": "#ececec", "foreground": "#111111", "field": "#ffffff", "button": "#dcdcdc"},
    "dark": {"background": "#2b2b2b", "foreground": "#eeeeee", "field": "#161616", "button": "#474747"},
}


class Invoices(tk.Tk):
    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__(className="Invoices")
        self.database = sqlite3.connect(options.database)
        self.database.execute("create table if not exists invoices (number, customer, city, amount, paid)")
        self.title("Invoices")
        self.geometry(options.geometry)
        self._dress(THEMES[options.theme], options.scale)
        gap = round(8 * options.scale)
        fields, buttons = list(FIELDS), [("Save", self.save), ("Clear", self.clear), ("Delete last", self.delete_last)]
        if options.shuffle:
            for items in (fields, buttons):
                random.Random(options.shuffle).shuffle(items)

        self.entries = {}
        for row, name in enumerate(fields):
            tk.Label(self, text=f"{FIELDS[name]}:").grid(row=row, column=0, sticky="w", padx=gap, pady=gap)
            self.entries[name] = entry = tk.Entry(self, width=32, relief="solid", borderwidth=1, highlightthickness=2)
            entry.grid(row=row, column=1, sticky="ew", padx=gap, ipady=2)
            entry.bind("<Control-a>", lambda event: event.widget.select_range(0, "end") or "break")
        self.paid = tk.BooleanVar()
        tk.Checkbutton(self, text="Paid", variable=self.paid).grid(row=4, column=1, sticky="w", pady=gap)
        bar = tk.Frame(self)
        bar.grid(row=5, column=0, columnspan=2, sticky="e")
        for text, command in buttons:
            tk.Button(bar, text=text, command=command, relief="solid").pack(side="left", padx=gap, pady=gap)
        tk.Label(self, text="Last record:").grid(row=6, column=0, sticky="w", padx=gap, pady=gap)
        self.record = tk.Entry(self, width=8, relief="solid", borderwidth=1, takefocus=False)
        self.record.grid(row=6, column=1, sticky="w", padx=gap, ipady=2)
        self.status = tk.Label(self, text="Ready")
        self.status.grid(row=7, column=0, columnspan=2, sticky="w", padx=gap, pady=gap)
        self.columnconfigure(1, weight=1)

    def _dress(self, theme: dict[str, str], scale: float) -> None:
        self.tk_setPalette(background=theme["background"], foreground=theme["foreground"])
        self.option_add("*Font", f"{{DejaVu Sans}} {-round(15 * scale)}")
        for option in ("Entry.background", "selectColor"):
            self.option_add(f"*{option}", theme["field"])
        self.option_add("*Button.background", theme["button"])
        self.option_add("*Entry.highlightColor", "#3584e4")

    def save(self) -> None:
        values = {name: entry.get() for name, entry in self.entries.items()}
        if not values["number"] or not re.fullmatch(r"-?\d+([.,]\d\d?)?", values["amount"]):
            self.status["text"] = "Error: the number or the amount is not valid"
            return
        with self.database:
            row = [*(values[name] for name in FIELDS), self.paid.get()]
            record = self.database.execute("insert into invoices values (?, ?, ?, ?, ?)", row).lastrowid
        self.clear()
        self.record.delete(0, "end")
        self.record.insert(0, f"R-{1000 + record}")
        self.status["text"] = f"Saved invoice {values['number']}"

    def clear(self) -> None:
        for entry in self.entries.values():
            entry.delete(0, "end")
        self.paid.set(False)

    def delete_last(self) -> None:
        with self.database:
            self.database.execute("delete from invoices where rowid = (select max(rowid) from invoices)")
        self.status["text"] = "The last invoice is deleted"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", default=Path.home() / "invoices.sqlite")
    parser.add_argument("--geometry", default="+120+80", help="such as 700x420+40+40")
    parser.add_argument("--theme", choices=THEMES, default="light")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument(
        "--shuffle", type=int, default=0, metavar="SEED", help="put fields and buttons in another order"
    )
    Invoices(parser.parse_args()).mainloop()
