"""Ways for an agent to get a job's end wrong."""

from .. import api
from ..agent import Agent
from ..machine import Process


class NeverInsists(Agent):
    def _insist(self, attempt: str) -> None:
        return


class LeavesChildren(Agent):
    def _clear_up_after(self, runner: Process) -> None:
        return


class ReadsOnlyTheExitStatus(Agent):
    def _outcome(self, status: int) -> api.Outcome:
        # The runner is a shell, which reports a signal as 128 and its number.
        return super()._outcome(0 if 128 < status < 160 else status)


class ReportsOnce(Agent):
    def _news(self) -> dict[str, api.Outcome]:
        news, self._ended = self._ended, {}
        return news
