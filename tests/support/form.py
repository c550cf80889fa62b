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


def dialog(message="Something happened"):
    window = tk.Toplevel(root)
    window.title("Notice")
    window.geometry("300x150+680+80")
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
    entries[name].bind("<Control-a>", lambda event: event.widget.select_range(0, "end") or "break")
    entries[name].bind("<Return>", lambda event: report("Return"))
button(root, "Count", 20, 120, count)
button(root, "Dead", 120, 120)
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
}
root.tk.createfilehandler(sys.stdin, tk.READABLE, obey)
root.wait_visibility()
root.focus_force()
root.update()
report("ready")
root.mainloop()
