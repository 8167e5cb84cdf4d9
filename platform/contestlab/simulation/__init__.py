"""Scripted participants. They are always marked as simulated, and say nothing about people."""

from contestlab.simulation.behaviour import Behaviour
from contestlab.simulation.runner import simulate

__all__ = ["Behaviour", "simulate"]
