"""The kinds of help that a participant can get. A plug-in subclasses `Assistance`."""

from contestlab.assistance.base import Assistance, Materials, Prepared
from contestlab.settings import Settings

__all__ = ["Assistance", "Materials", "Prepared", "Settings"]
