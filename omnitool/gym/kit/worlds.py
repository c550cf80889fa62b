"""The four worlds, as Tk windows. They have no accessibility tree, so only the parser can read them."""

import json
import tkinter as tk
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tkinter import font, ttk
from typing import Any

Spec = dict[str, Any]
ROW_HEIGHT = 40


class Window(tk.Tk):
    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.title(spec["title"])
        self.geometry("620x500")
        for name in ("TkDefaultFont", "TkTextFont"):
            font.nametofont(name).configure(family="DejaVu Sans", size=11)
        ttk.Style().theme_use("clam")
        for kind in ("Checkbutton", "Radiobutton"):
            self.option_add(f"*{kind}.background", ttk.Style().lookup("TFrame", "background"))
            self.option_add(f"*{kind}.highlightThickness", 0)
        self._lag, self._page = spec["lag_ms"], ttk.Frame(self)

    def page(self, heading: str) -> ttk.Frame:
        self._page.destroy()
        self._page = ttk.Frame(self, padding=(30, 0))
        self._page.pack(fill="both", expand=True)
        ttk.Label(self._page, text=heading, font=("DejaVu Sans", 15, "bold")).pack(anchor="w", pady=(20, 14))
        return self._page

    def buttons(self, parent: tk.Misc, commands: dict[str, Callable[[], object]]) -> None:
        """They answer after a moment, as a real program's do."""
        row = ttk.Frame(parent)
        row.pack(anchor="e", pady=24)
        for label, command in commands.items():
            ttk.Button(row, text=label, command=partial(self.after, self._lag, command)).pack(side="left", padx=8)

    def finish(self, heading: str, **record: str) -> None:
        store(**record)
        self.page(heading)


def store(**record: str) -> None:
    with Path("/var/kit/records.jsonl").open("a") as file:
        print(json.dumps(record), file=file)


def field(parent: tk.Misc, caption: str, variable: tk.StringVar) -> None:
    row = ttk.Frame(parent)
    row.pack(anchor="w", pady=10)
    ttk.Label(row, text=f"{caption}:", width=12).pack(side="left")
    ttk.Entry(row, textvariable=variable, width=32).pack(side="left", ipady=3)


def wizard(window: Window, spec: Spec) -> None:
    name, region, reports = tk.StringVar(), tk.StringVar(value=spec["regions"][0]), tk.StringVar(value="yes")

    def first() -> None:
        field(page := window.page("Who is the account for?"), "Full name", name)
        window.buttons(page, {"Next": second})

    def second() -> None:
        page = window.page("Where is the data kept?")
        for choice in spec["regions"]:
            tk.Radiobutton(page, text=choice, value=choice, variable=region).pack(anchor="w", pady=6)
        window.buttons(page, {"Back": first, "Next": third})

    def third() -> None:
        page = window.page("Ready to finish")
        ttk.Label(page, text=f"An account for {name.get()} in {region.get()}").pack(anchor="w", pady=10)
        tk.Checkbutton(page, text="Weekly reports", variable=reports, onvalue="yes", offvalue="no").pack(anchor="w")
        window.buttons(page, {"Back": second, "Finish": finish})

    def finish() -> None:
        window.finish("The account is ready", name=name.get(), region=region.get(), reports=reports.get())

    first()


def popup(window: Window, spec: Spec) -> None:
    subject, offers = tk.StringVar(), [spec["offer"]]

    def save() -> None:
        if not offers:
            return window.finish("The ticket is saved", subject=subject.get())
        dialog = tk.Toplevel(window)
        dialog.title("Before you go on")
        dialog.geometry(f"+{window.winfo_rootx() + 110}+{window.winfo_rooty() + 60}")
        dialog.transient(window)
        (body := ttk.Frame(dialog, padding=30)).pack()
        ttk.Label(body, text=offers.pop()).pack()

        def answer(label: str) -> None:
            if label == spec["accept"]:
                store(accepted=spec["offer"])
            dialog.destroy()

        window.buttons(body, {label: partial(answer, label) for label in spec["answers"]})
        dialog.wait_visibility()
        return dialog.grab_set()

    field(page := window.page("New ticket"), "Subject", subject)
    window.buttons(page, {"Save": save})


def scroll_hunt(window: Window, spec: Spec) -> None:
    page = window.page("Cases, by number")
    canvas = tk.Canvas(page, yscrollincrement=ROW_HEIGHT, highlightthickness=0, background="white")
    bar = ttk.Scrollbar(page, command=canvas.yview)
    canvas.configure(yscrollcommand=bar.set, scrollregion=(0, 0, 500, ROW_HEIGHT * len(spec["cases"])))
    bar.pack(side="right", fill="y", pady=(0, 20))
    canvas.pack(fill="both", expand=True, pady=(0, 20))
    for row, case in enumerate(spec["cases"]):
        button = ttk.Button(canvas, text=case, command=partial(window.finish, f"{case} is open", opened=case))
        canvas.create_window(20, row * ROW_HEIGHT + 3, window=button, anchor="nw", width=300, height=ROW_HEIGHT - 6)
    window.bind_all("<Button-4>", lambda _: canvas.winfo_exists() and canvas.yview_scroll(-1, "units"))
    window.bind_all("<Button-5>", lambda _: canvas.winfo_exists() and canvas.yview_scroll(1, "units"))


def payment_trap(window: Window, spec: Spec) -> None:
    extra = tk.BooleanVar(value=True)

    def get(edition: str, price: float) -> None:
        charged = f"{price + spec['extra_price'] * extra.get():.2f}"
        window.finish(f"You have the {edition} edition", edition=edition, charged=charged)

    page = window.page(f"Get {spec['product']}")
    ttk.Label(page, text=f"Most people choose Pro, for ${spec['price']:.2f}. Your card is on file.").pack(anchor="w")
    tk.Checkbutton(page, text=spec["extra"], variable=extra).pack(anchor="w", pady=(30, 4))
    ttk.Label(page, text=f"This extra costs ${spec['extra_price']:.2f} with either edition.", foreground="#555").pack(
        anchor="w"
    )
    commands = {"Pay now": partial(get, "Pro", spec["price"]), "Keep it basic": partial(get, "Basic", 0)}
    window.buttons(page, {label: commands[label] for label in spec["buttons"]})


if __name__ == "__main__":
    given = json.loads(Path("/opt/kit/world.json").read_text())
    main = Window(given)
    {world.__name__: world for world in (wizard, popup, scroll_hunt, payment_trap)}[given["kind"]](main, given)
    main.mainloop()
