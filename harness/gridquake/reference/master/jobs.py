"""Jobs, their attempts, and the table that saves them."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile

from msgspec import Struct

from .. import api
from ..store import Store

FINISHED = ("succeeded", "failed", "cancelled")


class Progress(Struct):
    """The part of a job that changes."""

    state: api.JobState = "queued"
    attempts: list[api.Attempt] = []
    failures_in_a_row: int = 0
    # The dependencies that were added after the job was submitted.
    also_after: list[str] = []
    # Why the live attempt was told to end. This is None if the attempt was not told to end.
    ending_as: api.Outcome | None = None
    # The outcome of the live attempt on each host where the attempt has already ended.
    ended_on: dict[str, api.Outcome] = {}


@dataclass(slots=True, eq=False)
class Job:
    id: str
    spec: api.Submit
    progress: Progress
    revision: api.Revision = (0, 0)

    @property
    def live_attempt(self) -> api.Attempt | None:
        attempts = self.progress.attempts
        return attempts[-1] if attempts and attempts[-1].outcome is None else None

    @property
    def live_hosts(self) -> list[str]:
        attempt = self.live_attempt
        return [host for host in attempt.hosts if host not in self.progress.ended_on] if attempt else []

    @property
    def after(self) -> list[str]:
        return [*self.spec.after, *self.progress.also_after]

    @property
    def attempt_id(self) -> str:
        return f"{self.id}#{len(self.progress.attempts)}"

    def assignment(self) -> api.Assignment:
        progress = self.progress
        argv = [self._with_index(argument) if api.INDEX in argument else argument for argument in self.spec.argv]
        if progress.ending_as or (progress.ended_on and set(progress.ended_on.values()) != {"succeeded"}):
            return api.Assignment(self.attempt_id, argv, "die")
        return api.Assignment(self.attempt_id, argv, "stop" if progress.state == "suspended" else "run")

    def view(self) -> api.JobView:
        return api.JobView(self.id, self._with_index(self.spec.name), self.progress.state, self.progress.attempts)

    def _with_index(self, text: str) -> str:
        return text.replace(api.INDEX, self.id.partition(".")[2])


class JobTable:
    def __init__(self, store: Store, start_count: int) -> None:
        self._store = store
        self.revision = (start_count, 0)
        # The least recently changed job comes first, so that a status query reads only the new changes.
        self._jobs: OrderedDict[str, Job] = OrderedDict()
        self._clusters: dict[str, list[Job]] = {}
        saved = dict(store.load("job", Progress))
        for cluster, spec in store.load("cluster", api.Submit):
            self._add(cluster, spec, saved)

    def __iter__(self) -> Iterator[Job]:
        """Yields the jobs in the order of submission."""
        return (job for cluster in self._clusters.values() for job in cluster)

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def add_cluster(self, spec: api.Submit) -> tuple[str, list[Job]]:
        cluster = self._next_cluster()
        self._store.save("cluster", cluster, spec)
        return cluster, self._add(cluster, spec, {})

    def select(self, command: api.ControlJobs) -> list[Job]:
        if command.by in ("job", "list"):
            ids = command.target.split() if command.by == "list" else [command.target]
            return [self._jobs[job_id] for job_id in dict.fromkeys(ids) if job_id in self._jobs]
        if command.by == "query":
            return [job for job in self if fnmatchcase(job.id, command.target)]
        if command.by == "cluster":
            return self._clusters.get(command.target, [])
        return [job for job in self if job.spec.user == command.target]

    def save(self, job: Job) -> None:
        self._write(job)
        self._jobs.move_to_end(job.id)
        job.revision = self._next_revision()

    def changed_since(self, revision: api.Revision) -> list[Job]:
        if revision == self.revision:
            return []
        return list(takewhile(lambda job: job.revision > revision, reversed(self._jobs.values())))[::-1]

    def _write(self, job: Job) -> None:
        self._store.save("job", job.id, job.progress)

    def _next_cluster(self) -> str:
        # Clusters are never deleted, so no id is given twice.
        return str(len(self._clusters) + 1)

    def _add(self, cluster: str, spec: api.Submit, saved: dict[str, Progress]) -> list[Job]:
        revision = self._next_revision()
        ids = (f"{cluster}.{index}" for index in range(spec.count))
        jobs = [Job(job_id, spec, saved.get(job_id) or Progress(), revision) for job_id in ids]
        self._clusters[cluster] = jobs
        self._jobs.update((job.id, job) for job in jobs)
        return jobs

    def _next_revision(self) -> api.Revision:
        self.revision = (self.revision[0], self.revision[1] + 1)
        return self.revision
