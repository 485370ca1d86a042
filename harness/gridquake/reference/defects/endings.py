"""Defects in how an agent handles the end of a job."""

from .. import api
from ..agent import Agent
from ..machine import Process


class NeverSendsSigkill(Agent):
    def _kill_if_still_running(self, attempt: str) -> None:
        return


class LeavesChildren(Agent):
    def _clear_up_after(self, runner: Process) -> None:
        return


class ReadsOnlyTheExitStatus(Agent):
    def _outcome(self, status: int) -> api.Outcome:
        # The runner is a shell, which reports a signal as 128 plus the signal's number.
        return super()._outcome(0 if 128 < status < 160 else status)


class ReportsOnce(Agent):
    def _endings_to_report(self) -> dict[str, api.Outcome]:
        news, self._ended = self._ended, {}
        return news
