"""The data card. Its head tells `datasets` where each set lies."""

from importlib.resources import files
from typing import Any

import yaml

from omnitool.errors import one_line


def card(report: dict[str, Any]) -> str:
    rows = report["rows"]
    configs = [
        {"config_name": kind, "data_files": [{"split": split, "path": f"{kind}/{split}/*"} for split in counts]}
        for kind, counts in rows.items()
    ]
    head = {"annotations_creators": ["machine-generated"], "tags": ["model-labelled", "gui"], "configs": configs}
    reasons = [(kind, *pair) for kind, counts in report["left_out"].items() for pair in counts.items()]
    text = files("omnitool.datasets").joinpath("card.md").read_text("utf-8")
    return text.format(
        head=yaml.safe_dump(head, sort_keys=False),
        runs=report["runs"],
        rows=_table((kind, counts.get("train", 0), counts.get("test", 0)) for kind, counts in rows.items()),
        outcomes=_table(report["outcomes"].items()),
        authors=_table(report["authors"].items()),
        left_out=_table(reasons),
    )


def _table(rows: Any) -> str:
    plain = str.maketrans(dict.fromkeys("|<>[]`", " "))  # a model's name comes from a run's file
    return "\n".join("| " + " | ".join(one_line(str(cell)).translate(plain) for cell in row) + " |" for row in rows)
