"""Finds bugs that nobody wrote a scenario for, and shrinks them. It knows only what a scheduler declares."""
