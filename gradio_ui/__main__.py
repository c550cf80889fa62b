"""python -m gradio_ui: the same as `omnitool ui`."""

import sys

from omnitool.cli import main

main(["ui", *sys.argv[1:]])
