"""A seeded synthetic bank whose clients follow five overlapping personas."""

from banksom.simulation.bank import Shift, SimulatedBank, simulate
from banksom.simulation.personas import PERSONAS
from banksom.simulation.spending import CATEGORIES, LEADING_CATEGORIES

__all__ = ["CATEGORIES", "LEADING_CATEGORIES", "PERSONAS", "Shift", "SimulatedBank", "simulate"]
