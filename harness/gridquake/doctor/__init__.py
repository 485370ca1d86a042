"""Checks this machine, and tries each thing that a scheduler's folder declares."""
