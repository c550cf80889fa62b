"""Makes the desktop `sandbox:invoices`, which opens the invoice program whenever it starts."""

import shutil
from pathlib import Path

from omnitool import Settings, wiring


def install(settings: Settings) -> Path:
    """Returns where the program keeps its database."""
    places = wiring.sandbox(settings).places
    places.kit.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("invoices.py"), places.kit)
    (places.kit / "start.sh").write_text("exec python3 /opt/kit/invoices.py --geometry +300+80\n")
    return places.home / "invoices.sqlite"


if __name__ == "__main__":
    print(f"Use it with --desktop sandbox:invoices. Its database: {install(Settings(desktop='sandbox:invoices'))}")
