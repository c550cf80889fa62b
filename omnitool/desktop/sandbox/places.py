"""Where a sandbox keeps its files, and the locks that say who is using it."""

import fcntl
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from platformdirs import user_data_path

from omnitool.desktop.sandbox import homes


@dataclass(frozen=True)
class Places:
    root: Path = field(default_factory=lambda: user_data_path("omnitool") / "sandbox")

    @staticmethod
    def named(name: str) -> "Places":
        """The default sandbox has the empty name."""
        return Places(user_data_path("omnitool") / "sandboxes" / name) if name else Places()

    @staticmethod
    def all() -> list["Places"]:
        folders = [Places().root, *sorted((user_data_path("omnitool") / "sandboxes").glob("*"))]
        return [Places(folder) for folder in folders if folder.is_dir()]

    @property
    def desktop(self) -> str:
        """What --desktop calls it."""
        return f"sandbox:{self.root.name}" if self.root.parent.name == "sandboxes" else "sandbox"

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def vnc_socket(self) -> Path:
        """In a folder that the sandbox can write to."""
        return self.root / "vnc" / "socket"

    @property
    def guest_socket(self) -> Path:
        return self.vnc_socket.with_name("guest")

    @property
    def guest_settings(self) -> Path:
        return self.generated / "guest.json"

    @property
    def generated(self) -> Path:
        """Files made for one start of the sandbox, which sees them read-only."""
        return self.root / "generated"

    @property
    def proxy_socket(self) -> Path:
        return self.generated / "proxy"

    @property
    def keep_marker(self) -> Path:
        """Exists if the sandbox is to outlive its users."""
        return self.generated / "keep"

    @property
    def throwaway_marker(self) -> Path:
        return self.root / "throwaway"

    @property
    def kit(self) -> Path:
        """If it exists, the sandbox sees it read-only as /opt/kit, and runs its start.sh once the desktop is up."""
        return self.root / "kit"

    @property
    def kit_output(self) -> Path:
        """Where a kit's programs keep their data: /var/kit."""
        return self.root / "kit-output"

    @property
    def log(self) -> Path:
        return self.root / "log"

    def lock_file(self, name: str) -> IO[str]:
        """One of four locks, all of which the kernel frees when their holder dies.

        keeper: held by the running keeper, whose process id it holds.
        users: shared by everyone who needs the sandbox.
        start: held by whoever is starting it.
        owner: held by whoever made a throwaway sandbox.
        """
        self.root.mkdir(parents=True, exist_ok=True)
        self.root.chmod(0o700)
        return (self.root / f"{name}.lock").open("a+")

    def copy_kit(self, source: "Places") -> None:
        """So that this sandbox starts with the same programs."""
        if source.kit.is_dir():
            homes.replace(self.kit, source.kit)

    def erase_if_abandoned(self) -> None:
        """A throwaway sandbox whose owner was killed."""
        # Not through lock_file, which would make a folder again that someone else has just erased.
        with suppress(FileNotFoundError), (self.root / "owner.lock").open() as owner:
            if self.throwaway_marker.exists() and try_lock(owner, fcntl.LOCK_EX):
                with (self.root / "keeper.lock").open("a+") as keeper:
                    if try_lock(keeper, fcntl.LOCK_SH):  # otherwise the keeper does this, once it has ended it
                        homes.erase(self.root)


def try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
