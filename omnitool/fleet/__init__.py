"""Jobs across many desktops, in this process or on a Ray cluster."""

from omnitool.fleet.parts import Driver, Halt, Seat, Worker
from omnitool.fleet.pool import Fleet
from omnitool.fleet.spreading import Spread, spread

__all__ = ["Driver", "Fleet", "Halt", "Seat", "Spread", "Worker", "spread"]
