"""Presents results to people and to programs, in the terminal, as JSON and as HTML."""
