"""Turns the requests of locust's users, from any number of processes, into the commands of one run.

The run therefore has one clock and one history, and a site's rules hold whatever a locustfile asks for.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count, cycle
from pathlib import Path

from msgspec import DecodeError, json

from gridquake.history.errors import InputError
from gridquake.history.events import Reply
from gridquake.load import messages
from gridquake.load.messages import Outcome
from gridquake.load.options import Load, host_order
from gridquake.load.outstanding import Outstanding
from gridquake.load.turns import Turn, Turns
from gridquake.planning.plan import Plan
from gridquake.runner.errors import Abandoned
from gridquake.runner.experiment import Parts
from gridquake.runner.steps.commands import DUE_AT
from gridquake.runtimes.protocol import HarnessError
from gridquake.scenario import steps
from gridquake.scenario.amounts import Count, Duration
from gridquake.schedulers.protocol import job_names

# A turn that was due this shortly before the end of a stage does not count as missed.
_MOMENT_S = 0.1
_decode = json.Decoder(messages.Request).decode


class Gateway:
    def __init__(self, load: Load, plan: Plan, parts: Parts) -> None:
        self.outstanding = Outstanding(load.max_jobs(plan, sum(parts.journal.world.hosts.slots.values())))
        self.turns = Turns(plan.setup.seed)
        # The number of users in each of locust's processes.
        self.users: Counter[int] = Counter()
        self.accounts = plan.setup.folder.file.owners
        self.drained: set[str] = set()
        self._load = load
        self._plan = plan
        self._journal = parts.journal
        self._commands = parts.commands
        self._owners = cycle(range(len(self.accounts)))
        self._names = (f"j{number}" for number in count(1))
        self._open = asyncio.Event()
        self._under_way = 0
        # The turns of the submits that are waiting at the cap, by the name of each submit.
        self._held: dict[str, Turn] = {}
        self._connections: set[asyncio.Task[None]] = set()
        parts.journal.judge.subscribe(self.outstanding.subscriptions())

    @asynccontextmanager
    async def serving(self, path: Path) -> AsyncIterator[None]:
        def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._connections.add(asyncio.create_task(self._serve(reader, writer)))

        server = await asyncio.start_unix_server(connected, path, backlog=4096)
        try:
            yield
        finally:
            server.close()
            path.unlink(missing_ok=True)
            for connection in self._connections:
                connection.cancel()
            await asyncio.gather(*self._connections, return_exceptions=True)

    def open(self) -> None:
        self._open.set()

    def close(self) -> list[float]:
        """Ends the stage, and returns the times at which the missed turns were due."""
        self._open.clear()
        overdue_before = self._journal.recorder.now() - _MOMENT_S
        missed = [it.due_at for it in (*self._held.values(), *self.turns.untaken) if it.due_at < overdue_before]
        self.turns.untaken.clear()
        self.outstanding.turn_away()
        return missed

    @property
    def is_idle(self) -> bool:
        return not self._under_way

    async def perform(self, step: steps.Submit | steps.ControlJob | steps.ControlHost) -> Reply:
        self._plan.add(step)
        if self._plan.lacking:
            raise Abandoned(self._plan.lacking[0])
        if isinstance(step, steps.Submit):
            return await self._commands.submit(step)
        if isinstance(step, steps.ControlJob):
            return await self._commands.control_jobs(step)
        (self.drained.add if step.verb == "drain" else self.drained.discard)(step.host)
        return await self._commands.control_host(step)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        owner, turn, pid = next(self._owners), None, 0
        try:
            self.users[pid := json.decode(await reader.readline(), type=messages.Hello).pid] += 1
            welcome = messages.Welcome(self._load.is_paced, self.outstanding.cap, self._load.drainable(self._plan))
            writer.write(json.encode(welcome) + b"\n")
            while line := await reader.readline():
                if isinstance(request := _decode(line), messages.Turn):
                    turn, outcome = await self.turns.take(), Outcome("acknowledged")
                else:
                    turn, outcome = None, await self._answer(request, turn, owner)
                writer.write(json.encode(outcome) + b"\n")
        except ConnectionError:
            pass
        except (InputError, Abandoned, DecodeError) as error:
            self._journal.fail(HarnessError(f"a locust user's request was wrong: {error}"))
        except Exception as error:
            self._journal.fail(error)
        finally:
            self.users -= Counter([pid])
            writer.close()

    async def _answer(self, request: messages.Request, turn: Turn | None, owner: int) -> Outcome:
        # Between stages, turns and chains are dropped. The job that a chain waits for may be cancelled by the next
        # stage.
        if not self._open.is_set() and (turn or getattr(request, "after", None)):
            return Outcome("dropped")
        # A cancel does not wait for the next stage. Its job would block the queue meanwhile, and would be gone by then.
        if not isinstance(request, messages.Cancel):
            await self._open.wait()
        self._under_way += 1
        try:
            if isinstance(request, messages.Submit):
                return await self._submit(request, turn, owner)
            return await self._timed(request, turn)
        finally:
            self._under_way -= 1

    async def _submit(self, request: messages.Submit, turn: Turn | None, owner: int) -> Outcome:
        if request.count > self.outstanding.cap:
            raise InputError(f"{request.count} jobs are more than the cap of {self.outstanding.cap}")
        name, traced = next(self._names), turn or Turn(0)
        lasts_s = next(it for it in (request.lasts_s, traced.lasts_s, self._load.job_time_s) if it is not None)
        user = self.accounts[(owner if traced.owner is None else traced.owner) % len(self.accounts)]
        step = steps.Submit(as_=name, payload="succeed", lasts=Duration(lasts_s), user=user, may_fail=True)
        step.count, step.after, step.options = Count(request.count), request.after, request.options
        jobs = job_names(name, request.count)
        self._held |= {name: turn} if turn else {}
        is_let_in = await self.outstanding.add(jobs)
        self._held.pop(name, None)
        if not is_let_in:
            return Outcome("dropped")
        outcome = await self._timed(step, turn)
        # On a site, a submit that got no answer still counts, because its jobs may exist.
        if outcome.reply == "refused" or (outcome.reply == "unanswered" and not self._plan.setup.site):
            self.outstanding.remove(jobs)
        outcome.job = name
        return outcome

    async def _timed(self, request: messages.Request | steps.Submit, turn: Turn | None) -> Outcome:
        now = self._journal.recorder.now
        DUE_AT.set(due_at := turn.due_at if turn else now())
        match request:
            case steps.Submit():
                reply = await self.perform(request)
            case messages.Cancel():
                reply = await self.perform(steps.with_verb(steps.ControlJob(job=request.job, may_fail=True), "cancel"))
            case messages.HostOrder():
                reply = await self.perform(host_order(self._plan, request.verb, request.host))
            case _:
                if objection := self._load.against_polling(self._plan):
                    raise InputError(objection)
                reply = await self._commands.poll()
        return Outcome(reply, now() - due_at)
