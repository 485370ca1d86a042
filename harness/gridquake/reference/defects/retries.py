"""After Arvados bug 22617: the dispatcher requeued a container each time that its runner exited."""

from ..settings import Settings


def requeue_at_once(failures: int, settings: Settings) -> float:
    return 0.0
