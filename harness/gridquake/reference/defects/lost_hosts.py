"""Ways to be wrong about a host that has gone silent."""

from .. import api
from ..settings import Settings


def give_up_after_missed_heartbeats(settings: Settings) -> float:
    """A job is then rerun while its first attempt may still be alive."""
    return 3 * settings.heartbeat_s


def take_silence_for_success() -> api.Outcome:
    return "succeeded"
