"""A real QEMU guest: Debian's kernel and a busybox initramfs, with the VGA console on QEMU's VNC server.

`guest_command(folder)` is its command line. It reports through files and a socket in that folder:

    typed     the bytes that its console read from the keyboard
    pointer   the events of its USB tablet, as the kernel's input_event records
    shell     a socket; each line is run by the guest's shell

It powers off when the ACPI power button is pressed.
"""

import os
import re
import shutil
import socket
import struct
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from zlib import crc32

from tests.support.x11 import free_port, wait_for

CACHE = Path(__file__).parents[2] / ".venv" / "qemu-guest"
MODULES = ["evdev", "button", "usb-common", "usbcore", "uhci-hcd", "hid", "usbhid", "hid-generic"]
KEYMAPS = {"us": "us", "uk": "gb", "de": "de", "fr": "fr"}  # made from XKB's data, so they owe nothing to our tables
READY = b"guest is ready"
_INIT = f"""#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir -p /proc /sys; mount -t proc . /proc; mount -t sysfs . /sys; mount -t devtmpfs . /dev
for module in {" ".join(MODULES)}; do insmod /$module.ko; done
device() {{
    until name=$(grep -l "$1" /sys/class/input/event*/device/name); do usleep 50000; done
    echo /dev/input/$(echo $name | cut -d/ -f5)
}}
exec 3<>/dev/tty1 4<>/dev/ttyS0 5<>/dev/ttyS1 6<>/dev/ttyS2
stty -icanon -isig -ixon -iexten <&3
for port in 4 5 6; do stty raw -echo <&$port; done
printf '\\033[?25lConsole\\n' >&3
(dd if=$(device "Power Button") bs=24 count=1; poweroff -f) >/dev/null 2>&1 &
cat <&3 >&4 &
exec 7<$(device Tablet)
cat <&7 >&6 &
echo {READY.decode()} >&5
while read -r line; do eval "$line"; echo "status $?"; done <&5 >&5 2>&5
"""


def _run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


@cache
def boot_files():
    """The kernel and the initramfs, built once. The kernel's package is unpacked, not installed."""
    built = CACHE / f"{crc32(repr((_INIT, KEYMAPS)).encode()):08x}"
    if not built.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            _build(Path(work))
            if not built.exists():
                (Path(work) / "built").rename(built)
    return built / "kernel", built / "initramfs"


def _build(work):
    root, built = work / "root", work / "built"
    for folder in (root / "bin", root / "dev", built):
        folder.mkdir(parents=True)
    package = re.search(r"Depends: (linux-image-\S+)", _run("apt-cache", "depends", "linux-image-amd64", text=True))[1]
    _run("apt-get", "download", package, cwd=work)
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", *work.glob("*.deb")], stdout=subprocess.PIPE) as archive:
        wanted = ["./boot/vmlinuz*", *(f"*/{module}.ko*" for module in MODULES)]
        _run("tar", "x", "--wildcards", *wanted, stdin=archive.stdout, cwd=work)
    next(work.glob("boot/vmlinuz*")).rename(built / "kernel")
    for module in MODULES:
        next(work.rglob(f"{module}.ko*")).rename(root / f"{module}.ko")
    for name, layout in KEYMAPS.items():
        (root / f"{name}.map").write_bytes(_run("ckbcomp", "-compact", layout))
    for program in map(shutil.which, ("busybox", "loadkeys")):
        shutil.copy(program, root / "bin")
    for library in re.findall(r"/\S+", _run("ldd", root / "bin/loadkeys", text=True)):
        (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, root / library[1:])
    (root / "init").write_text(_INIT)
    (root / "init").chmod(0o755)
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    (built / "initramfs").write_bytes(_run("busybox", "cpio", "-o", "-H", "newc", input=names.encode(), cwd=root))


def guest_command(folder):
    """Add `-vnc`, and whatever else is wanted."""
    kernel, initramfs = boot_files()
    return [
        *("qemu-system-x86_64", "-accel", "tcg", "-m", "192", "-nodefaults", "-machine", "pc,vmport=off"),
        *("-vga", "std", "-usb", "-device", "usb-tablet", "-kernel", str(kernel), "-initrd", str(initramfs)),
        *("-append", "quiet loglevel=0 nokaslr mitigations=off cryptomgr.notests iomem=relaxed no_timer_check"),
        *("-serial", f"file:{folder}/typed", "-serial", f"unix:{folder}/shell,server=on,wait=off"),
        *("-serial", f"file:{folder}/pointer"),
    ]


class Qemu:
    def __init__(self, *options, vnc_options=""):
        self.port = free_port()
        self.url = f"vnc://127.0.0.1:{self.port}"
        self.folder = Path(tempfile.mkdtemp(prefix="qemu-"))
        self._layout = None
        display = f"127.0.0.1:{self.port - 5900}{vnc_options}"
        self.process = subprocess.Popen([*guest_command(self.folder), "-vnc", display, *options])
        try:
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.settimeout(120)
            wait_for(lambda: self._socket.connect_ex(os.fspath(self.folder / "shell")) == 0)
            self._replies = self._socket.makefile("rb")
            self.wait_for_boot()
        except BaseException:
            self.stop()
            raise

    def wait_for_boot(self):
        self._read_until(READY)
        self._layout = None

    def start(self, line):
        """Give the guest's shell a line that never returns."""
        self._socket.sendall(line.encode() + b"\n")

    def run(self, line):
        self.start(line)
        output, _, status = self._read_until(b"status ").decode().rpartition("status ")
        assert int(status) == 0, f"{line}: {output}"
        return output

    def set_layout(self, name):
        if name != self._layout:
            self.run(f"loadkeys -q -u -C /dev/tty1 /{name}.map")
            self._layout = name

    def set_size(self, size):
        """Switch the display adapter to a graphics mode of this size, or with None back to text."""
        # Registers 1 to 4 of the Bochs interface: width, height, depth, enable.
        writes = [(4, 0), *([(1, size[0]), (2, size[1]), (3, 32), (4, 0x41)] if size else [])]
        base = "$(sed -n 3p /sys/bus/pci/devices/0000:00:02.0/resource | cut -d' ' -f1)"
        self.run(f"base={base}; " + "; ".join(f"devmem $((base + {0x500 + 2 * n})) 16 {v}" for n, v in writes))

    @property
    def typed(self):
        return (self.folder / "typed").read_bytes().decode(errors="replace")

    @property
    def pointer_events(self):
        """(type, code, value), as in linux/input-event-codes.h."""
        data = (self.folder / "pointer").read_bytes()
        return list(struct.iter_unpack("<16xHHi", data[: len(data) // 24 * 24]))

    def stop(self):
        self.process.kill()
        self.process.wait()
        self._socket.close()
        shutil.rmtree(self.folder)

    def _read_until(self, mark):
        output = b""
        while mark not in output:
            line = self._replies.readline()
            assert line, "QEMU ended"
            output += line
        return output

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
