"""Starts clusters, waits until they are ready, and removes them."""
