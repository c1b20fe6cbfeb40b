"""The flood-control stages, one to a file, in the order in which a request meets them."""

from ctxlab.stages.auto import AutoCompact
from ctxlab.stages.block import BlockRequest
from ctxlab.stages.collapse import ContextCollapse
from ctxlab.stages.cut import Cap, CutOnArrival
from ctxlab.stages.idle import IdleCompact
from ctxlab.stages.micro import ClearResults, MicroCompact
from ctxlab.stages.notes import TakeNotes
from ctxlab.stages.reactive import ReactiveCompact
from ctxlab.stages.recipe import Recipe
from ctxlab.stages.shorten import shorten
from ctxlab.stages.sliding import SlidingWindow
from ctxlab.stages.turn import Stage, Turn

__all__ = [
    "AutoCompact",
    "BlockRequest",
    "Cap",
    "ClearResults",
    "ContextCollapse",
    "CutOnArrival",
    "IdleCompact",
    "MicroCompact",
    "ReactiveCompact",
    "Recipe",
    "SlidingWindow",
    "Stage",
    "TakeNotes",
    "Turn",
    "shorten",
]
