"""The one answer of a scheduler that is neither yes nor silence."""


class Refusal(Exception):
    """The scheduler said no."""
