"""Turns the judge's answers into the verdict of a run."""
