"""The commands so far: which are still open, and which jobs and hosts each command may have reached."""

from collections import defaultdict
from itertools import count
from math import inf

from gridquake.history import events
from gridquake.invariants.model.faults import Faults
from gridquake.invariants.model.jobs import Job, Jobs
from gridquake.invariants.model.orders import Order, OrderEvent, Orders, OrderState
from gridquake.invariants.model.services import Services

Command = events.Submission | OrderEvent
# A host's older orders are forgotten once they are over, so that a long history stays quick to judge.
_KEPT_ORDERS = 12


class Commands:
    def __init__(self, jobs: Jobs, faults: Faults, services: Services) -> None:
        self._jobs = jobs
        self._faults = faults
        self._services = services
        self._numbers = count()
        self.sent = 0
        self.jobs_submitted = 0
        # The commands that have had no answer. Each of them may still take effect.
        self.open: dict[int, Command] = {}
        self._open_orders: dict[int, tuple[Order, list[Job]]] = {}
        # While a command or an answer is being handled: that command, and the order that it is.
        self.current: Command | None = None
        self.current_order: Order | None = None
        self.on_host: dict[str, Orders] = defaultdict(tuple)
        # For each host that has any: the drains, shutdowns and removals that bind, or may come to bind.
        self.closing: dict[str, Orders] = {}
        # The orders that make the whole cluster read its settings again, or restart.
        self.cluster_wide: list[Order] = []
        self.shell_commands: list[events.ShellCommand] = []
        self.unusual_submissions: list[events.Submission] = []

    def binding_on(self, host: str) -> list[Order]:
        """Returns the drains, shutdowns and removals that the scheduler must obey now."""
        return [order for order in self.closing.get(host, ()) if order.binds(self.on_host[host])]

    def submission(self, event: events.Submission) -> None:
        self.sent += 1
        self.jobs_submitted += len(event.jobs)
        self.open[event.command] = self.current = event
        for name in event.jobs:
            job = self._jobs[name]
            job.submission, job.traits, job.spans = event, event.traits, event.spans
        if event.has_options or event.traits or event.spans > 1:
            self.unusual_submissions.append(event)
        for order, reached in self._open_orders.values():
            self._reach_by_user(order, reached, event)

    def order(self, event: OrderEvent) -> None:
        self.sent += 1
        sent = next(self._numbers)
        oldest_open = next((it.sent for it, _ in self._open_orders.values()), sent)
        self.current_order = order = Order(event, getattr(event, "verb", "depend"), sent, oldest_open)
        self.open[event.command] = self.current = event
        reached: list[Job] = []
        self._open_orders[event.command] = order, reached
        if isinstance(event, events.HostCommand):
            self.on_host[event.host] += (order,)
            if event.verb in events.UNDONE_BY:
                self.closing[event.host] = (*self.closing.get(event.host, ()), order)
            if event.restarts or event.verb == "reconfigure":
                self.cluster_wide.append(order)
            return
        self._reach(order, reached, event.jobs if isinstance(event, events.JobCommand) else [event.job])
        for other in self.open.values() if getattr(event, "by", "") == "user" else ():
            self._reach_by_user(order, reached, other)

    def answer(self, event: events.Answer) -> None:
        is_final = event.reply != "unanswered"
        self.current = command = self.open.pop(event.command, None) if is_final else self.open.get(event.command)
        self.current_order = None
        if type(command) is events.Submission:
            for name in command.jobs if event.reply == "acknowledged" else ():
                self._jobs[name].ack = event
        elif command:
            self._settle(*self._open_orders[event.command], event)

    def call_off_shutdowns(self, event: events.FaultOrdered | events.FaultHealed) -> None:
        """A daemon that a fault kills is rightly started again, and need not remember that it was to leave."""
        its = self._faults.by_number.get(event.fault)
        for host in its.fault.hosts if its and its.fault.nature.kills else ():
            for order in self.closing.get(host, ()):
                order.is_called_off = order.verb == "shutdown"
            self._review_closing(host)

    def _settle(self, order: Order, reached: list[Job], answer: events.Answer) -> None:
        self.current_order, order.state = order, self._state_after(order, reached, answer)
        order.ended_at = answer.latest
        if answer.reply != "unanswered":
            order.answer, order.answered = answer, next(self._numbers)
            del self._open_orders[answer.command]
        host = getattr(order.command, "host", "")
        if order.state == "refused":
            for job in reached:
                job.orders = tuple(it for it in job.orders if it is not order)
            if host:
                self.on_host[host] = tuple(it for it in self.on_host[host] if it is not order)
                self.cluster_wide = [it for it in self.cluster_wide if it is not order]
        if host and len(orders := self.on_host[host]) > _KEPT_ORDERS:
            lasting = [it for it in orders[:-_KEPT_ORDERS] if not _is_over(it, orders)]
            # Of many orders that are alike, the oldest excuses the most and the newest binds the longest.
            oldest, newest = ({(it.verb, it.state): it for it in its} for its in (lasting[::-1], lasting))
            kept = (it for it in lasting if it.state == "sent" or it in (*oldest.values(), *newest.values()))
            self.on_host[host] = (*kept, *orders[-_KEPT_ORDERS:])
        self._review_closing(host)

    def _state_after(self, order: Order, reached: list[Job], answer: events.Answer) -> OrderState:
        """A refused command has done nothing, with two exceptions.

        A command on several jobs may have failed for only one of them. A client on a bad link may have sent the
        command twice, and the scheduler then refuses the second because it has obeyed the first.
        """
        if answer.reply != "refused":
            return "acknowledged" if answer.reply == "acknowledged" else "unknown"
        path = {*self._services.submit_hosts, getattr(order.command, "host", "")}
        links = (its for its in self._faults.lasting_until(order.sent_at) if its.fault.nature.is_between_hosts)
        is_in_doubt = len(reached) > 1 or any(self._faults.felt_since(its, path) < inf for its in links)
        return "unknown" if is_in_doubt else "refused"

    def _review_closing(self, host: str) -> None:
        orders = self.on_host.get(host, ())
        if alive := tuple(it for it in self.closing.pop(host, ()) if it in orders and it.may_come_to_bind(orders)):
            self.closing[host] = alive

    def _reach_by_user(self, order: Order, reached: list[Job], other: Command) -> None:
        """A command by user may also reach a job whose submit is under way, or was never answered."""
        command = order.command
        is_by_user = isinstance(command, events.JobCommand) and command.by == "user"
        if is_by_user and isinstance(other, events.Submission) and other.user == getattr(command, "target", ""):
            self._reach(order, reached, [name for name in other.jobs if order not in self._jobs[name].orders])

    def _reach(self, order: Order, reached: list[Job], names: list[str]) -> None:
        for job in map(self._jobs.__getitem__, names):
            is_idle = job.state == "held" and not (job.tries or self._faults.in_force)
            if order.verb == "release" and is_idle and not job.was_told_to("release"):
                job.idle_release = order
            job.orders += (order,)
            reached.append(job)


def _is_over(order: Order, orders: Orders) -> bool:
    assert isinstance(order.command, events.HostCommand)
    undo = events.UNDONE_BY.get(order.command.verb)
    return bool(order.undone_by(orders, undo) if undo else order.answer)
