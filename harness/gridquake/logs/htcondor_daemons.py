"""Reads HTCondor's daemon logs, and dagman.out. One reader reads them all, because an excerpt may mix them."""

import re
from math import inf

from msgspec.structs import replace

from gridquake.history import events
from gridquake.history.recent import forget_oldest
from gridquake.logs import htcondor_fatal as fatal
from gridquake.logs.clock import ISO, SLASHED, SYSLOG, UNIX
from gridquake.logs.htcondor_slots import Slots
from gridquake.logs.ruled import RuledReader, rule
from gridquake.logs.signs.table import Entry, Meaning
from gridquake.logs.wrappings import ELISION, NOT_SYSLOG, unwrap_syslog

_STAMP = rf"{SLASHED}|{ISO}|{UNIX}|(?<=\[){SYSLOG}"
# After the stamp: (pid:7), (fd:3), (D_ALWAYS) and the like.
_HEAD = rf"\[?\(?({_STAMP})[\])]? {NOT_SYSLOG}(?:\((?:[a-z]+:|D_)[^)]*\) )*"
_JOB = r"(\d+\.\d+)"
# A shadow writes its job and its process id before each message, and a local job's starter writes its job.
_OF_A_JOB = r"(?:\([\d?]+\.[\d?]+\) +(?:\(\d+\): ?)?)?"
# The signal handler writes no stamp, and neither does a daemon that has no log yet.
_FATAL_SIGNAL = re.compile(r"Caught signal (?:4|6|7|8|11)\b|Stack dump for process \d+ at timestamp (\d+)")
_FATAL_ERROR = re.compile(rf'{_OF_A_JOB}ERROR "(.*?)(?:" at line \d+ in file (\S*)|$)')
# The further lines of a message: an indented line, an attribute of a ClassAd, a stack frame, or a part of a table.
_CONTINUATION = re.compile(r"\s+\S|\w+ = |\S+\[0x[\da-f]+\]|\S+\) \[0x|Backtrace bt:|\[\d+\] |-----|Step +Matched")
# One of each of these writes its log, from its start to its exit. Many shadows, for example, share one log.
_DAEMONS = ("master", "schedd", "startd", "collector", "negotiator", "dagman")
# A daemon exits with this status to ask not to be restarted.
_NO_RESTART = 99
# A pool's daemons start in any order, so their first connections may fail. It takes this many times as many such lines
# to make an incident.
_STARTING_S, _STARTING_FACTOR = 10, 10
# The outcome for each exit status of a shadow. Any other status is an interruption.
_SHADOW: dict[int, events.Outcome | None] = {100: "succeeded", 115: "succeeded", 107: None, 112: None}
_SHADOW |= dict.fromkeys((4, 44, 103, 105, 106, 108, 110), "failed")


class DaemonLog(Slots, RuledReader):
    format = "HTCondor daemon log"
    scheduler = "htcondor"
    programs = re.compile("(?:ht)?condor")
    head = _HEAD
    signature = re.compile(
        r'Stack dump for process \d+ at |dprintf\(\) had a fatal|ERROR ".*" at line \d+ in file '
        rf"|{_HEAD}(?:(?:slot|vm)[\d_]+: |Changing (?:state|activity)"
        r"|The [A-Z_]+ \(pid \d+\)|Shadow pid \d"
        r"|Started shadow|Sent SIG\w+ to |\(\d+\.\d+\) \(\d+\):|ERROR \".*\" at line \d"
        r"|.*(?:DaemonCore|condor_[a-z]+\b|DAGMan))"
    )
    seam = re.compile(rf"(?<=\S) +(?=(?:{SLASHED}|{ISO}) +\S)")

    def _begin(self) -> None:
        super()._begin()
        self._own_daemon = ""
        self._starting_until = -inf
        self._shadows: dict[str | None, str] = {}
        # The shadows that the schedd itself has killed.
        self._killed: dict[str, None] = {}
        # The daemons that exited cleanly without an order.
        self._left: set[tuple[str, str]] = set()
        # The number of the last line in which a running daemon asked for its own stack dump.
        self._dump_asked_at = -1

    def _take_wrapped(self, line: str) -> bool:
        if ELISION.match(line):
            # Any claim may have ended in the lines that were left out.
            self.forget_claims()
        if super()._take_wrapped(line):
            return True
        if unwrap_syslog(line):
            return False
        return self._take_unstamped(line)

    def _take_unstamped(self, line: str) -> bool:
        """Reads a line that has no stamp."""
        if signal := _FATAL_SIGNAL.match(line):
            self.catch_up()
            if self.number != self._dump_asked_at + 1:
                self._fatal_signal(signal[1])
        elif (error := _FATAL_ERROR.match(line)) and error[2]:
            self.catch_up()
            self._fatal_error(*error.groups())
        elif re.match(r"\w+ = ", line):
            return True
        elif meaning := self.meaning_of(line):
            self.catch_up()
            self.tell(meaning)
        else:
            return bool(_CONTINUATION.match(line))
        return True

    @rule(
        r"Starter pid \d+ exited with status 0$"
        rf"|{_OF_A_JOB}(?:Failed to write ToE tag|About to exec |(?:Input|Output|Error) file: )",
        is_routine=True,
    )
    def _of_every_job(self) -> None:
        """These lines share words with signs of trouble, so the table would search each of them."""

    @rule(r"\*{20}")
    def _banner(self) -> None:
        self.forget_claims()

    @rule(r"(?:: )?\*\*? condor_(\w+)\S* (?:\(CONDOR_\w+\) )?STARTING UP")
    def _starting_up(self, program: str) -> None:
        self.forget_claims()
        self._own_daemon = daemon = _daemon_of(program)
        if daemon not in fatal.PER_JOB:
            self._starting_until = self.earliest + _STARTING_S
        if daemon in _DAEMONS:
            if daemon == "master":
                # The previous master's children ended with that master.
                self._up = {key for key in self._up if key[0] != self.host or key[1] == daemon}
            self.daemon_started(daemon)

    @rule(r"\*\*\*\* condor_(\w+)\S* \(condor_\w+\) (?:pid \d+ )?EXITING WITH STATUS (\d+)")
    def _exiting(self, program: str, status: str) -> None:
        self.forget_claims()
        if (daemon := _daemon_of(program)) in _DAEMONS:
            # DAGMan's status says how its DAG ended.
            self.daemon_exited(daemon, 0 if int(status) == _NO_RESTART or daemon == "dagman" else int(status))

    @rule(r"Got SIG(?:TERM|QUIT)\.|Restarting master|Doing exec\(")
    def _told_to_stop(self) -> None:
        self.daemon_told_to_stop(self.own_daemon)

    @rule(_FATAL_ERROR.pattern, is_routine=True)
    def _fatal_error(self, reason: str, source_file: str | None) -> None:
        daemon = fatal.daemon_of_error(self.line, source_file or "") or self.own_daemon
        cause = self.meaning_of(self.line)
        parts = (cause.parts if cause else {}) | {"reason": reason}
        if cause and cause.entry:
            self.tell(cause)
            if cause.entry.kind == "cannot-start" and daemon not in fatal.PER_JOB:
                # The daemon never ran. This also covers a second master that finds the first one running.
                self._up.discard((self.host, daemon))
                return
        if fatal.OWN_FAULT.search(reason) or daemon not in ("", *fatal.PER_JOB):
            self._crashed(fatal.daemon_at_fault(reason, daemon), parts)
        elif cause and not (cause.entry and cause.entry.at_least == 1 and daemon):
            self._tell(fatal.GAVE_UP if daemon else fatal.SOMEONE_GAVE_UP, **parts)

    @rule(r"ERROR: [^!]*! +Generating stack trace")
    def _dump_asked_for(self) -> None:
        self._dump_asked_at = self.number

    @rule(_FATAL_SIGNAL.pattern)
    def _fatal_signal(self, unix_time: str | None) -> None:
        if unix_time and not self.earliest:
            self.at(unix_time)
        self._crashed(self.own_daemon, {})

    def _crashed(self, daemon: str, parts: dict[str, str]) -> None:
        self.forget_claims()
        self._stopping.discard((self.host, daemon))
        self._tell(fatal.CRASH, daemon=daemon, **parts)

    def _tell(self, entry: Entry, **parts: str) -> None:
        self.tell(Meaning(entry, False, parts))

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

    @rule(r"The (\w+) \(pid \d+\) (exited with status (\d+)|died due to \D*(\d*).*|was killed because.*)")
    def _child_exited(self, name: str, how: str, status: str | None, signal: str | None) -> None:
        daemon, code = name.lower(), int(status) if status else -int(signal) if signal else None
        if code not in (0, -3, -9, -15):
            # An order to stop does not excuse a crash during the shutdown.
            self._stopping.discard((self.host, daemon))
        if self.daemon_exited(daemon, 0 if code == _NO_RESTART else code) or code == _NO_RESTART:
            return
        if code == 0:
            self._left.add((self.host, daemon))
        else:
            self._tell(fatal.CRASH, daemon=daemon, reason=how)

    @rule(rf"Started shadow for job {_JOB} on (?:\S+@)?(\S+)(?:.*shadow pid = (\d+))?", is_routine=True)
    def _shadow_started(self, job: str, host: str, pid: str | None) -> None:
        self._shadows[pid] = job
        forget_oldest(self._shadows)
        self.started(job, host)

    @rule(rf"Shadow pid (\d+) switching to job {_JOB}")
    def _shadow_reused(self, pid: str, job: str) -> None:
        self._shadow_started(job, "", pid)

    @rule(r"Sent signal \d+ to .*\[pid (\d+)\] for job")
    def _shadow_killed(self, pid: str) -> None:
        self._killed[pid] = None
        forget_oldest(self._killed)

    @rule(r"(?:Local )?(Shadow|starter) pid (\d+) (died with \D*(\d*).*)")
    def _shadow_died(self, daemon: str, pid: str, how: str, signal: str) -> None:
        job = self._shadows.pop(pid, "")
        self.ended(job, "failed")
        if signal in ("4", "6", "7", "8", "11"):
            self._tell(fatal.CRASH, daemon=daemon, job=job, reason=how)
        elif pid not in self._killed:
            self._tell(fatal.KILLED, job=job, reason=how)
        self._killed.pop(pid, None)

    @rule(
        rf"Shadow pid \d+ for job {_JOB} (?:exited with status|reports job exit reason) 1(?:00|15)\b", is_routine=True
    )
    def _shadow_done(self, job: str) -> None:
        self.ended(job, "succeeded")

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

    @rule(r"Return from HandleReq <[^>]*> \(handler: ((?:[2-9]|\d\d+)\d\.\d+)s")
    def _slow_request(self, seconds: str) -> None:
        """A client gives up after 20 s. This is a rule, because the table would slow down each quick request's line."""
        self._tell(fatal.SLOW, seconds=seconds)

    @rule(r"(Local|Scheduler) universe: Ignoring unsupported action \(\d+ (\w+)\)")
    def _ignoring(self, universe: str, action: str) -> None:
        what = f"A {universe.lower()} job has its {action.lower()} ignored. The log does not show the reply."
        self.emit(events.Sign(what, "ignored-command", self.named_host, invariant="honest-ack"))

    def tell(self, meaning: Meaning) -> None:
        """The submit host writes the lines about a lost job, but the trouble is on the job's execute host."""
        attempt = self.attempts.get(meaning.parts.get("job", ""))
        if attempt and meaning.entry and meaning.entry.kind in ("node-down", "communication", "job-failure"):
            meaning.parts.setdefault("hosts", attempt[0])
        if self.earliest < self._starting_until and (entry := meaning.entry) and entry.at_least > 1:
            meaning = meaning._replace(entry=replace(entry, at_least=entry.at_least * _STARTING_FACTOR))
        super().tell(meaning)

    @property
    def own_daemon(self) -> str:
        return self._own_daemon or fatal.daemon_of_log(self.file)


def _daemon_of(program: str) -> str:
    """The schedd runs DAGMan under another name."""
    return "dagman" if program == "scheduniv_exec" else program
