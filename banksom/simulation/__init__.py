"""A seeded synthetic bank whose clients follow five overlapping personas."""

from banksom.simulation.bank import Shift, SimulatedBank, simulate
from banksom.simulation.personas import PERSONAS

__all__ = ["PERSONAS", "Shift", "SimulatedBank", "simulate"]
