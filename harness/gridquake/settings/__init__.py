"""Reads a project's own defaults from the project's `pyproject.toml`."""
