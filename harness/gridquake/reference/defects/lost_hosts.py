"""Defects in how the scheduler handles a silent host."""

from .. import api
from ..machine import Process
from ..master.daemon import Master
from ..master.hosts import Host
from ..master.pool import Pool
from ..settings import Settings
from ..supervisor import Supervisor


def give_up_after_missed_heartbeats(settings: Settings) -> float:
    """Gives up on a host too early, so a job is rerun while its first attempt may still be alive."""
    return 3 * settings.heartbeat_s


def take_silence_for_success() -> api.Outcome:
    return "succeeded"


class DropsOnlyTheClaims(Pool):
    def _lose_attempts(self, host: Host, now: float) -> None:
        host.claims = [claim for claim in host.claims if not claim.busy]


class TimesByTheWallClock(Master):
    def _now(self) -> float:
        return self._machine.wall_clock()

    async def _heartbeat(self, beat: api.Heartbeat) -> api.Orders:
        """Checks the time-outs first, so a heartbeat that seems late cannot save its host."""
        async with self._change():
            self._pool.give_up_on_silent_hosts(self._now())
        return await super()._heartbeat(beat)


class LeavesFencingToTheAgent(Supervisor):
    async def _fence(self, process: Process) -> None:
        return
