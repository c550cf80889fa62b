"""Takes a running VM off the internet, until its next start makes a new container."""

from omnibox import docker
from omnibox.instance import Instance
from omnitool.errors import DesktopError

# The published ports still work, since their connections come from the container's own subnet.
_SCRIPT = "ip route flush default; ip -6 route flush default; ip -6 route show default; ip route show default"


def cut_off(vm: Instance) -> None:
    result = docker._run("exec", vm.container, "sh", "-c", _SCRIPT)
    if result.returncode or result.stdout.strip():
        reason = (result.stderr or result.stdout).strip()[-200:]
        raise DesktopError(f"The VM {vm.name} could not be taken off the internet, so it was not used ({reason}).")
