"""The example invoice program on a real Xvnc, with what can disturb it."""

import os
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.x11 import Xvnc, wait_for

EXAMPLE = Path(__file__).parents[2] / "examples" / "invoices"
REMINDER = "Your backup is overdue"
_POPUP = """
import sys, tkinter as tk
root = tk.Tk()
root.title("Reminder")
root.geometry(sys.argv[2])
root.attributes("-topmost", True)
root.option_add("*Font", "{DejaVu Sans} 11")
tk.Label(root, text=sys.argv[1]).pack(padx=30, pady=20)
for text in sys.argv[3:]:
    press = lambda text=text: (print(text, flush=True), root.destroy())
    button = tk.Button(root, text=text, command=press, relief="solid")
    button.pack(side="right", padx=12, pady=12)
root.wait_visibility()
button.focus_force()
root.mainloop()
"""


class Desk:
    """An X display with a window manager."""

    def __init__(self, xvnc):
        self.xvnc, self.url = xvnc, xvnc.url
        xvnc.launch("openbox", "--sm-disable")
        wait_for(lambda: self.xdotool("get_num_desktops"))

    def xdotool(self, *words):
        environment = os.environ | {"DISPLAY": self.xvnc.display}
        done = subprocess.run(
            ["xdotool", *map(str, words)], env=environment, capture_output=True, text=True, timeout=30
        )
        return done.stdout.strip()

    def window(self, title):
        return self.xdotool("search", "--onlyvisible", "--name", title).partition("\n")[0]

    def move(self, title, x, y):
        self.xdotool("windowmove", "--sync", wait_for(lambda: self.window(title)), x, y)

    def popup(self, message=REMINDER, place="+200+150", buttons=("Back up now", "Later")):
        """It takes the focus, so that a space would press its last button. It prints the one that is pressed."""
        process = self.xvnc.launch(
            "/usr/bin/python3", "-c", _POPUP, message, place, *buttons, stdout=subprocess.PIPE, text=True
        )
        wait_for(lambda: self.window("^Reminder$"))
        return process


class Invoices:
    def __init__(self, desk, database, *options):
        self.desk, self.url, self.database, self._process = desk, desk.url, database, None
        self.restart(*options)

    def restart(self, *options):
        self.close()
        program = str(EXAMPLE / "invoices.py")
        self._process = self.desk.xvnc.launch("/usr/bin/python3", program, "--database", self.database, *options)
        wait_for(lambda: self.desk.window("^Invoices$"))

    def close(self):
        if self._process:
            self._process.terminate()
            self._process.wait()
            wait_for(lambda: not self.desk.window("^Invoices$"))

    def move(self, x, y):
        self.desk.move("^Invoices$", x, y)

    @property
    def rows(self):
        with closing(sqlite3.connect(self.database)) as database:
            return database.execute("select * from invoices order by rowid").fetchall()


@contextmanager
def open_desk(size="900x600"):
    with Xvnc(size=size) as xvnc:
        yield Desk(xvnc)
