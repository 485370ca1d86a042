"""From a history to a verdict. Live runs, saved histories and logs all come through here."""

from typing import Literal

from msgspec import Struct

from gridquake.history import events
from gridquake.history.jsonl import Header
from gridquake.history.promises import Promise, with_defaults
from gridquake.invariants.judge import Finding, Judge, Violation

Verdict = Literal["passed", "violated", "inconclusive", "unsupported", "error"]
FORMAT_VERSION = 1


class Result(Struct, kw_only=True):
    gridquake_result: int = FORMAT_VERSION
    name: str
    case: dict[str, str] = {}
    verdict: Verdict
    # Why it is neither passed nor violated.
    reason: str = ""
    violations: list[Violation] = []
    invariants: list[Finding] = []
    promises: dict[str, Promise] = {}
    dir: str | None = None
    # Of a live run.
    scheduler: str | None = None
    runtime: str | None = None
    seed: int | None = None
    replay: str | None = None
    # Of a check: the file that was read, and what was made of it.
    file: str | None = None
    reading: str | None = None


class Referee:
    def __init__(self, header: Header) -> None:
        self.judge = Judge(header.roles, header.promises)
        self._header = header
        self._ended: events.Ended | None = None
        self._broken: list[events.ExpectationBroken] = []
        self._unconfirmed: dict[int, events.FaultOrdered] = {}
        self.judge.subscribe(
            {
                events.Ended: self._end,
                events.ExpectationBroken: self._broken.append,
                events.FaultOrdered: self._fault_ordered,
                events.FaultChecked: self._fault_checked,
            }
        )

    def result(self) -> Result:
        findings, violations = self.judge.findings(), self.judge.violations()
        # An invariant says more than the test's own expectation does, even when it is in doubt.
        if not violations and not any(finding.status == "doubtful" for finding in findings):
            promise = "What the test expects holds."
            violations = [Violation("expectation", promise, e.subject, e.message, [e]) for e in self._broken]
        header = self._header
        result = Result(name=header.name, case=header.case, verdict="violated", violations=violations)
        result.invariants, result.promises = findings, with_defaults(header.promises)
        if violations:
            return result
        if self._ended and self._ended.how == "error":
            result.verdict, result.reason = "error", self._ended.reason
        else:
            result.reason = "; ".join(self._doubts(findings))
            result.verdict = "inconclusive" if result.reason else "passed"
        return result

    def _doubts(self, findings: list[Finding]) -> list[str]:
        doubts = [f"{finding.invariant}: {finding.reason}" for finding in findings if finding.status == "doubtful"]
        if not self._ended:
            return [*doubts, "the history is cut off before its end"]
        if self._ended.how == "abandoned":
            return [*doubts, self._ended.reason]
        doubts += [f"the fault {fault.name} was not seen to take effect" for fault in self._unconfirmed.values()]
        by_name = {finding.invariant: finding for finding in findings}
        for name in self._header.tests:
            if name not in by_name:
                doubts.append(f"this gridquake has no invariant {name}")
            elif by_name[name].status == "untested":
                doubts.append(f"{name} was not put to the test: {by_name[name].reason}")
        if not doubts and not any(finding.status == "held" for finding in findings):
            doubts.append("no invariant was put to the test")
        return doubts

    def _end(self, event: events.Ended) -> None:
        self._ended = event

    def _fault_ordered(self, event: events.FaultOrdered) -> None:
        self._unconfirmed[event.fault] = event

    def _fault_checked(self, event: events.FaultChecked) -> None:
        if event.took_effect:
            self._unconfirmed.pop(event.fault, None)
