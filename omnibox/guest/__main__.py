"""python __main__.py SETTINGS.json"""

import sys
from pathlib import Path

if not __package__:
    # Started by its path, since Windows' embeddable Python takes no module path from outside.
    sys.path.insert(0, str(Path(__file__).parents[1]))
    __package__ = Path(__file__).parent.name

from . import tree

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"usage: {__doc__}")
    if sys.argv[1] == tree.WORKER_FLAG:
        tree.work()
    else:
        from . import server  # slow to import, and the worker has no use for it

        server.serve(Path(sys.argv[1]))
