"""Ways to retry for ever."""

from .. import api
from ..settings import Settings


def requeue_at_once(failures: int, settings: Settings) -> float:
    """After Arvados bug 22617: the dispatcher requeued a container each time that its runner exited."""
    return 0.0


def overlook_failed_launches(outcome: api.Outcome) -> bool:
    """As in HTCondor 23.9, where a job that never ran has used none of its retries."""
    return outcome != "launch-failed"
