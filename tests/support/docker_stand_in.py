"""Stands in for the `docker` command and the Windows image, and for nothing else.

Real docker-compose reads the compose file. Real QEMU runs with that file's arguments, ports and disk, and the staged
helper runs beside it, on the X display STAND_IN_DISPLAY. The state, and the faults that a test asks for, are in the
folder STAND_IN_DOCKER.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

# The guest boots in a moment. It adds what is typed to a note, which reaches the disk only in a clean shutdown.
NOTE_AT = 512
_BOOT_SECTOR = bytes.fromhex(
    "31c0 8ed8 8ec0 fb fc"  # flat segments, interrupts on
    "b80102 bb007e b90200 ba8000 cd13"  # read the note from the second sector
    "bf007e b000 b90002 f2ae 4f"  # find its end
    "ba0206 b80001 ef"  # enable the ACPI power button
    "baf803 b03e ee"  # write ">" to the serial port
    "f4 b401 cd16 740d"  # loop: sleep until an interrupt; is there a key?
    "b400 cd16 aa baf803 ee b40e cd10"  # if so, add it to the note, the serial port and the screen
    "ba0006 ed f6c401 74e3"  # loop again unless the power button was pressed
    "b80103 bb007e b90200 ba8000 cd13"  # write the note
    "ba0406 b80020 ef f4"  # power off
)
ENGINE = {"OSType": "linux", "Architecture": "x86_64", "OperatingSystem": "Debian", "NCPU": 8, "MemTotal": 2**35}


def resolve(arguments, environment=None):
    """The one service, as docker-compose understands it. Its versions 1 and 2 print ports and volumes differently."""
    import yaml

    text = subprocess.check_output(["docker-compose", *arguments, "config"], env=environment)
    (service,) = yaml.safe_load(text)["services"].values()

    def port(entry):
        if isinstance(entry, dict):
            return int(entry["target"]), (entry.get("host_ip"), int(entry["published"]))
        host, published, target = entry.removesuffix("/tcp").split(":")
        return int(target), (host, int(published))

    def volume(entry):
        source, target = (entry["source"], entry["target"]) if isinstance(entry, dict) else entry.split(":")[:2]
        return target, source.replace("$$", "$")

    return service | {"ports": dict(map(port, service["ports"])), "volumes": dict(map(volume, service["volumes"]))}


def run_container(folder, service, faults):
    """What the image does: make a disk, start QEMU, and turn SIGTERM into presses of the power button."""
    stopping = []
    signal.signal(signal.SIGTERM, lambda *_: stopping.append(time.monotonic()))
    print("\x1b[1;34m❯ \x1b[1;36mDownloading Windows 11...\x1b[0m", flush=True)
    if faults.get("crash"):
        print(f"❯ ERROR: {faults['crash']}\n❯ Shutdown completed!", flush=True)
        return 1
    while faults.get("stuck") and not stopping:
        time.sleep(0.02)
    if stopping:
        return 143
    volumes, ports = service["volumes"], service["ports"]
    disk = Path(volumes["/storage"], "data.img")
    if not disk.exists():
        disk.write_bytes(_BOOT_SECTOR.ljust(510, b"\0") + b"\x55\xaa")
        os.truncate(disk, 2**24)
    extra = service["environment"]["ARGUMENTS"].replace("=/vnc-password", f"={volumes['/vnc-password']}").split()
    display = "vnc={}:{},websocket={}:{}".format(ports[5900][0], ports[5900][1] - 5900, *ports[8006])
    command = ["qemu-system-x86_64", "-accel", "tcg", "-m", "16", "-nodefaults", "-display", display, "-vga", "std"]
    command += ["-drive", f"file={disk},format=raw", "-serial", "file:typed"]
    command += ["-monitor", "unix:monitor,server=on,wait=off", *([] if faults.get("ignores_arguments") else extra)]
    os.chdir(folder)
    typed = Path("typed")
    typed.write_text("")
    qemu, helper = subprocess.Popen(command), None
    while qemu.poll() is None:
        if not helper and not faults.get("no_helper") and typed.read_text():
            helper = start_helper(Path(volumes["/oem"]), ports)
        if stopping and faults.get("ignores_power_button"):
            print("❯ Windows is still running, sending SIGTERM...", flush=True)
            qemu.terminate()
        elif stopping:
            with suppress(OSError), socket.socket(socket.AF_UNIX) as monitor:
                monitor.connect("monitor")
                monitor.sendall(b"system_powerdown\n")
                time.sleep(0.05)
        time.sleep(0.02)
    if helper:
        helper.kill()
        helper.wait()
    return 143 if stopping else qemu.returncode


def start_helper(oem, ports):
    settings = json.loads((oem / "guest.json").read_text())
    host, port = ports[settings["port"]]
    Path("guest.json").write_text(json.dumps(settings | {"host": host, "port": port}))
    command = [sys.executable, "-IB", oem / "guest" / "__main__.py", "guest.json"]
    environment = {"HOME": str(Path.cwd()), "PATH": os.defpath, "DISPLAY": os.environ["STAND_IN_DISPLAY"]}
    environment["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"  # or a bus is launched that outlives the container
    return subprocess.Popen(command, env=environment)


def up(state, arguments):
    service = resolve(arguments)
    folder = state / "containers" / service["container_name"]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "exit").unlink(missing_ok=True)
    (folder / "service.json").write_text(json.dumps(service))
    if pid := os.fork():
        (folder / "pid").write_text(str(pid))
        return
    os.setsid()
    log = os.open(folder / "log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(log, 1)
    os.dup2(log, 2)
    code = 1
    try:
        code = run_container(folder, service, json.loads((state / "faults.json").read_text()))
    finally:
        (folder / "exiting").write_text(str(code))
        (folder / "exiting").rename(folder / "exit")
        os.killpg(0, signal.SIGKILL)  # its own group: a container takes its processes with it


def stop(folder):
    if not (folder / "exit").exists():
        pid, deadline = int((folder / "pid").read_text()), time.monotonic() + 30
        os.kill(pid, signal.SIGTERM)
        while not (folder / "exit").exists():
            if time.monotonic() > deadline:
                os.killpg(pid, signal.SIGKILL)
                (folder / "exit").write_text("137")
            time.sleep(0.02)


def main(arguments):
    state = Path(os.environ["STAND_IN_DOCKER"])
    faults = json.loads((state / "faults.json").read_text())
    with (state / "calls").open("a") as calls:
        print(*arguments, file=calls)
    time.sleep(faults.get("delay", 0))
    if "refusal" in faults:
        sys.exit(faults["refusal"])
    folder = state / "containers" / arguments[-1]
    match arguments:
        case ["info", "--format", "{{json .}}"]:
            print(json.dumps(ENGINE | faults.get("engine", {})))
        case ["context", "inspect", "--format", _]:
            print(faults.get("context", "unix:///var/run/docker.sock"))
        case ["compose", "version"]:
            sys.exit(faults.get("no_compose", 0))
        case ["compose", *options, "up", "--detach", "--force-recreate"]:
            up(state, options)
        case ["image", "inspect", _]:
            sys.exit(not (state / "image").exists())
        case ["pull", "--quiet", image]:
            (state / "image").write_text(image)
        case ["network", "rm", _]:
            pass
        case [*_, name] if not folder.exists():
            sys.exit(f"Error response from daemon: No such container: {name}")
        case ["container", "inspect", _]:
            ended = (folder / "exit").exists()
            now = {"Running": not ended, "ExitCode": int((folder / "exit").read_text()) if ended else 0}
            labels = json.loads((folder / "service.json").read_text())["labels"]
            print(json.dumps([{"State": now, "Config": {"Labels": labels}}]))
        case ["logs", "--tail", _, _]:
            print((folder / "log").read_text())
        case ["stop", "-t", _, _]:
            stop(folder)
        case ["rm", _] if (folder / "exit").exists():
            subprocess.run(["rm", "-r", folder], check=True)
        case _:
            sys.exit(f"The stand-in refuses: docker {' '.join(arguments)}")


if __name__ == "__main__":
    main(sys.argv[1:])
