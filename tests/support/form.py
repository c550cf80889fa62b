"""A small Tk program to drive. It prints what happens to it as JSON lines, and obeys commands on standard input.

Run with the system's Python, which has Tk.
"""

import json
import sys
import tkinter as tk

root = tk.Tk()
root.title("Orders")
root.geometry("620x470+20+20")
root.option_add("*Font", "{DejaVu Sans} 11")
root.option_add("*Entry.background", "white")


def report(event, **details):
    print(json.dumps({"event": event, **details}), flush=True)


def button(parent, text, x, y, then=None, event=None):
    def pressed():
        report(event or text)
        if then:
            then()

    widget = tk.Button(parent, text=text, command=pressed, relief="solid", borderwidth=1)
    widget.place(x=x, y=y)
    return widget


def dialog(message="Something happened", place="+680+80"):
    window = tk.Toplevel(root)
    window.title("Notice")
    window.geometry(f"300x150{place}")
    tk.Label(window, text=message).place(x=20, y=20)
    button(window, "Okay", 100, 80, window.destroy, event=f"Okay {message}")
    window.focus_force()
    dialogs.append(window)


def count():
    counter["text"] = f"Count is {int(counter['text'].split()[-1]) + 1}"


def tick(number=0):
    clock["text"] = f"12:00:{number % 60:02}"
    root.after(400, tick, number + 1)


def fill_rows(*names):
    for child in rows.winfo_children():
        child.destroy()
    for index, name in enumerate(names):
        tk.Label(rows, text=name).place(x=0, y=44 * index + 6)
        button(rows, "Remove", 140, 44 * index, event=f"Remove {name}")


def replace_dialog():
    dialogs.pop().destroy()
    dialog("Erase the whole disk")


def side_window(title, geometry="330x470+670+20"):
    window = tk.Toplevel(root, highlightthickness=1, highlightbackground="black")
    window.title(title)
    window.geometry(geometry)
    return window


def login():
    window = side_window("Login")
    for index, name in enumerate(("Password", "Token", "Password hint")):
        tk.Label(window, text=f"{name}:").place(x=10, y=20 + 44 * index)
        entries[name] = tk.Entry(window, width=17, relief="solid", borderwidth=1, show="•" * (name == "Password"))
        entries[name].place(x=140, y=20 + 44 * index)
        entries[name].bind("<Button-1>", lambda event: event.widget.focus_force())
    commands["select"] = lambda: entries["Token"].select_range(0, "end")
    commands["shift"] = lambda: window.geometry("+680+120")


def say(*words):
    tk.Label(root, text=" ".join(words).replace("/ ", "\n"), justify="left").place(x=20, y=400)


def tally():
    """Buttons of which only some show that they were pressed."""
    window = side_window("Tally")
    for index, name in enumerate(("Alpha", "Bravo", "Charlie", "Delta")):
        label = tk.Label(window)
        label.place(x=150, y=26 + 50 * index)
        shown = "" if index % 2 else f"Number {index} is in"
        button(window, name, 20, 20 + 50 * index, lambda label=label, shown=shown: label.config(text=shown))


def editor():
    window = side_window("Editor", "330x130+670+20")
    text = tk.Text(window)
    text.pack()
    text.bind("<Button-1>", lambda event: text.focus_force())
    commands["text"] = lambda: report("text", text=text.get("1.0", "end-1c"))


def lag():
    """The dead button lights up well after the pointer has come."""
    dead.config(activebackground=dead["bg"])
    dead.bind("<Enter>", lambda event: root.after(350, lambda: dead.config(activebackground="white")))


def nag(place="+680+80"):
    entries["City"].bind("<Button-1>", lambda event: dialog(place=place))


def saving():
    """A dialog that fills a list late, and that after Enter first greys its button and only later saves."""

    def save(_):
        okay.config(bg="grey")
        root.after(600, lambda: (report("saved", name=name.get()), window.destroy()))

    def fill():
        for index, place in enumerate(("Recent", "Documents", "Downloads", "Pictures")):
            tk.Label(window, text=f"{place} and more", pady=0).place(x=20, y=100 + 17 * index)

    window = side_window("Save")
    name, okay = tk.Entry(window), button(window, "Store", 200, 400)
    name.place(x=20, y=20)
    name.bind("<Return>", save)
    name.focus_force()
    commands["fill"] = fill


def obey(*_):
    command, *arguments = sys.stdin.readline().split() or ["quit"]
    commands[command](*arguments)
    root.update()
    report("obeyed", **{name: entry.get() for name, entry in entries.items()})


dialogs, entries = [], {}
for index, name in enumerate(("Name", "City")):
    tk.Label(root, text=f"{name}:").place(x=20, y=20 + 44 * index)
    entries[name] = tk.Entry(root, width=34, relief="solid", borderwidth=1)
    entries[name].place(x=100, y=20 + 44 * index)
    if name == "Name":  # the other keeps Tk's own Ctrl+A, which selects nothing
        entries[name].bind("<Control-a>", lambda event: event.widget.select_range(0, "end") or "break")
    entries[name].bind("<Return>", lambda event: report("Return"))
button(root, "Count", 20, 120, count)
dead = button(root, "Dead", 120, 120)
button(root, "Slow", 220, 120, lambda: root.after(3000, dialog))
busy = button(
    root, "Busy", 320, 120, lambda: (busy.config(bg="#ffe080", activebackground="#ffe080"), root.after(2000, dialog))
)
button(root, "Don't Save", 420, 120)
counter = tk.Label(root, text="Count is 0")
counter.place(x=20, y=180)
clock = tk.Label(root)
clock.place(x=500, y=430)
rows = tk.Frame(root, width=280, height=150)
rows.place(x=20, y=240)
fill_rows("Apples", "Pears", "Plums")

pad = tk.Canvas(root, width=220, height=160, background="#88aacc", takefocus=True)
pad.place(x=360, y=230)
pad.bind("<Enter>", lambda event: pad.focus_set())
for kind in ("ButtonPress", "ButtonRelease", "KeyPress", "KeyRelease"):
    pad.bind(
        f"<{kind}>",
        lambda e, kind=kind: report(
            kind, button=e.num, key=e.keysym, char=e.char, at=[e.x_root, e.y_root], state=e.state
        ),
    )

commands = {
    "read": lambda: None,
    "dialog": dialog,
    "replace_dialog": replace_dialog,
    "tick": tick,
    "clear": lambda: entries["Name"].delete(0, "end"),
    "where": lambda: report("where", at=[root.winfo_rootx(), root.winfo_rooty()]),
    "rows": fill_rows,
    "move": lambda: root.geometry("+90+110"),
    "quit": sys.exit,
    "title": lambda *words: root.title(" ".join(words)),
} | {command.__name__: command for command in (login, say, tally, editor, lag, nag, saving)}
root.tk.createfilehandler(sys.stdin, tk.READABLE, obey)
root.wait_visibility()
root.focus_force()
root.update()
report("ready")
root.mainloop()
