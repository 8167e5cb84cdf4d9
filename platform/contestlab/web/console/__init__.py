"""The researcher's console. Every route is behind the login."""

from contestlab.web.console import design, overview, people, preview, results
from contestlab.web.console.common import blueprint

__all__ = ["blueprint", "design", "overview", "people", "preview", "results"]
