"""The exceptions that stop a run before its last step."""


class Abandoned(Exception):
    """The test cannot go on. What has happened so far is still judged."""


class Unsupported(Exception):
    """The scheduler or the runtime lacks something that the test uses."""
