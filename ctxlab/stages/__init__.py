"""The stages of the pipeline. Under `flood`, a request meets them in this order:

cut.py, micro.py     1  shorten tool results
notes.py, auto.py    2  keep notes, and compact at the line (idle.py runs while the user is away)
block.py             3  stop a request that is too large
collapse.py, reactive.py  4  make room after the API has refused

The numbers are the stages' `level`. turn.py is what each one is given.
"""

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
