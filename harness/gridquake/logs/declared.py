"""Reads a log that is described by data: how its lines begin, and templates of the messages that the judge needs."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Literal

from gridquake.history import events
from gridquake.logs.ruled import RuledReader, rule
from gridquake.logs.signs.table import Meaning
from gridquake.logs.signs.template import Template

Happening = Literal[
    "attempt_started",
    "attempt_succeeded",
    "attempt_failed",
    "attempt_interrupted",
    "attempt_requeued",
    "daemon_started",
    "daemon_told_to_stop",
    "daemon_stopped",
    "daemon_exited",
]
_OUTCOMES: dict[Happening, events.Outcome] = {
    "attempt_succeeded": "succeeded",
    "attempt_failed": "failed",
    "attempt_interrupted": "interrupted",
}
# A word with dots or dashes in it, and perhaps the index of an array.
ANY_JOB_ID = r"\w++(?:[.+-]\w++|\[\d*+\])*+"
_NAMED_GROUP = re.compile(r"\(\?P<\w+>")


class DeclaredReader(RuledReader):
    """A subclass gives `begins` and `happenings`, and the rules are made from those."""

    # A regex for all that is before the message. It has the group `time`, and may have `host` and `daemon`.
    begins: ClassVar[str]
    # The templates for each happening. A template must match at the start of the message. The first match is taken.
    happenings: ClassVar[Mapping[Happening, Sequence[str]]]
    job_id: ClassVar[str] = ANY_JOB_ID
    head = "()"
    seam = re.compile("(?!)")

    def __init_subclass__(cls) -> None:
        cls.signature = re.compile(cls.begins)
        cls.head = _NAMED_GROUP.sub("(?:", cls.begins.replace("(?P<time>", "("))
        for happening, texts in cls.happenings.items():
            for number, text in enumerate(texts):
                setattr(
                    cls, f"_{happening}_{number}", _rule_for(happening, Template(text.removeprefix("^"), cls.job_id))
                )
        super().__init_subclass__()

    def _begin(self) -> None:
        super()._begin()
        self._logs_starts = bool(self.happenings.get("attempt_started"))

    def _column(self, name: str) -> str:
        # The line may still have a journal's prefix.
        found = self.signature.match(self.line) or self.signature.search(self.line)
        return (found.groupdict().get(name) or "") if found else ""

    @property
    def own_daemon(self) -> str:
        return self._column("daemon").lower() or self.scheduler

    def tell(self, meaning: Meaning) -> None:
        self.host = self._column("host") or self.host
        super().tell(meaning)

    def happened(self, happening: Happening, parts: dict[str, str]) -> None:
        self.host = self._column("host") or self.host
        if happening.startswith("attempt"):
            self._attempt(happening, parts["job"], parts.get("hosts", ""))
            return
        self.host, daemon = parts.get("hosts", self.host), parts.get("daemon", "").lower() or self.own_daemon
        if happening == "daemon_started":
            self.daemon_started(daemon)
        if happening in ("daemon_told_to_stop", "daemon_stopped"):
            self.daemon_told_to_stop(daemon)
        if happening in ("daemon_stopped", "daemon_exited"):
            self.daemon_exited(daemon, 0 if happening == "daemon_stopped" else None)

    def _attempt(self, happening: Happening, job: str, host: str) -> None:
        if happening in ("attempt_started", "attempt_requeued"):
            # A second start shows that the first attempt is over.
            self.put_back(job)
        if happening == "attempt_started" or not (self._logs_starts or happening == "attempt_requeued"):
            self.started(job, host)
        if happening in _OUTCOMES:
            self.ended(job, _OUTCOMES[happening])


def _rule_for(happening: Happening, template: Template) -> Callable[..., None]:
    names = [name for name in template.placeholders if name not in ("number", "nonzero")]

    @rule(f"(?i:{_NAMED_GROUP.sub('(', template.regex)})")
    def apply(reader: DeclaredReader, *texts: str) -> None:
        reader.happened(happening, dict(zip(names, texts, strict=True)))

    return apply
