"""A labelled screen, on disk as raw pixels beside a JSON file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from omnitool.screen import Pixels
from training.assets import DATA

Edges = tuple[float, float, float, float]


@dataclass
class Label:
    box: Edges
    """For text, from 1.2 capital heights above the baseline to 0.35 below it. For a control, what is drawn."""
    role: str | None
    """None where the truth is not known."""
    states: list[str] = field(default_factory=list)
    hit: Edges | None = None
    """The area that takes the click, where it is larger than what is drawn."""
    text: str | None = None


@dataclass
class Sample:
    pixels: Pixels
    texts: list[Label]
    controls: list[Label]
    ignored: list[Edges]
    """Where something is drawn whose truth is not known."""

    def save(self, kind: str, name: str) -> None:
        (DATA / kind).mkdir(exist_ok=True)
        np.save(DATA / kind / f"{name}.npy", self.pixels)
        labels = {"texts": list(map(asdict, self.texts)), "controls": list(map(asdict, self.controls))}
        (DATA / kind / f"{name}.json").write_text(json.dumps(labels | {"ignored": self.ignored}))

    @classmethod
    def load(cls, path: Path) -> "Sample":
        labels = json.loads(path.read_text())
        texts, controls = ([Label(**label) for label in labels[key]] for key in ("texts", "controls"))
        return cls(np.load(path.with_suffix(".npy"), mmap_mode="r"), texts, controls, labels["ignored"])


def load_all(kind: str) -> list[Sample]:
    return [Sample.load(path) for path in sorted((DATA / kind).glob("*.json"))]
