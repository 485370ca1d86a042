"""A project's own defaults, in its `pyproject.toml`."""
