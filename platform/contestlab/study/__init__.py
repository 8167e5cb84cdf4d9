"""A study's config, items, assignment, participant's path and validity checks."""
