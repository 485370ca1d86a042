"""Judges what is already on disk: saved histories, and schedulers' own logs."""
