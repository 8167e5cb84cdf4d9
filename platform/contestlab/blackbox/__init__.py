"""Train or load a model, and ask it for decisions, neighbours and counterfactuals."""

from contestlab.blackbox.counterfactuals import Counterfactual, counterfactual
from contestlab.blackbox.models import Model, load_function, train
from contestlab.blackbox.neighbours import nearest

__all__ = ["Counterfactual", "Model", "counterfactual", "load_function", "nearest", "train"]
