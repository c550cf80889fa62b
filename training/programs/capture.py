"""Runs real programs in many themes, each confined, and keeps their screens."""

import random
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from training.assets import DATA, font_settings


class Cast(NamedTuple):
    """The programs and looks of one split. The two splits share none."""

    programs: tuple[str, ...]
    gtk_themes: tuple[str, ...]
    qt_styles: tuple[str, ...]
    icon_themes: tuple[str, ...]
    fonts: tuple[str, ...]
    rounds: int
    screens: int


_OFFICE = "soffice --norestore --nologo --"
_CODE = "/usr/lib/python3.11/json/decoder.py"
CASTS = {
    "train": Cast(
        programs=(
            *(_OFFICE + part for part in ("writer", "calc", "impress", "draw")),
            *(f"{editor} {_CODE}" for editor in ("geany", "gedit", "pluma", "featherpad", "kate", "mousepad")),
            *(f"{manager} /usr/share" for manager in ("thunar", "pcmanfm")),
            *("abiword", "galculator", "glade", "gtk3-widget-factory", "kolourpaint", "okular", "sqlitebrowser"),
            *("texstudio", "qbittorrent", "audacious", "/usr/lib/qt5/bin/designer", "qt5ct", "musescore3"),
        ),
        gtk_themes=("Adwaita", "Adwaita:dark", "Arc", "Arc-Dark", "Greybird", "Greybird-dark", "Numix"),
        qt_styles=("fusion", "windows", "plastique", "cleanlooks"),
        icon_themes=("Adwaita", "Tango", "oxygen", "breeze"),
        fonts=("Selawik", "DejaVu Sans", "Noto Sans", "Liberation Sans", "Cantarell", "Roboto", "Open Sans"),
        rounds=2,
        screens=7,
    ),
    "test": Cast(
        programs=(
            "inkscape",
            "kdenlive",
            f"qtcreator {_CODE}",
            "scribus --no-splash",
            "gnumeric",
            f"meld {_CODE} {_CODE}",
        ),
        gtk_themes=("Materia-compact", "Materia-dark-compact", "Breeze"),
        qt_styles=("breeze",),
        icon_themes=("Papirus",),
        fonts=("Clear Sans", "Oxygen-Sans", "Cabin"),
        rounds=2,
        screens=6,
    ),
}
_OPENBOX = """<openbox_config xmlns="http://openbox.org/3.4/rc"><theme><name>{theme}</name></theme>
<keyboard><keybind key="W-Up"><action name="Maximize"/></keybind></keyboard></openbox_config>"""


def capture(split: str, seed: int) -> None:
    cast, folder = CASTS[split], DATA / "captures" / split
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(4) as pool:  # most of the time goes in waiting for programs
        visits = [(index, turn) for turn in range(cast.rounds) for index in range(len(cast.programs))]
        list(pool.map(lambda visit: _visit(cast, *visit, folder, seed), visits))


def _visit(cast: Cast, index: int, turn: int, folder: Path, seed: int) -> None:
    command = cast.programs[index].split()
    name = f"{Path(command[0]).name}{index}-{turn}"
    if any(folder.glob(f"{name}-*")):
        return
    rng = random.Random(f"{seed}{name}")
    environment = {
        "HOME": "/home/user",
        "PATH": "/usr/bin",
        "LANG": "C.UTF-8",
        "DISPLAY": ":0",
        "XDG_RUNTIME_DIR": "/tmp",
        "XDG_CURRENT_DESKTOP": "GNOME",
        "FONTCONFIG_FILE": "/home/user/fonts.conf",
        "GTK_THEME": rng.choice(cast.gtk_themes),
        "GDK_DPI_SCALE": rng.choice(("0.9", "1", "1", "1.25")),
        "QT_STYLE_OVERRIDE": rng.choice(cast.qt_styles),
        "QT_FONT_DPI": rng.choice(("84", "96", "96", "110")),
        "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
        "SAL_USE_VCLPLUGIN": "gtk3",
    }
    icons = rng.choice(cast.icon_themes)
    settings = {
        "fonts.conf": font_settings(rng, forced=rng.choice(cast.fonts)),
        ".config/gtk-3.0/settings.ini": f"[Settings]\ngtk-icon-theme-name={icons}\ngtk-enable-animations=0\n",
        ".config/kdeglobals": f"[Icons]\nTheme={icons}\n",
        ".config/openbox/rc.xml": _OPENBOX.format(theme=rng.choice(("Clearlooks", "Onyx", "Breeze-ob", "Numix"))),
    }
    with tempfile.TemporaryDirectory() as home, suppress(subprocess.TimeoutExpired):
        for path, text in settings.items():
            Path(home, path).parent.mkdir(parents=True, exist_ok=True)
            Path(home, path).write_text(text)
        jail = ["bwrap", "--unshare-all", "--die-with-parent", "--clearenv", "--proc", "/proc", "--dev", "/dev"]
        for path in ("/usr", "/bin", "/lib", "/lib64", "/etc", "/var/lib", "/var/cache/fontconfig"):
            jail += ["--ro-bind", path, path]
        jail += [
            "--tmpfs",
            "/tmp",
            "--bind",
            home,
            "/home/user",
            "--bind",
            str(folder),
            "/out",
            "--chdir",
            "/home/user",
        ]
        jail += ["--ro-bind", str(DATA / "fonts"), str(DATA / "fonts")]
        jail += ["--ro-bind", str(Path(__file__).with_name("explore.py")), "/explore.py"]
        jail += [word for pair in environment.items() for word in ("--setenv", *pair)]
        size = rng.choice(("1280x800", "1366x768", "1600x900", "1920x1080"))
        explore = ["python3", "/explore.py", f"/out/{name}", f"{seed}{name}", str(cast.screens), size]
        subprocess.run([*jail, "dbus-run-session", *explore, *command], capture_output=True, timeout=120)
    print(name, len(list(folder.glob(f"{name}-*.png"))), "screens", flush=True)
