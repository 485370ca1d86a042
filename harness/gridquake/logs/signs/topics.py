"""Guesses from its words what an unknown error is about, so that unknown errors are not all one heap."""

import re

from gridquake.history.events import Sign
from gridquake.history.troubles import NEXT, Trouble

_UNKNOWN = "The log has errors that gridquake does not know."
# The first topic whose words are in the message is taken.
_TOPICS: dict[Trouble, tuple[str, str]] = {
    "out-of-resources": ("a lack of memory, disk or descriptors", r"no space|quota|out of memory|too many open|malloc"),
    "accounting": ("accounting", r"slurmdbd|mysql|accounting|register\w* (?:a )?cluster"),
    "lost-job": ("the saved state", r"state file|state save|job_queue|recover"),
    "communication": ("connections or authentication", r"auth|credential|munge|x509|ssl|token|connect|socket|resolv"),
    "unkillable": ("ending jobs", r"\bkill|terminat"),
    "undeliverable": ("starting jobs", r"launch|deliver|exec[ (v]|shepherd|prolog|cgroup"),
    "configuration": ("the configuration", r"config|\.conf\b|declared|invalid option|plugin"),
}
_PATTERNS = {kind: re.compile(words, re.IGNORECASE) for kind, (_, words) in _TOPICS.items()}
# All that is before a message: a stamp, a prefix and a level.
_BEFORE = re.compile(r"(?:.{0,120}?(?:\berror: |\|[A-Z]\||LOG_[A-Z]+::)|.{0,12}?[\d:/. T-]{8,}\]? (?:\(\S+\) )*)?")


def unknown_error(line: str, hosts: str, job: str) -> Sign:
    message = _BEFORE.sub("", line[:600], count=1)
    sign = Sign(_UNKNOWN, hosts=hosts, job=job)
    if kind := next((kind for kind, pattern in _PATTERNS.items() if pattern.search(message)), None):
        sign.message, sign.advice = f"{_UNKNOWN} They seem to be about {_TOPICS[kind][0]}.", NEXT[kind]
    return sign
