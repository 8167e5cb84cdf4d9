"""Read people's files, and describe their columns."""

from contestlab.tables.conditions import Condition
from contestlab.tables.dataset import Dataset
from contestlab.tables.feature import Feature

__all__ = ["Condition", "Dataset", "Feature"]
