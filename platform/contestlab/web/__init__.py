"""The web applications: a study with its console, and the challenge desk."""

from contestlab.web.app import create_app

__all__ = ["create_app"]
