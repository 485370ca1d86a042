"""The ways in which a run stops short."""

from gridquake.history.errors import InputError


class Abandoned(Exception):
    """The test cannot go on. What has happened so far is still judged."""


class Unsupported(Exception):
    """The scheduler or the runtime lacks something that the test uses."""


class NoSuchHost(InputError):
    """A mistake in a user's own scenario. In a built-in one, it only means that this cluster is another shape."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name
