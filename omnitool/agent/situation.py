"""What a decider is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from omnitool.runs.step import Step
from omnitool.screen import Screen


@dataclass(frozen=True)
class Situation:
    task: str
    steps: Sequence[Step]
    screen: Screen
    """With secrets masked, like everything here."""
    offers: Mapping[str, str] = field(default_factory=dict)
    """The verbs that only some desktops or runs have, each with how to use it."""
    background: Mapping[str, str] = field(default_factory=dict)
    """Titled sections that seldom change in a run: criteria, secrets' names, lessons, the user's messages."""
    memory: Sequence[str] = ()
    """Notes and values read, however long ago."""
    advice: Sequence[str] = ()
    """For this step only."""
