"""Builds the verdict of a history. Live runs, saved histories and logs all come through here."""

from collections.abc import Sequence
from typing import get_args

from gridquake.figures.assessment import Assessment, Assessor
from gridquake.history import events
from gridquake.history.jsonl import Header
from gridquake.history.promises import with_defaults
from gridquake.invariants.breach import JobKind
from gridquake.invariants.judge import Judge
from gridquake.invariants.results import Finding, Violation
from gridquake.scenario.findings import EXPECTATION, KnownFinding
from gridquake.verdicts.known import reason_for
from gridquake.verdicts.result import Result


class VerdictBuilder:
    def __init__(self, header: Header, known: Sequence[KnownFinding] = (), stock: Sequence[KnownFinding] = ()) -> None:
        self.judge = Judge(header)
        self._known = known
        self._stock = stock
        self._versions: dict[str, dict[str, str]] = {}
        self._skews: dict[str, tuple[float, float]] = {}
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
                events.VersionSeen: lambda e: self._versions.setdefault(e.daemon, {}).update({e.host: e.version}),
                events.SkewMeasured: lambda e: self._skews.update({e.host: (e.least_s, e.most_s)}),
            }
        )
        self.assessor = Assessor(header.load, self.judge.world) if header.load else None
        if self.assessor:
            self.judge.subscribe(self.assessor.meter.subscriptions())

    def count_unaccepted(self) -> int:
        return sum(not self._reason(violation, self._known) for violation in self.judge.violations())

    def accepts_all(self) -> bool:
        """Tells whether there are violations or broken expectations so far, and each is an accepted finding."""
        violations = self.result().violations if self._known else []
        return bool(violations) and all(violation.accepted for violation in violations)

    def result(self) -> Result:
        findings, header = self.judge.findings(), self._header
        load = self.assessor.assess() if self.assessor else Assessment(None)
        violations = [self._labelled(it) for it in (*self.judge.violations(), *load.violations)]
        violations += [self._expectation(broken, violations) for broken in self._broken]
        result = Result(
            name=header.name, case=header.case, verdict="violated", violations=violations, load=load.figures
        )
        result.invariants, result.promises = findings, with_defaults(header.promises)
        result.versions, result.clock_skew, result.images = self._versions, self._skews, header.images
        result.completed = bool(self._ended and self._ended.how == "completed")
        result.excused, result.not_judged = self.judge.excused(), self.judge.not_judged()
        if violations:
            if all(violation.accepted for violation in violations):
                result.reason = "; ".join([*self._doubts_despite(findings), *load.doubts])
                result.accepted = not result.reason
                result.stopped_by = self._ended.reason if self._ended and self._ended.how == "abandoned" else ""
            return result
        if self._ended and self._ended.how == "error":
            result.verdict, result.reason = "error", self._ended.reason
        else:
            result.reason = "; ".join([*self._doubts(findings), *load.doubts])
            result.verdict = "inconclusive" if result.reason else "passed"
        return result

    def _labelled(self, violation: Violation) -> Violation:
        violation.accepted, violation.stock = self._reason(violation, self._known), self._reason(violation, self._stock)
        return violation

    def _expectation(self, broken: events.ExpectationBroken, others: list[Violation]) -> Violation:
        """An expectation that a known finding about the same job or host has broken is a part of that finding."""
        violation = Violation(EXPECTATION, "What the test expects holds.", broken.subject, broken.message, [broken])
        violation.jobs, violation.hosts = ([name] if name else [] for name in (broken.job, broken.host))
        self._labelled(violation)
        job = self.judge.world.jobs.get(broken.job or "")
        host = job.submission.host if job and job.submission else broken.host
        for other in others:
            if broken.job in other.jobs or (host in other.hosts and other.kind not in get_args(JobKind)):
                violation.accepted, violation.stock = (
                    violation.accepted or other.accepted,
                    violation.stock or other.stock,
                )
        return violation

    def _reason(self, violation: Violation, known: Sequence[KnownFinding]) -> str:
        return reason_for(violation, known, self._header.name, self._header.case)

    def _doubts_despite(self, findings: list[Finding]) -> list[str]:
        """An accepted finding may well stop its scenario short, or keep another invariant from its test."""
        if self._ended and self._ended.how == "error":
            return [self._ended.reason]
        doubts = [f"{finding.invariant}: {finding.reason}" for finding in findings if finding.status == "doubtful"]
        return doubts if self._ended else [*doubts, "the history is cut off before its end"]

    def _doubts(self, findings: list[Finding]) -> list[str]:
        doubts = self._doubts_despite(findings)
        if not self._ended:
            return doubts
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
