"""A client for the Hnefi tafl engine. It has no rules of its own: it asks the engine."""

from .analysis import Analysis, Analyst, Candidate
from .board import Board
from .engine import Engine, Game, Solution
from .process import HnefiError

__all__ = ["Analysis", "Analyst", "Board", "Candidate", "Engine", "Game", "HnefiError", "Solution"]
