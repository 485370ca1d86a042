"""Carries out the steps that give the scheduler a command. Both the command and its answer are recorded."""

import asyncio
import textwrap
from collections.abc import Awaitable
from contextvars import ContextVar
from dataclasses import replace
from itertools import count

from gridquake.history import events
from gridquake.invariants.model.commands import Command
from gridquake.planning.layout import Member
from gridquake.planning.plan import Plan
from gridquake.runner.errors import Abandoned
from gridquake.runner.observing.journal import Journal
from gridquake.runner.observing.observers import Observers
from gridquake.scenario import steps
from gridquake.schedulers.errors import Refusal
from gridquake.schedulers.protocol import Receipt, Scheduler

# The time-out grows by this much for each job, because a scheduler without arrays gets one submit for each job.
_PER_JOB_S = 0.25
# In a load run, this is the time at which the current task's next command was due.
DUE_AT: ContextVar[float | None] = ContextVar("due_at", default=None)


class Commands:
    def __init__(self, plan: Plan, journal: Journal, observers: Observers, scheduler: Scheduler) -> None:
        self._plan = plan
        self._journal = journal
        self._observers = observers
        self._scheduler = scheduler
        self._numbers = count(1)
        self._submits: dict[str, asyncio.Event] = {}
        self._receipts: dict[str, Receipt] = {}

    async def submit(self, step: steps.Submit) -> events.Reply:
        self._submits[step.as_] = answered = asyncio.Event()
        try:
            return await self._submit(step)
        finally:
            answered.set()

    async def _submit(self, step: steps.Submit) -> events.Reply:
        plan = self._plan
        if await self._must_skip(step, step.after):
            return "refused"
        after = plan.members(step, "after", step.after)
        request = replace(plan.requests[step.as_], after=[self._id(member) for member in after])
        jobs = request.job_names()
        awaited = [member.name for member in after]
        event = events.Submission(next(self._numbers), jobs, step.user, request.host, step.traits, awaited, step.rerun)
        event.witnessed, event.spans, event.has_options = (
            not request.payload.unwitnessed,
            step.spans,
            bool(step.options) and not step.touches,
        )

        async def send() -> str:
            self._receipts[step.as_] = await self._scheduler.submit(request)
            return ""

        return await self._send(event, send(), step.may_fail, submission=step.as_)

    async def control_jobs(self, step: steps.ControlJob) -> events.Reply:
        """Gives the command, and returns the worst reply. With `by: job`, each job of an array gets its own command."""
        if await self._must_skip(step, [step.job]):
            return "refused"
        members = self._plan.members(step, "job", [step.job])
        groups = [[member] for member in members] if step.by in ("job", "query") else [members]
        return _worst([await self._control(step, group) for group in groups])

    async def control_host(self, step: steps.ControlHost) -> events.Reply:
        host = self._plan.host(step, step.host)
        faults = self._journal.world.faults.values()
        if step.verb == "start" and any(it.primitive == "power-off" and host in it.hosts for it in faults):
            if step.may_fail:
                return "refused"
            raise Abandoned(f"{host} cannot be started while it is powered off; heal the fault first")
        event = events.HostCommand(next(self._numbers), step.verb, step.by, host)
        event.restarts = bool((declared := self._scheduler.file.commands.get(step.verb)) and declared.restarts)
        return await self._send(event, self._scheduler.control_host(step.verb, step.by, host), step.may_fail)

    async def poll(self) -> events.Reply:
        due_at = DUE_AT.get() or self._journal.recorder.now()
        reply, _ = await self._reply_to(self._scheduler.status())
        self._journal.record(events.Polled(reply), due_at)
        return reply

    async def depend(self, step: steps.Depend) -> events.Reply:
        if await self._must_skip(step, [step.job, *step.after]):
            return "refused"
        after, replies = self._plan.members(step, "after", step.after), []
        for member in self._plan.members(step, "job", [step.job]):
            event = events.DependCommand(next(self._numbers), member.name, [other.name for other in after])
            sending = self._scheduler.depend(self._id(member), [*map(self._id, after)], member.request.user)
            replies.append(await self._send(event, sending, step.may_fail))
        return _worst(replies)

    async def _control(self, step: steps.ControlJob, matched: list[Member]) -> events.Reply:
        plan, request = self._plan, matched[0].request
        if step.by == "cluster":
            target, matched = self._receipt(request.name).cluster, plan.members(step, "job", [request.name])
        elif step.by == "user":
            same_user = [name for name in self._receipts if plan.requests[name].user == request.user]
            target, matched = request.user, plan.members(step, "job", same_user)
        else:
            target = " ".join(map(self._id, matched))
        shown = textwrap.shorten(target, 60, placeholder=" ...")
        event = events.JobCommand(next(self._numbers), step.verb, step.by, shown, [job.name for job in matched])
        sending = self._scheduler.control_jobs(step.verb, step.by, target, request.user)
        return await self._send(event, sending, step.may_fail)

    async def _send(
        self, command: Command, sending: Awaitable[str], may_fail: bool, submission: str = ""
    ) -> events.Reply:
        self._journal.record(command, DUE_AT.get())
        answer = events.Answer(command.command, *await self._reply_to(sending, len(getattr(command, "jobs", ()))))
        if submission in self._receipts:
            answer.ids = self._receipts[submission].ids
        self._journal.record(answer)
        if not self._plan.setup.under_load:
            self._observers.hurry()
        if answer.reply != "acknowledged" and not may_fail:
            if answer.reply == "refused" and self._is_known_refusal(command):
                self._plan.lacking.append(f"{command}, and as the scheduler's folder says, {answer}")
                raise Abandoned(self._plan.lacking[-1])
            raise Abandoned(f"{command}, but {answer}")
        return answer.reply

    async def _reply_to(self, sending: Awaitable[str | None], jobs: int = 0) -> tuple[events.Reply, str]:
        try:
            async with asyncio.timeout(2 * self._observers.timeout_s + _PER_JOB_S * jobs):
                return "acknowledged", await sending or ""
        except Refusal as refusal:
            return "refused", str(refusal)
        except OSError as error:
            return "unanswered", str(error)

    def _is_known_refusal(self, command: Command) -> bool:
        """Returns whether the scheduler's folder says that this command is refused.

        Such a command is still sent, because a build that acknowledges the command must carry it out.
        """
        if not isinstance(command, events.JobCommand | events.HostCommand):
            return False
        declared = self._scheduler.file.commands.get(command.verb)
        return bool(declared and command.by in declared.refuses)

    async def _must_skip(self, step: steps.Submit | steps.ControlJob | steps.Depend, jobs: list[str]) -> bool:
        """Returns whether to skip a `may_fail` step because a job has no id: its submit was not acknowledged.

        Another lane may still be submitting the job, so this waits for the answer to the submit.
        """
        names = [job.partition(".")[0] for job in jobs]
        for name in names:
            if name not in self._submits:
                raise Abandoned(f"job {name} has not been submitted yet")
            await self._submits[name].wait()
        return step.may_fail and any(name not in self._receipts for name in names)

    def _id(self, member: Member) -> str:
        return self._receipt(member.request.name).ids[member.position]

    def _receipt(self, name: str) -> Receipt:
        if name not in self._receipts:
            raise Abandoned(f"job {name} has no id, because its submit was not acknowledged")
        return self._receipts[name]


def _worst(replies: list[events.Reply]) -> events.Reply:
    return next((reply for reply in replies if reply != "acknowledged"), "acknowledged")
