"""Where a user's sandbox keeps its files, and the locks that say who is using it."""

import fcntl
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from platformdirs import user_data_path


@dataclass(frozen=True)
class Places:
    root: Path = field(default_factory=lambda: user_data_path("omnitool") / "sandbox")

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def vnc_socket(self) -> Path:
        """In the one folder besides the home that the sandbox can write to."""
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
    def log(self) -> Path:
        return self.root / "log"

    def lock_file(self, name: str) -> IO[str]:
        """One of three locks, all of which the kernel frees when their holder dies.

        keeper: held by the running keeper, whose process id it holds.
        users: shared by everyone who needs the sandbox.
        start: held by whoever is starting it.
        """
        self.root.mkdir(parents=True, exist_ok=True)
        self.root.chmod(0o700)
        return (self.root / f"{name}.lock").open("a+")


def try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
