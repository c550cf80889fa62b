"""Routines: learn one from a run, and play it with no model, once or over rows."""

from omnitool.routines.batch import Order, play, prepare
from omnitool.routines.files import dump_routine, load_routine, parse_routine, save_routine
from omnitool.routines.learning import learn
from omnitool.routines.outcome import RowResult
from omnitool.routines.player import Manner
from omnitool.routines.proving import can_prove, prove
from omnitool.routines.results import Batch
from omnitool.routines.routine import Routine

__all__ = [
    "Batch",
    "Manner",
    "Order",
    "Routine",
    "RowResult",
    "can_prove",
    "dump_routine",
    "learn",
    "load_routine",
    "parse_routine",
    "play",
    "prepare",
    "prove",
    "save_routine",
]
