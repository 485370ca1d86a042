"""Reads HTCondor's MasterLog, StartLog, SchedLog and ShadowLog. One reader reads all, as an excerpt may mix them."""

import re

from gridquake.history import events
from gridquake.history.recent import forget_oldest
from gridquake.logs.clock import ISO, SLASHED, SYSLOG, UNIX
from gridquake.logs.ruled import RuledReader, rule
from gridquake.logs.wrappings import ELISION, NOT_SYSLOG

_STAMP = rf"{SLASHED}|{ISO}|{UNIX}|(?<=\[){SYSLOG}"
# After the stamp: (pid:7), (fd:3), (D_ALWAYS) and the like.
_HEAD = rf"\[?\(?({_STAMP})[\])]? {NOT_SYSLOG}(?:\((?:[a-z]+:|D_)[^)]*\) )*"
_SLOT = r"(?:((?:slot|vm)[\d_]+)(?:\[\S*\])?: )?"
_JOB = r"(\d+\.\d+)"
_FATAL_SIGNAL = re.compile(r"Caught signal (?:4|6|7|8|11)\b")
# HTCondor's other daemons each serve one job, and exit when that job ends.
_DAEMONS = ("master", "schedd", "startd", "collector", "negotiator")
# A daemon exits with this status to ask not to be restarted.
_NO_RESTART = 99
# The outcome for each exit status of a shadow. Any other status is an interruption.
_SHADOW: dict[int, events.Outcome | None] = {100: "succeeded", 115: "succeeded", 107: None, 112: None}
_SHADOW |= dict.fromkeys((4, 44, 103, 105, 106, 108, 110), "failed")


class DaemonLog(RuledReader):
    format = "HTCondor daemon log"
    scheduler = "htcondor"
    programs = re.compile("(?:ht)?condor")
    head = _HEAD
    signature = re.compile(
        rf"{_HEAD}(?:(?:slot|vm)[\d_]+: |Changing (?:state|activity)|The [A-Z_]+ \(pid \d+\)|Shadow pid \d"
        r"|Started shadow|Sent SIG\w+ to |.*(?:DaemonCore|condor_[a-z]+\b))"
    )
    seam = re.compile(rf"(?<=\S) +(?=(?:{SLASHED}|{ISO}) +\S)")

    def _begin(self) -> None:
        super()._begin()
        self._own_daemon = ""
        self._claimed: set[tuple[str, str]] = set()
        self._partitionable: set[tuple[str, str]] = set()
        self._shadows: dict[str | None, str] = {}
        # The daemons that exited cleanly without an order.
        self._left: set[tuple[str, str]] = set()

    def _take_wrapped(self, line: str) -> bool:
        if ELISION.match(line):
            # Any claim may have ended in the lines that were left out.
            self._forget_claims()
        elif _FATAL_SIGNAL.match(line):
            # The signal handler writes no stamp.
            self.catch_up()
            self._fatal_signal()
            return True
        return super()._take_wrapped(line)

    @rule(rf"{_SLOT}Changing (?:state|activity|state and activity): (\S+) -> (\S+)")
    def _slot_changes(self, slot: str | None, before: str, after: str) -> None:
        slot = slot or "slot1"
        parent, dynamic, _ = slot.partition("_")
        if dynamic and (self.host, parent) not in self._partitionable:
            # A partitionable slot's claim stays idle by design, while its dynamic slots do the work.
            self._claim(parent, "released", known_since_last_seen=False)
            self._partitionable.add((self.host, parent))
        if after in ("Claimed", "Claimed/Idle") or (after == "Idle" and before in ("Busy", "Suspended")):
            self._claim(slot, "released", known_since_last_seen=False)
            self._claim(slot, "idle")
        elif after.removeprefix("Claimed/") in ("Busy", "Suspended", "Retiring"):
            self._claim(slot, "busy", known_since_last_seen=before.endswith("Idle"))
        else:
            self._claim(slot, "released", known_since_last_seen=before.startswith("Claimed"))

    def _claim(self, slot: str, state: events.ClaimState, *, known_since_last_seen: bool = True) -> None:
        key = self.host, slot
        if key in self._partitionable or (state == "released" and key not in self._claimed):
            return
        self._claimed.discard(key) if state == "released" else self._claimed.add(key)
        self.sees.add("claims")
        self.emit(event := events.ClaimSeen(slot, self.host, state))
        if not known_since_last_seen:
            # The line that ended the claim's idle time is missing, so the idle time may have ended at any moment.
            event.earliest = 0

    def _forget_claims(self) -> None:
        for host, slot in sorted(self._claimed):
            if host == self.host:
                self._claim(slot, "released", known_since_last_seen=False)

    def finish(self) -> None:
        if len(self.hosts_named) > 1:
            # Later lines from another host say nothing about this host's claims.
            for host in sorted(self.hosts_named):
                self.host = host
                self._forget_claims()
        super().finish()
        self._forget_claims()

    @rule(r"\*{20}")
    def _banner(self) -> None:
        self._forget_claims()

    @rule(r"\*\* condor_(\w+)(?:\.exe)? \(CONDOR_\w+\) STARTING UP")
    def _starting_up(self, daemon: str) -> None:
        self._forget_claims()
        self._own_daemon = daemon
        if daemon in _DAEMONS:
            if daemon == "master":
                # The previous master's children ended with that master.
                self._up = {key for key in self._up if key[0] != self.host or key[1] == daemon}
            self.daemon_started(daemon)

    @rule(r"\*\*\*\* condor_(\w+)(?:\.exe)? \(condor_\w+\) (?:pid \d+ )?EXITING WITH STATUS (\d+)")
    def _exiting(self, daemon: str, status: str) -> None:
        self._forget_claims()
        if daemon in _DAEMONS:
            self.daemon_exited(daemon, 0 if int(status) == _NO_RESTART else int(status))

    @rule(r"Got SIG(?:TERM|QUIT)\.|Restarting master|Doing exec\(")
    def _told_to_stop(self) -> None:
        self.daemon_told_to_stop(self._own_daemon)

    @rule(r'ERROR ".*" at line \d+ in file (\S*)')
    def _fatal_error(self, source_file: str) -> None:
        named = re.search(r"condor_(\w+)\.V6", source_file)
        self._died(self._own_daemon or (named[1] if named else ""))

    @rule(_FATAL_SIGNAL.pattern)
    def _fatal_signal(self) -> None:
        self._died(self._own_daemon)

    def _died(self, daemon: str) -> None:
        if daemon in _DAEMONS:
            self._forget_claims()
            self._stopping.discard((self.host, daemon))
            self.daemon_exited(daemon, None)

    @rule(r'Started (?:DaemonCore )?process "[^"]*condor_(\w+)')
    def _child_started(self, daemon: str) -> None:
        if (self.host, daemon) in self._left:
            self._left.remove((self.host, daemon))
            what = (
                f"The {daemon} daemon left cleanly with no order in the log, and was started again. "
                "The log does not show the command."
            )
            self.emit(events.Sign(what, "ignored-command", self.named_host, invariant="drain-by-address"))
        self.daemon_started(daemon, supervised=True)

    @rule(r"Sent (?:SIGTERM|SIGQUIT|SIGKILL|signal (?:3|9|15)) to (\w+) \(pid")
    def _child_told_to_stop(self, name: str) -> None:
        self.daemon_told_to_stop(name.lower())

    @rule(r"The (\w+) \(pid \d+\) (?:exited with status (\d+)|died due to \D*(\d*)|was killed because)")
    def _child_exited(self, name: str, status: str | None, signal: str | None) -> None:
        daemon, code = name.lower(), int(status) if status else -int(signal) if signal else None
        if code not in (0, -3, -9, -15):
            # An order to stop does not excuse a crash during the shutdown.
            self._stopping.discard((self.host, daemon))
        if not self.daemon_exited(daemon, 0 if code == _NO_RESTART else code) and code == 0:
            self._left.add((self.host, daemon))

    @rule(rf"Started shadow for job {_JOB} on (?:\S+@)?(\S+)(?:.*shadow pid = (\d+))?")
    def _shadow_started(self, job: str, host: str, pid: str | None) -> None:
        self._shadows[pid] = job
        forget_oldest(self._shadows)
        self.started(job, host)

    @rule(rf"Shadow pid (\d+) switching to job {_JOB}")
    def _shadow_reused(self, pid: str, job: str) -> None:
        self._shadow_started(job, "", pid)

    @rule(r"Shadow pid (\d+) died with")
    def _shadow_died(self, pid: str) -> None:
        self.ended(self._shadows.pop(pid, ""), "failed")

    @rule(rf"Shadow pid \d+ for job {_JOB} (?:exited with status|reports job exit reason) (\d+)")
    def _shadow_ended(self, job: str, status: str) -> None:
        outcome = _SHADOW.get(int(status), "interrupted")
        self.ended(job, outcome) if outcome else self.put_back(job)

    @rule(rf"\({_JOB}\) \(\d+\): ?Request to run on (?>(?:\S+@)?(\S+)).* was ACCEPTED")
    def _accepted(self, job: str, host: str) -> None:
        self.started(job, host)

    @rule(rf"\({_JOB}\) \(\d+\): ?\*\*\*\* condor_shadow .*EXITING WITH STATUS (\d+)")
    def _shadow_exiting(self, job: str, status: str) -> None:
        self._shadow_ended(job, status)

    @rule(r"(\w+) universe: Ignoring unsupported action \(\d+ (\w+)\)")
    def _ignoring(self, universe: str, action: str) -> None:
        what = f"A {universe.lower()} job has its {action.lower()} ignored. The log does not show the reply."
        self.emit(events.Sign(what, "ignored-command", self.named_host, invariant="honest-ack"))

    @property
    def own_daemon(self) -> str:
        return self._own_daemon
