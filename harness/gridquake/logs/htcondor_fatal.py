"""Tells which HTCondor daemon wrote a fatal line, and whether that line shows a crash."""

import re
from pathlib import PurePath

from gridquake.logs.signs.table import Entry

CRASH = Entry(
    "crash",
    "The {daemon} daemon crashed.",
    (),
    "Read the daemon's last lines before that time, and its stack dump. Look in LOG for a core file, and in the "
    "kernel's log for a kill.",
)
GAVE_UP = Entry(
    "job-failure",
    "Shadows or starters gave up on their jobs.",
    (),
    "Read the ShadowLog and the slot's StarterLog at that time. The line that starts with ERROR gives the reason.",
)
KILLED = Entry(
    "job-failure",
    "Shadows were killed, and the log does not show that the schedd killed them.",
    (),
    "Look in the kernel's log of the submit host for a lack of memory.",
)
SLOW = Entry(
    "unresponsive",
    "A daemon spent a long time on one request, and answered nobody else in that time.",
    (),
    "The line names the request. Look at who sent it, and at the host's disk and DNS at that time.",
)
# This is no violation, because the daemon may be a shadow or a starter.
SOMEONE_GAVE_UP = Entry(
    "job-failure",
    "A daemon exited on a fatal error. The log does not say which daemon.",
    (),
    "Check the whole file that this line came from. The file's name or its start tells the daemon.",
)

# These daemons serve one job, and they also use a fatal error to report the job's or a peer's problem.
PER_JOB = ("shadow", "starter")
# The words with which HTCondor reports a state that its own code should never reach.
OWN_FAULT = re.compile(r"(?i)Assertion ERROR|Programmer error|impossible:")

_NAMES = "master|schedd|startd|starter|shadow|collector|negotiator|dagman|gridmanager|shared_port|procd|job_router"
# A source file's folder, or else the file's own name, which is all that old releases give.
# The schedd's folder also holds the code of its clients.
_IN_SOURCE = re.compile(rf"(?:condor_|^)({_NAMES})(?:\.V[\d.]+)?+[/\\.](?!qmgr_)")
_SHADOWS_LINE = re.compile(r'\([\d?]+\.[\d?]+\) \(\d+\): ?ERROR|ERROR "(?:Error from |Can no longer talk to )')
_LOGS = {
    "MasterLog": "master",
    "SchedLog": "schedd",
    "StartLog": "startd",
    "StarterLog": "starter",
    "ShadowLog": "shadow",
    "CollectorLog": "collector",
    "NegotiatorLog": "negotiator",
    "SharedPortLog": "shared_port",
    "ProcLog": "procd",
    "GridmanagerLog": "gridmanager",
    "dagman.out": "dagman",
}


def daemon_of_error(line: str, source_file: str) -> str:
    """Returns the daemon that wrote a fatal error, or nothing if the line does not show it."""
    if _SHADOWS_LINE.search(line):
        return "shadow"
    named = _IN_SOURCE.search(source_file)
    return named[1] if named else ""


def daemon_at_fault(reason: str, writer: str) -> str:
    """A shadow repeats the fatal error of its starter."""
    return "starter" if reason.startswith("Error from ") else writer


def daemon_of_log(file: str) -> str:
    name = PurePath(file).name
    return next((daemon for log, daemon in _LOGS.items() if log in name), "")
