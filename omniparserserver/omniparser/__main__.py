"""python -m omniparserserver.omniparser download [FOLDER]"""

import argparse
import shlex
from pathlib import Path

from platformdirs import user_data_path

from omniparserserver.omniparser.download import download
from omnitool.errors import InputError


def main() -> None:
    flags = argparse.ArgumentParser(
        prog="python -m omniparserserver.omniparser", description="Fetch OmniParser's weights."
    )
    flags.add_argument("command", choices=["download"])
    flags.add_argument(
        "folder", nargs="?", type=Path, default=user_data_path("omnitool") / "omniparser", help="default: %(default)s"
    )
    try:
        server_flags = download(flags.parse_args().folder)
    except InputError as error:
        flags.exit(error.exit_code, f"{error}\n")
    except KeyboardInterrupt:
        flags.exit(130)
    print(f"Start the parser with:\npython -m omniparserserver {shlex.join(server_flags)}")


if __name__ == "__main__":
    main()
