"""Fills in what a history of format 1 does not say, so that such a history is judged by what was known of its run."""

from gridquake.history.events import Event, ExpectationBroken, FaultOrdered, MachineStalled
from gridquake.history.promises import Promise

UNSTATED_PROMISES = {"suspended_reruns": Promise(None, "the history is older than this promise")}
# The built-in faults that killed a daemon only once, at the time of format 1.
_STRUCK_ONCE = {"kill-daemon", "terminate-daemon", "restart-daemon", "power-off", "reboot", "upgrade"}
_CHANGED = {FaultOrdered, MachineStalled, ExpectationBroken}
_DAEMON_WAITED = "a daemon was waiting for the test machine's cores"


def upgraded(events: list[Event]) -> list[Event]:
    # Most blocks hold none of these, and this test is several times as fast as the loop.
    for event in () if _CHANGED.isdisjoint(map(type, events)) else events:
        if type(event) is FaultOrdered:
            event.may_repeat_unseen = event.name not in _STRUCK_ONCE
        elif type(event) is MachineStalled:
            event.is_whole = event.cause != _DAEMON_WAITED
        elif type(event) is ExpectationBroken:
            name = event.subject.rpartition(" ")[2]
            event.job, event.host = (None, name) if event.subject.startswith("host ") else (name, None)
    return events
