"""One named VM: its private folder, what is recorded there, and the lock on it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path
from pydantic import BaseModel

from omnibox import folders
from omnibox.spec import Credentials, Spec
from omnitool.errors import DesktopError, InputError, StorageError
from omnitool.settings.desktop import DEFAULT_VM, VM_NAME

FORMAT_VERSION = 1


class Record(BaseModel):
    format_version: int = FORMAT_VERSION
    spec: Spec
    credentials: Credentials

    @property
    def viewer_url(self) -> str:
        return f"http://127.0.0.1:{self.spec.viewer_port}/"

    @property
    def vnc_url(self) -> str:
        return f"vnc://127.0.0.1:{self.spec.vnc_port}"

    @property
    def helper_url(self) -> str:
        return f"http://127.0.0.1:{self.spec.helper_port}"

    def save(self, folder: Path) -> None:
        folders.write_private(folder / "vnc-password", self.credentials.vnc)
        folders.write_private(folder / "vm.json", self.model_dump_json(indent=2))


def root() -> Path:
    return user_data_path("omnitool", appauthor=False) / "vms"


def checked_name(name: str, kind: str) -> str:
    if not VM_NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a {kind}: use up to 32 small letters, digits, - and _.")
    return name


def _named_folders(parent: Path) -> list[Path]:
    return [path for path in parent.glob("*") if VM_NAME.fullmatch(path.name) and path.is_dir()]


@dataclass(frozen=True)
class Instance:
    name: str = DEFAULT_VM

    def __post_init__(self) -> None:
        checked_name(self.name, "VM")

    @staticmethod
    def all() -> list["Instance"]:
        return [Instance(path.name) for path in sorted(_named_folders(root()))]

    @property
    def folder(self) -> Path:
        return root() / self.name

    @property
    def storage(self) -> Path:
        """The disk and the firmware's variables, which only make sense together."""
        return self.folder / "storage"

    @property
    def oem(self) -> Path:
        return self.folder / "oem"

    @property
    def container(self) -> str:
        return f"omnibox-{self.name}"

    @property
    def desktop(self) -> str:
        """Its value for --desktop."""
        return "omnibox" if self.name == DEFAULT_VM else f"omnibox:{self.name}"

    @property
    def exists(self) -> bool:
        return self.folder.is_dir()

    @property
    def has_disk(self) -> bool:
        return any(self.storage.glob("data.*"))

    @property
    def ready_marker(self) -> Path:
        """Exists once the helper has answered from this disk."""
        return self.storage / "omnibox.ready"

    @property
    def installed(self) -> bool:
        return self.ready_marker.exists() or (self.storage / "windows.boot").exists()  # the image's own marker

    def command(self, verb: str) -> str:
        """A command to suggest to the user."""
        return f"`omnitool vm {verb}{'' if self.name == DEFAULT_VM else f' --name {self.name}'}`"

    def snapshot(self, tag: str) -> Path:
        return self.folder / "snapshots" / checked_name(tag, "snapshot")

    def snapshots(self) -> list[str]:
        """Oldest first."""
        found = _named_folders(self.folder / "snapshots")
        return [path.name for path in sorted(found, key=lambda path: path.stat().st_mtime_ns)]

    def load(self) -> Record:
        if not self.exists:
            raise InputError(f"There is no VM named {self.name}. Make it with {self.command('create')}.")
        path = self.folder / "vm.json"
        try:
            fields = json.loads(path.read_bytes())
            if fields.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
                raise InputError(f"The VM {self.name} was made by a newer omnitool. Upgrade this one.")
            return Record.model_validate(fields)
        except (OSError, ValueError, AttributeError, TypeError):  # whose text would quote the passwords
            raise StorageError(
                f"{path} is missing or damaged. Put it back, or erase the VM with {self.command('delete --purge')}."
            ) from None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other commands off this VM, and first finishes whatever an interrupted one left."""
        try:
            root().mkdir(parents=True, exist_ok=True)
            root().chmod(0o700)
            with FileLock(root() / f"{self.name}.lock", timeout=1):
                snapshots = [path.with_suffix("") for path in self.folder.glob("snapshots/*.*")]
                for target in (self.folder, self.storage, self.oem, *snapshots):
                    folders.recover(target)
                yield
        except Timeout:
            raise DesktopError(f"Another command is working on the VM {self.name}. Wait for it to end.") from None
        except OSError as error:
            remedy = " Make yourself its owner with `sudo chown`." if isinstance(error, PermissionError) else ""
            raise StorageError(f"Cannot use {error.filename or self.folder}: {error.strerror}.{remedy}") from None
