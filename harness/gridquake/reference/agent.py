"""The agent daemon, which runs jobs on one host while it holds a lease from the master.

A submit host runs the same daemon, but gets only its own local jobs.
"""

import asyncio
import re
from collections import deque
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

from . import api
from .machine import Machine, Process
from .rpc import Refused
from .settings import Settings
from .store import Store

_VALID_NAME = re.compile(r"(?!localhost$)[a-z0-9][a-z0-9.-]*", re.IGNORECASE)
_SIGNALS = {"run": SIGCONT, "stop": SIGSTOP}


class Agent:
    def __init__(self, machine: Machine, settings: Settings, *, local: bool) -> None:
        self._machine = machine
        self._settings = settings
        self._local = local
        self._tasks = asyncio.TaskGroup()
        self._store = Store(machine.open_database(), settings.release)
        self._boot = self._store.count_start()
        self._orders = api.Orders(self._boot, (0, 0), [], shut_down=False)
        self._running: dict[str, Process] = {}
        self._killed_as: dict[str, api.Outcome] = {}
        self._ended: dict[str, api.Outcome] = {}
        self._masters = deque(filter(None, [settings.master, settings.backup]))
        self._has_news = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._name = machine.hostname if _VALID_NAME.fullmatch(machine.hostname) else None
        # This timer kills the jobs when the lease ends. It is None while the agent has no lease.
        self._fence: asyncio.TimerHandle | None = None

    async def run(self) -> None:
        handlers = dict([api.DISPATCH.served_by(self._dispatched, self._tasks)])
        async with self._tasks, self._machine.transport.serve(self._settings.port, handlers):
            while True:
                self._has_news.clear()
                leaving = self._orders.shut_down
                if await self._send_heartbeat(leaving) and leaving:
                    self._machine.log("shutting down peacefully")
                    return
                due = self._loop.call_later(self._settings.heartbeat_s, self._has_news.set)
                await self._has_news.wait()
                due.cancel()

    async def _send_heartbeat(self, leaving: bool) -> bool:
        loop, transport, settings = self._loop, self._machine.transport, self._settings
        sent_at = loop.time()
        try:
            heartbeat = api.Heartbeat(
                address=f"{transport.own_ip(self._masters[0])}:{settings.port}",
                name=self._name,
                boot=self._boot,
                slots=settings.slots,
                local=self._local,
                ended=self._endings_to_report(),
                leaving=leaving,
            )
            master = f"{self._masters[0]}:{settings.master_port}"
            orders = await api.HEARTBEAT.call(transport, master, heartbeat, settings.lease_s / 2)
        except (OSError, Refused) as error:
            self._machine.log(f"heartbeat failed: {error!r}")
            self._masters.rotate()
            return False
        if orders.boot > self._boot:
            # This host was reinstalled, and the master remembers a higher boot count from before.
            self._boot = self._store.count_start(above=orders.boot)
            self._has_news.set()
            return False
        if self._fence:
            self._fence.cancel()
        # The lease is counted from when the heartbeat was sent, so it ends before the master's time-out does.
        self._fence = loop.call_at(sent_at + settings.lease_s, self._lose_lease)
        self._machine.lease.renew(self._fence.when())
        self._obey(orders)
        return True

    def _endings_to_report(self) -> dict[str, api.Outcome]:
        return self._ended

    def _lose_lease(self) -> None:
        self._machine.log("lease expired")
        self._fence = None
        for attempt in self._running:
            self._kill(attempt, "lost")

    async def _dispatched(self, orders: api.Orders) -> api.Empty:
        if self._fence:
            self._obey(orders)
        return api.Empty()

    def _obey(self, orders: api.Orders) -> None:
        if orders.boot != self._boot or orders.revision <= self._orders.revision:
            return
        before = {assignment.attempt: assignment.should for assignment in self._orders.assignments}
        self._orders = orders
        listed = {assignment.attempt for assignment in orders.assignments}
        self._ended = {attempt: outcome for attempt, outcome in self._ended.items() if attempt in listed}
        for attempt in self._running:
            if attempt not in listed:
                self._kill(attempt, "lost")
        for assignment in orders.assignments:
            self._carry_out(assignment, before.get(assignment.attempt))
        if orders.shut_down:
            self._has_news.set()

    def _carry_out(self, assignment: api.Assignment, before: str | None) -> None:
        attempt, should = assignment.attempt, assignment.should
        if before is None and should == "die":
            self._report(attempt, "evicted")
        elif before is None:
            self._launch(assignment)
        if attempt not in self._running or should == (before or "run"):
            return
        if should == "die":
            self._evict(attempt)
        else:
            self._running[attempt].signal_group(_SIGNALS[should])

    def _launch(self, assignment: api.Assignment) -> None:
        wrapper = self._settings.job_wrapper.split()
        try:
            self._running[assignment.attempt] = self._machine.launcher.start_job([*wrapper, *assignment.argv])
        except OSError as error:
            self._machine.log(f"cannot launch {assignment.attempt}: {error}")
            self._report(assignment.attempt, "launch-failed")
        else:
            self._tasks.create_task(self._reap(assignment.attempt))

    def _evict(self, attempt: str) -> None:
        self._killed_as.setdefault(attempt, "evicted")
        self._running[attempt].signal_group(SIGTERM)
        self._loop.call_later(self._settings.kill_wait_s, self._kill_if_still_running, attempt)

    def _kill_if_still_running(self, attempt: str) -> None:
        if attempt in self._running:
            self._kill(attempt, "evicted")

    def _kill(self, attempt: str, outcome: api.Outcome) -> None:
        self._killed_as.setdefault(attempt, outcome)
        self._running[attempt].signal_group(SIGKILL)

    async def _reap(self, attempt: str) -> None:
        status = await self._running[attempt].wait()
        self._clear_up_after(self._running.pop(attempt))
        killed_as = self._killed_as.pop(attempt, None)
        self._report(attempt, killed_as if killed_as and status else self._outcome(status))

    def _clear_up_after(self, runner: Process) -> None:
        # No process of a job may outlive the job's runner.
        runner.signal_group(SIGKILL)

    def _outcome(self, status: int) -> api.Outcome:
        return "runner-crashed" if status < 0 else "failed" if status else "succeeded"

    def _report(self, attempt: str, outcome: api.Outcome) -> None:
        self._machine.log(f"attempt {attempt} ended: {outcome}")
        self._ended[attempt] = outcome
        self._has_news.set()
