"""Chooses and generates runs, shares them out between machines, and runs them side by side."""
