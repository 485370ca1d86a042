"""The error for a request that a scheduler has answered with a refusal."""


class Refusal(Exception):
    """The scheduler refused the request."""
