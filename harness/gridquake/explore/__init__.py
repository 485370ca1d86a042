"""Finds and shrinks bugs for which nobody wrote a scenario, using only what the scheduler declares."""
