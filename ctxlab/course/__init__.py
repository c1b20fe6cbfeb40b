"""What the lessons import beside the real API: bets, controls, small charts and checks."""

from ctxlab.course.bets import Bet
from ctxlab.course.checks import check
from ctxlab.course.controls import vary
from ctxlab.course.experiments import kept
from ctxlab.course.pictures import bars, lines
from ctxlab.course.shown import source

__all__ = ["Bet", "bars", "check", "kept", "lines", "source", "vary"]
