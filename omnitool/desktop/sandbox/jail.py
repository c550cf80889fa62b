"""What the sandbox holds and may see: its programs, and the bubblewrap command that confines them."""

import json
import os
import secrets
import shutil
from pathlib import Path

from omnitool.desktop.sandbox import homes
from omnitool.desktop.sandbox.places import Places
from omnitool.errors import DesktopError

_CONFIG = Path(__file__).parent / "etc"
_HELPER = Path(__file__).parents[3] / "omnibox" / "guest"
_PATH = "/usr/bin:/bin"
_HOME = "/home/user"
_PROXY = "http://127.0.0.1:3128"

_PACKAGES = {
    "bwrap": "bubblewrap",
    "Xvnc": "tigervnc-standalone-server",
    "openbox": "openbox",
    "tint2": "tint2",
    "mousepad": "mousepad",
    "galculator": "galculator",
    "pcmanfm": "pcmanfm",
}

# Each launcher button runs the first of its commands that is installed.
_LAUNCHERS = {
    "Editor": ["mousepad"],
    "Calculator": ["galculator"],
    "Files": [f"pcmanfm --new-win {_HOME}"],
    "Browser": [
        "chromium --no-first-run --no-default-browser-check --password-store=basic --hide-crash-restore-bubble "
        "--disable-gpu --disable-background-networking --disable-component-update --start-maximized about:blank",
        "firefox-esr about:blank",
    ],
    "Office": ["libreoffice --norestore"],
    "Spreadsheet": ["gnumeric --no-splash"],
}

# What the helper opens a document with: the last of these that is installed.
_VIEWERS = {
    ".xlsx .ods": "Spreadsheet",
    ".txt .md .log .csv .json": "Editor",
    ".pdf .png .jpg .jpeg .gif .bmp": "Browser",
    ".rtf .docx .xlsx .pptx .odt .ods .odp": "Office",
}

# The parts of the system that programs need. The rest of /etc can hold secrets.
_SYSTEM_FILES = (
    "/etc/alternatives",
    "/etc/chromium",
    "/etc/chromium.d",
    "/etc/firefox-esr",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/libreoffice",
    "/etc/localtime",
    "/etc/mime.types",
    "/etc/ssl/certs",
    "/var/cache/fontconfig",
    "/var/lib/libreoffice",
)

_ENVIRONMENT = {
    "HOME": _HOME,
    "USER": "user",
    "PATH": _PATH,
    "LANG": "C.UTF-8",
    "DISPLAY": ":0",
    "XDG_RUNTIME_DIR": "/tmp",
    "XDG_CONFIG_DIRS": "/etc/omnitool/xdg",
    "XCURSOR_THEME": "Adwaita",
    "GSETTINGS_BACKEND": "keyfile",
    "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    "NO_AT_BRIDGE": "1",
}


def check_programs(internet: bool) -> None:
    needed = _PACKAGES | ({"socat": "socat"} if internet else {})
    if missing := [package for program, package in needed.items() if not is_installed(program)]:
        raise DesktopError(
            f"The sandbox needs programs that are not installed. On Debian or Ubuntu, run scripts/start, "
            f"or: sudo apt-get install {' '.join(missing)}"
        )


def prepare(places: Places, allow_code: bool) -> None:
    """Lay out the folders for one start. Nothing is written inside the home, whose links cannot be trusted."""
    for folder in (places.generated, places.vnc_socket.parent):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    homes.recover(places.home)
    places.home.mkdir(exist_ok=True)
    if places.kit.exists():
        places.kit_output.mkdir(exist_ok=True)
    (places.generated / "tint2rc").write_text(_panel_config())
    places.guest_settings.write_text(json.dumps(_guest_settings(places, allow_code)))


def command(places: Places, internet: bool, info_fd: int) -> list[str]:
    # A network namespace of its own also hides the user's loopback services and abstract sockets.
    arguments = ["--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--hostname", "sandbox"]
    arguments += ["--cap-drop", "ALL", "--new-session", "--die-with-parent", "--info-fd", str(info_fd)]
    arguments += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind", "/usr", "/usr"]
    for users_own in ("/usr/local", "/usr/src"):
        arguments += ["--tmpfs", users_own] * Path(users_own).is_dir()
    for path in map(Path, ("/bin", "/sbin", "/lib", "/lib64")):
        arguments += ["--symlink", str(path.readlink()), str(path)] if path.is_symlink() else _read_only(path, path)
    for path in map(Path, _SYSTEM_FILES):
        arguments += _read_only(path, path)
    for name in ("passwd", "group", "hosts"):
        arguments += _read_only(_CONFIG / name, Path("/etc", name))
    arguments += _read_only(_CONFIG, Path("/etc/omnitool")) + _read_only(places.generated, Path("/run/omnitool"))
    arguments += _read_only(_HELPER, Path("/opt/guest"))
    arguments += ["--bind", str(places.vnc_socket.parent), "/run/vnc", "--bind", str(places.home), _HOME]
    if places.kit.exists():
        arguments += [*_read_only(places.kit, Path("/opt/kit")), "--bind", str(places.kit_output), "/var/kit"]
    proxies = dict.fromkeys(("http_proxy", "https_proxy"), _PROXY) if internet else {}
    for name, value in (_ENVIRONMENT | proxies).items():
        arguments += ["--setenv", name, value]
    bwrap = shutil.which("bwrap", path=os.pathsep.join([*os.get_exec_path(), _PATH])) or "bwrap"
    return [bwrap, *arguments, "--remount-ro", "/", "--chdir", _HOME, "sh", "/etc/omnitool/session.sh"]


def _read_only(source: Path, target: Path) -> list[str]:
    return ["--ro-bind-try", str(source), str(target)]


def is_installed(program: str) -> bool:
    return shutil.which(program, path=_PATH) is not None


def launchers() -> dict[str, str]:
    """The command behind each button of the panel."""
    installed = {
        label: [line for line in lines if is_installed(line.split()[0])] for label, lines in _LAUNCHERS.items()
    }
    return {label: lines[0] for label, lines in installed.items() if lines}


def _guest_settings(places: Places, allow_code: bool) -> dict[str, object]:
    programs = {label: line.split() for label, line in launchers().items()}
    viewers = {
        suffix: [word for word in programs[label] if word != "about:blank"]
        for suffixes, label in _VIEWERS.items()
        for suffix in suffixes.split()
        if label in programs
    }
    return {
        "token": secrets.token_urlsafe(32),
        "socket": f"/run/vnc/{places.guest_socket.name}",
        "folder": f"{_HOME}/Documents",  # not the home, where a file can be a program's start-up script
        "programs": programs,
        "viewers": viewers,
        "allow_code": allow_code,
    }


def _panel_config() -> str:
    """The launchers are labelled in words, so that a parser, and a model, can tell them apart."""
    buttons = [
        f"button = new\nbutton_text = {label}\nbutton_lclick_command = {launch}\nbutton_font = DejaVu Sans 10\n"
        "button_font_color = #ffffff 100\nbutton_padding = 14 2\nbutton_background_id = 2\n"
        for label, launch in launchers().items()
    ]
    return "\n".join([(_CONFIG / "tint2rc").read_text(), f"panel_items = {'P' * len(buttons)}T", *buttons])
