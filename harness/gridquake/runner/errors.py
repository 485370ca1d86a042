"""The ways in which a run stops short."""


class Abandoned(Exception):
    """The test cannot go on. What has happened so far is still judged."""


class Unsupported(Exception):
    """The scheduler or the runtime lacks something that the test uses."""
