"""python -m training STAGE...: each stage goes on from where it was stopped."""

import argparse
from collections.abc import Callable
from functools import partial
from importlib import import_module

STEPS = {"detector": 33_000, "reader": 32_000, "namer": 12_000, "inspector": 8_000}


def assets(seed: int) -> None:
    from training.assets import unpack

    unpack()


def programs(seed: int) -> None:
    from training.programs.capture import CASTS, capture
    from training.programs.label import label_captures

    for split in CASTS:
        capture(split, seed)
        label_captures(split)


def pages(seed: int) -> None:
    from training.pages.render import render
    from training.pages.screens import desktop, text_sheet

    render("pages", desktop, 2200, seed)
    render("sheets", text_sheet, 950, seed)
    render("pages-test", desktop, 40, seed, per_browser=4)
    render("sheets-test", partial(text_sheet, split="test"), 12, seed, per_browser=1)


def train(name: str, seed: int) -> None:
    import_module(f"training.{name}").train(STEPS[name], seed)


STAGES: dict[str, Callable[[int], None]] = {"assets": assets, "programs": programs, "pages": pages}
STAGES |= {name: partial(train, name) for name in STEPS}

if __name__ == "__main__":
    flags = argparse.ArgumentParser(prog="python -m training", description="Rebuild the files in weights/.")
    flags.add_argument("stages", nargs="+", choices=[*STAGES, "all"])
    flags.add_argument("--seed", type=int, default=0)
    options = flags.parse_args()
    for stage in STAGES if "all" in options.stages else options.stages:
        STAGES[stage](options.seed)
