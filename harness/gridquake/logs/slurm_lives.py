"""What the logs of all Slurm's daemons share: the form of a line, and how a daemon starts, stops and dies."""

import re
from math import inf
from typing import ClassVar

from msgspec.structs import replace

from gridquake.logs.clock import ISO, SYSLOG
from gridquake.logs.ruled import RuledReader, rule
from gridquake.logs.signs.table import Entry, Meaning

STAMP = rf"\[(\d{{4}}-[\d-]{{5}}T[\d:.+Z-]++|{ISO}|{SYSLOG})[^\]]*+\] "
RECONFIGURE_S = 60
_LONGEST_START_S = 3600
_HELPER = re.compile(r"(?P<slurmscriptd>slurmscriptd(?:\[\d+\])?: )|slurmstepd(?:-\S+|\[\d+\])?: |\] \[\w+\.\w+\] ")
# A second copy of a daemon fails like this, and the first copy goes on.
_SECOND_COPY = re.compile(r"Address already in use|already is listening")
_GAVE_UP = Entry(
    "crash",
    "The {daemon} daemon gave up in the middle of its work.",
    lines=(),
    next="Read the daemon's errors just before this line, and check that the daemon has started again.",
)
_KILLED = replace(_GAVE_UP, what="The {daemon} daemon was killed.", next="")
_UNIT_TITLES = {"controller": "slurmctld", "node": "slurmd", "DBD": "slurmdbd"}


def programs(*names: str) -> re.Pattern[str]:
    return re.compile(rf"(?:\S*/)?(?:{'|'.join(names)}|munged)\b|systemd")


class SlurmDaemon(RuledReader):
    scheduler = "slurm"
    # The program, the level, the plugin and the function may each come before the message.
    head = rf"{STAMP}(?:\d+\(0x\w+\) )?+(?:[\w/]++: ++)*+"
    seam = re.compile(rf"(?<=\S) +(?=\[(?:{ISO}|{SYSLOG})\] )")
    daemon: ClassVar[str]

    def _begin(self) -> None:
        super()._begin()
        # For each host: whether the daemon has finished starting, if the log says so.
        self._working: dict[str, bool] = {}
        self._starting_since: dict[str, float] = {}
        self._reconfigured_at: dict[str, float] = {}
        # The hosts where a reconfigure has started a new process, and the old process has not yet left.
        self._handing_over: set[str] = set()

    @rule(
        r"Terminate signal|Slurmd shutdown completing|Caught SIG\w+\. Shutting down|Restarting self"
        r"|(?:Performing|Processing) (?:background )?RPC: REQUEST_SHUTDOWN|Node reboot request|Primary has come back"
    )
    def _stopping_by_order(self) -> None:
        self.daemon_told_to_stop(self.daemon)
        self._now_works(False)

    @rule(r"Reconfigure signal|Processing Reconfiguration")
    def _reconfiguring(self) -> None:
        self._reconfigured_at[self.host] = self.earliest

    @rule(r"Attempting to reconfigure|Caught SIGHUP")
    def _forking_to_reconfigure(self) -> None:
        """Since release 23.11, a reconfigure starts a new process. If that process fails, the old process goes on."""
        self._reconfiguring()
        self._now_works(False)

    @rule(r"Relinquishing control")
    def _handed_over(self) -> None:
        if self.host in self._handing_over:
            self._handing_over.remove(self.host)
        else:
            self._reconfiguring()

    @rule(r"Resuming operation, reconfigure failed")
    def _resumed(self) -> None:
        self._reconfigured_at.pop(self.host, None)
        self._handing_over.discard(self.host)
        self._up.add((self.host, self.daemon))
        self._now_works(True)

    @rule(r"(Stopping|Starting) (?:slurm\w+\.service - )?Slurm (controller|node|DBD)")
    def _ordered_by_systemd(self, order: str, title: str) -> None:
        if _UNIT_TITLES[title] == self.daemon:
            self._now_works(False)
            if order == "Stopping":
                self._stopping_by_order()

    @property
    def own_daemon(self) -> str:
        """A daemon's helper processes write to the same log."""
        helper = _HELPER.search(self.line)
        return (helper.lastgroup or "slurmstepd") if helper else self.daemon

    @property
    def _is_working(self) -> bool:
        """An excerpt may lack the line that says that a start is complete."""
        return self._working.get(self.host, "attempts" in self.sees or "jobs" in self.sees) or (
            self.earliest - self._starting_since.get(self.host, inf) > _LONGEST_START_S
        )

    def _now_works(self, is_working: bool) -> None:
        self._working[self.host] = is_working
        self._starting_since.pop(self.host, None)

    def tell(self, meaning: Meaning) -> None:
        """The table cannot know whether a daemon that ends was starting, working or stopping."""
        entry, line = meaning.entry, self.line
        daemon = meaning.parts.get("daemon") or (entry and entry.daemon) or self.own_daemon
        key = self.host, daemon
        if entry and "status=9/KILL" in line and daemon == self.daemon and key not in self._stopping:
            meaning = meaning._replace(entry=_KILLED)
        elif entry and entry.kind == "cannot-start" and not (self._is_working and _SECOND_COPY.search(line)):
            was_working = self._is_working if daemon == self.daemon else daemon in ("slurmstepd", "slurmscriptd")
            if was_working and ("fatal: " in line or "ain process exited" in line):
                meaning = meaning._replace(entry=_GAVE_UP)
            self._up.discard(key)
            self._starting_since.pop(self.host, None)
        super().tell(meaning)

    def daemon_crashed(self, daemon: str) -> None:
        super().daemon_crashed(daemon)
        if daemon == self.daemon:
            self._now_works(False)

    def _launched(self) -> bool:
        """Records a daemon's start, and returns whether the previous daemon ended in good order."""
        if self.earliest - self._reconfigured_at.pop(self.host, 0) < RECONFIGURE_S:
            self.daemon_told_to_stop(self.daemon)
            self._handing_over.add(self.host)
        orderly = (self.host, self.daemon) in self._stopping
        self._now_works(False)
        self._starting_since[self.host] = self.earliest
        self.daemon_started(self.daemon)
        return orderly
