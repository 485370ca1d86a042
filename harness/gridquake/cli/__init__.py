"""The `gridquake` command."""
