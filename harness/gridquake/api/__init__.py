"""The API for tests that are written in Python."""
