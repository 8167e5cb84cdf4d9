"""Online studies of whether people can tell when a machine-learning decision is unjustified."""

from contestlab.errors import UserError

__version__ = "1.0.0"
__all__ = ["UserError", "__version__"]
