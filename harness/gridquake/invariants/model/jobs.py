"""What is known of each job, by the scheduler's account and by its witnesses'."""

from collections.abc import Collection, Sequence
from itertools import islice

from msgspec import Struct

from gridquake.history import events, recent
from gridquake.invariants.model.orders import Order, Orders

# A job of a history is kept until at least this many newer jobs have come.
KEPT_FOR_JOBS = 10_000


class Process(Struct, gc=False):
    """One attempt of a job on one host, or a child that an attempt left behind."""

    host: str
    start: events.Witnessed
    state: events.ProcessState = "running"
    exited: bool = False
    is_child: bool = False


class Job(Struct, eq=False, gc=False):
    name: str
    submission: events.Submission | None = None
    traits: Sequence[str] = ()
    spans: int = 1
    orders: Orders = ()
    # By the scheduler's account.
    ack: events.Answer | None = None
    state: events.JobState | None = None
    host: str | None = None
    attempts: int = 0
    unlisted: bool = False
    success: events.JobSeen | None = None
    # The ends of attempts for which the scheduler gave a reason that could explain a kill.
    stated_ends: tuple[events.AttemptEnded, ...] = ()
    # By the witnesses' account.
    starts: int = 0
    has_exited_well: bool = False
    processes: dict[str, Process] = {}
    # The start of the newest process, and the exit that came after it.
    last_start: events.Witnessed | None = None
    last_exit: events.Witnessed | None = None
    # The starts before that one, as many as one attempt has, and the last exit before that start.
    earlier_starts: tuple[events.Witnessed, ...] = ()
    earlier_exit: events.Witnessed | None = None
    # For a job that spans hosts: the hosts that it has been on, and whether its newest attempt was seen on all of its.
    spanned: frozenset[str] = frozenset()
    is_whole: bool = False
    part_exits: tuple[events.Witnessed, ...] = ()
    # The job's first release, if the job was then shown as held and had never been sent to a host.
    idle_release: Order | None = None

    def was_told_to(self, verb: str) -> bool:
        """Tells whether a command with this verb may have reached the job."""
        return bool(self.orders) and any(order.verb == verb for order in self.orders)

    @property
    def is_unfinished(self) -> bool:
        """Tells whether the job has certainly not ended. A running job with no process may be being cleared away."""
        if self.exit_code is not None or self.was_told_to("cancel"):
            return False
        return self.state in ("queued", "held") or (self.state in ("running", "suspended") and bool(self.processes))

    @property
    def exit_code(self) -> int | None:
        return self.last_exit.exit_code if self.last_exit else None

    @property
    def tries(self) -> int:
        """A count that grows with each attempt, whichever source reports the attempt."""
        return self.starts + self.attempts

    @property
    def awaited(self) -> list[str]:
        """The jobs that this job may have been told to wait for."""
        commands = [self.submission, *(order.command for order in self.orders)]
        return [
            name for it in commands if isinstance(it, events.Submission | events.DependCommand) for name in it.after
        ]

    @property
    def process_state(self) -> events.ProcessState | None:
        """The state of the newest process that is still there. It is None if the job has never started."""
        if self.processes:
            return next(reversed(self.processes.values())).state
        return "gone" if self.starts else None

    def infer_state(self) -> None:
        """Some schedulers drop a job from their list as it ends. The witness then says how the job ended."""
        if self.exit_code is not None:
            self.state = "failed" if self.exit_code else "succeeded"
        else:
            self.state = "cancelled" if self.was_told_to("cancel") else None


class Forgotten(Exception):
    """A job that was forgotten matters after all, so the history must be judged again with no job forgotten."""


class Jobs(dict[str, Job]):
    """A job is known from its first mention."""

    def __init__(self, *, from_logs: bool) -> None:
        self._from_logs = from_logs
        self._forgotten: set[str] = set()
        self._were_over: set[str] = set()
        self._kept = self._forget_at = recent.REMEMBERED if from_logs else KEPT_FOR_JOBS
        # The jobs that are on hosts, and perhaps some that have since left.
        self.placed: dict[str, Job] = {}

    def __missing__(self, name: str) -> Job:
        if name in self._forgotten:
            raise Forgotten(name)
        job = self[name] = Job(name)
        return job

    def seen(self, event: events.JobSeen) -> None:
        job = self[event.job]
        job.state, job.host, job.unlisted = event.state, event.host, False
        if event.state == "succeeded" and not job.success:
            job.success = event
        elif event.state in ("running", "suspended"):
            self.placed[job.name] = job

    def unlisted(self, event: events.JobUnlisted) -> None:
        job = self[event.job]
        if job.state not in events.FINISHED:
            job.unlisted, job.host = True, None
            job.infer_state()

    def must_wait(self, job: Job) -> bool:
        """Tells whether the job cannot be on its way to a host: it is held, or it waits for an unfinished job."""
        is_held = job.state == "held" and job.was_told_to("hold") and not (job.was_told_to("release") or job.tries)
        return is_held or any(self[name].is_unfinished for name in (job.submission.after if job.submission else ()))

    def parents_have_succeeded(self, job: Job) -> bool:
        return all(self[name].state == "succeeded" for name in job.awaited)

    def on_hosts(self) -> Collection[Job]:
        """Returns the jobs that have a process, or are shown as having one."""
        placed = self.placed.items()
        self.placed = {name: job for name, job in placed if job.processes or job.state in ("running", "suspended")}
        return self.placed.values()

    def keep_in_mind(self, name: str) -> None:
        """Counts the job as new, so that it is the last to be forgotten."""
        self[name] = self.pop(name) if name in self else Job(name)

    def forget_old(self) -> set[str]:
        """Forgets the old jobs that have been over for a while, and returns their names.

        A history can be read again, so a later mention of such a job raises Forgotten. A log need not say that a job
        has ended, so there the age of a job is enough.
        """
        if len(self) < self._forget_at:
            return set()
        old = islice(self.values(), len(self) - self._kept * self._from_logs)
        over = {job.name for job in old if self._from_logs or (job.state in events.FINISHED and not job.processes)}
        names = over if self._from_logs else over & self._were_over
        for name in names:
            del self[name]
            self.placed.pop(name, None)
        self._were_over = over - names
        self._forgotten.update(() if self._from_logs else names)
        self._forget_at = len(self) + max(KEPT_FOR_JOBS, len(self) // 4)
        return names
