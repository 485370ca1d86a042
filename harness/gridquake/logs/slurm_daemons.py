"""slurmctld.log, slurmd.log and slurmdbd.log, from their own files or from the journal."""

import re
from math import inf

from gridquake.history import events
from gridquake.history.recent import forget_oldest
from gridquake.logs.ruled import rule
from gridquake.logs.signs.table import Meaning
from gridquake.logs.slurm_lives import RECONFIGURE_S, STAMP, SlurmDaemon, programs

_JOB = r"(?:Job[Ii][Dd]=|job )(\d++(?:[_+]\d++)?)"
# What may follow a job's id: a task's own id, the SLUID since release 25.11, and the job's state before 18.08.
_DETAILS = r"\S*+(?: SLUID=\S++| State=\S++ NodeCnt=\d++)?+"
# Slurm saves its state within seconds, so a crash can lose only a job that is younger than this.
_UNSAVED_S = 60
_ONE_COMMAND_S = 2


class Slurmctld(SlurmDaemon):
    format = "slurmctld log"
    daemon = "slurmctld"
    programs = programs("slurmctld", "slurmscriptd")
    signature = re.compile(
        rf"{STAMP}.*(?:slurmctld version|slurmctld\.service|_slurm_rpc_(?:submit|allocate|kill)|job_complete: "
        r"|Allocate Job|Started Job|Requeuing Job|Running as primary|Resending TERMINATE_JOB)"
    )

    def _begin(self) -> None:
        super()._begin()
        self._newest: dict[str, float] = {}
        self._unsaved: set[str] = set()
        self._stopped_cleanly = False
        # For each node: when a command last gave the node a reason.
        self._updated_at: dict[str, float] = {}
        self._found_no_state_at = -inf

    @rule(rf"(?:(?<=batch_job: )|(?<=het_job: )|(?<=pack_job: )|_slurm_rpc_submit_batch_job ){_JOB}", is_routine=True)
    def _submitted(self, job: str) -> None:
        self.sees.add("jobs")
        self.emit(events.JobAccepted(job))
        newest = self._newest
        newest[job] = self.earliest
        if len(newest) > 20_000:
            self._newest = dict(list(newest.items())[10_000:])

    @rule(rf"(?:Allocate|Started) {_JOB}{_DETAILS}(?: in \S+)? (?:on |NodeList=)(\S+)", is_routine=True)
    def _allocated(self, job: str, nodes: str) -> None:
        self.started(job, nodes)

    @rule(
        rf"(?<=job_complete: ){_JOB}{_DETAILS} (?:WIFEXITED 1 )?(?:WEXITSTATUS (\d+)|WTERMSIG|OOM)",
        is_routine=True,
    )
    def _exited(self, job: str, status: str | None) -> None:
        self._newest.pop(job, None)
        self.ended(job, "succeeded" if status == "0" else "failed")

    @rule(rf"(?:(?<=allocate_resources: )|_slurm_rpc_allocate_resources ){_JOB}{_DETAILS} NodeList=([^\s(]+)")
    def _allocated_at_once(self, job: str, nodes: str) -> None:
        self.started(job, nodes)

    @rule(
        rf"[Rr]equeue (?:job )?{_JOB}{_DETAILS} (?:due to|per user/system)"
        rf"|prolog_slurmctld {_JOB}{_DETAILS} prolog exit"
        rf"|(?:Batch|batch) {_JOB}{_DETAILS} missing from|Killing {_JOB}{_DETAILS} on failed node"
    )
    def _failed(self, *jobs: str | None) -> None:
        self.ended(next(filter(None, jobs)), "failed")

    @rule(
        rf"preempted {_JOB}|REQUEST_KILL_JOB {_JOB}|Time limit exhausted for {_JOB}"
        rf"|(?<=_slurm_rpc_requeue: ){_JOB}"
    )
    def _interrupted(self, *jobs: str | None) -> None:
        for job in filter(None, jobs):
            self._newest.pop(job, None)
            if not self.ended(job, "interrupted"):
                self.excuse(job)

    @rule(rf"Requeuing {_JOB}")
    def _requeued(self, job: str) -> None:
        self.put_back(job)

    @rule(r"(?<=update_node: )node (\S+) reason set to")
    def _node_updated(self, node: str) -> None:
        self._updated_at[node] = self.earliest
        forget_oldest(self._updated_at)

    @rule(r"Could not open \w+ state file .*: No such file or directory")
    def _found_no_state(self) -> None:
        self._found_no_state_at = self.earliest

    def tell(self, meaning: Meaning) -> None:
        # Old releases also call a state file incomplete if the file does not exist yet.
        if self.earliest - self._found_no_state_at < _ONE_COMMAND_S and "data checkpoint file" in self.line:
            return
        # A command that sets a node down ends the node's jobs. That is what the admin asked for.
        is_by_command = self.earliest - self._updated_at.get(meaning.parts.get("hosts", ""), -inf) < _ONE_COMMAND_S
        if not (is_by_command and meaning.entry and meaning.entry.kind == "job-failure"):
            super().tell(meaning)

    @rule(rf"[Rr]eleas(?:e|ing) hold on {_JOB}")
    def _released(self, job: str) -> None:
        self.acknowledged(events.JobCommand(0, "release", "job", job, [job]))

    @rule(r"slurmctld version \S+ started")
    def _starting(self) -> None:
        self._stopped_cleanly = self._launched()
        last = max(self._newest.values(), default=0)
        young = {job for job, at in self._newest.items() if at > last - _UNSAVED_S}
        self._unsaved = set() if self._stopped_cleanly else young

    @rule(r"Running as primary controller|slurmctld running in background")
    def _running(self) -> None:
        self._now_works(True)

    @rule(r"No job state file .* to recover|Purging files for defunct")
    def _starting_empty(self) -> None:
        if self._stopped_cleanly:
            # An admin has wiped the state on purpose, and ids begin again.
            self.start_over()
        elif jobs := {**self._newest, **self.attempts}:
            what = "The controller started without its saved state, and forgot the jobs that it had."
            advice = "Check that StateSaveLocation is mounted and was not emptied. Look for a backup of that folder."
            self.emit(events.Sign(what, "lost-job", self.named_host, max(jobs), self.daemon, advice=advice))

    @rule(rf"Purged files for defunct batch {_JOB}")
    def _purged(self, job: str) -> None:
        if job in self._unsaved:
            self.emit(events.JobUnlisted(job, for_good=True))


class Slurmd(SlurmDaemon):
    format = "slurmd log"
    daemon = "slurmd"
    per_host = True
    # Slurm never requeues a job this soon.
    same_attempt_s = 3
    programs = programs("slurmd", "slurmstepd")
    signature = re.compile(
        rf"{STAMP}.*(?:slurmd version|slurmd\.service|Launching batch [Jj]ob|launch task |\] done with (?:job|step)"
        r"|log failed status=|this slurmd's NodeName|slurmd initialization failed)"
        rf"|{STAMP}\[\d+\.(?:batch|extern|\d+)\] "
    )

    def _begin(self) -> None:
        super()._begin()
        # For each host: the sign of a restart that may yet turn out to be a reconfigure.
        self._restarts: dict[str, events.Sign] = {}

    @rule(rf"Launching batch {_JOB}", is_routine=True)
    def _launching_job(self, job: str) -> None:
        self.started(job, self.host)

    @rule(rf"\[?{_JOB}{_DETAILS} prolog failed")
    def _prolog_failed(self, job: str) -> None:
        if job not in self.attempts:
            self.started(job, self.host)
        self.ended(job, "failed")

    @rule(
        r"\[(\d+)(?:\.batch)?\] .*?"
        r"(?:COMPLETE_BATCH_SCRIPT.*(?:status|job_rc):? ?(\d+)|job_rc = (\d+)|done with step \(rc\[0x(\w+))"
    )
    def _script_ended(self, job: str, *statuses: str | None) -> None:
        self.ended(job, "succeeded" if "0" in statuses else "failed")

    @rule(r"\[(\d+)(?:\.batch)?\] (?:.*CANCELLED AT|done with)")
    def _done(self, job: str) -> None:
        self.ended(job, "interrupted")

    @rule(r"slurmd version \S+ started")
    def _starting(self) -> None:
        """Releases 23.11 and 24.05 say only after a start that the start was a reconfigure."""
        if earlier := self._restarts.pop(self.host, None):
            self.events.append(earlier)
        count = len(self.events)
        self._launched()
        if len(self.events) > count and isinstance(sign := self.events[count], events.Sign):
            self._restarts[self.host] = sign
            del self.events[count]

    @rule(r"child started successfully")
    def _started_by_reconfigure(self) -> None:
        self._handing_over.add(self.host)
        if (sign := self._restarts.pop(self.host, None)) and self.earliest - sign.earliest > RECONFIGURE_S:
            self.events.append(sign)

    @rule(r"slurmd started on")
    def _running(self) -> None:
        self._now_works(True)

    def finish(self) -> None:
        self.events += self._restarts.values()
        self._restarts.clear()
        super().finish()


class Slurmdbd(SlurmDaemon):
    format = "slurmdbd log"
    daemon = "slurmdbd"
    programs = programs("slurmdbd")
    signature = re.compile(rf"{STAMP}.*(?:slurmdbd version|slurmdbd\.service|as_mysql)")

    @rule(r"slurmdbd version \S+ started")
    def _running(self) -> None:
        """slurmdbd says this only when it has reached its database."""
        self._launched()
        self._now_works(True)


class AnySlurmDaemon(Slurmctld):
    """Reads an excerpt that any of Slurm's daemons could have written, and names none of them."""

    format = "Slurm daemon log"
    daemon = "Slurm"
    programs = programs(r"slurm\w*")
