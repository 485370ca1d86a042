"""Scenario files as `chaos` tests, and the `cluster` fixture."""
