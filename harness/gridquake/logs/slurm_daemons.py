"""slurmctld.log and slurmd.log, from their own files or from the journal."""

import re
from typing import ClassVar

from gridquake.history import events
from gridquake.logs.clock import ISO, SYSLOG
from gridquake.logs.ruled import RuledReader, rule

_STAMP = rf"\[(\d{{4}}-[\d-]{{5}}T[\d:.+Z-]++|{ISO}|{SYSLOG})[^\]]*+\] "
# The program, the level, the plugin and the function may each come before the message.
_HEAD = rf"{_STAMP}(?:\d+\(0x\w+\) )?+(?:[\w/]++: ++)*+"
_JOB = r"(?:Job[Ii][Dd]=|job )(\d++(?:[_+]\d++)?)"
# Slurm saves its state within seconds, so a crash can lose only a job that is younger than this.
_UNSAVED_S = 60
_RECONFIGURE_S = 60


class _SlurmDaemon(RuledReader):
    scheduler = "slurm"
    head = _HEAD
    seam = re.compile(rf"(?<=\S) +(?=\[(?:{ISO}|{SYSLOG})\] )")
    daemon: ClassVar[str]

    def _begin(self) -> None:
        super()._begin()
        # For each host: whether the daemon has finished starting, if the log says so.
        self._working: dict[str, bool] = {}
        self._reconfigured_at: dict[str, float] = {}

    @rule(r"Terminate signal|Slurmd shutdown completing|(?:Performing|Processing) RPC: REQUEST_SHUTDOWN")
    def _stopping_by_order(self) -> None:
        self.daemon_told_to_stop(self.daemon)
        self._working[self.host] = False

    @rule(r"Reconfigure signal|Attempting to reconfigure|Processing Reconfiguration|Relinquishing control")
    def _reconfiguring(self) -> None:
        self._reconfigured_at[self.host] = self.earliest

    @rule(r"(?<=fatal: )")
    def _fatal(self) -> None:
        if "slurmstepd" not in self.line and "slurmscriptd" not in self.line:
            self._gave_up(1)

    @rule(r"(slurm\w+)\.service:? [Mm]ain process exited, code=(\w+), status=(\d+)")
    def _reaped_by_systemd(self, daemon: str, how: str, status: str) -> None:
        if daemon != self.daemon or status == "0" or (how, status) == ("killed", "15"):
            return
        if how == "exited":
            self._gave_up(int(status))
            return
        if status != "9":
            # An order to stop does not excuse a crash during the shutdown.
            self._stopping.discard((self.host, daemon))
        self._working[self.host] = False
        self.daemon_exited(daemon, -int(status))

    @rule(r"Stopping (?:slurm\w+\.service - )?Slurm (controller|node)")
    def _stopped_by_systemd(self, which: str) -> None:
        if (which == "controller") == (self.daemon == "slurmctld"):
            self._stopping_by_order()

    @property
    def own_daemon(self) -> str:
        return self.daemon

    def _gave_up(self, status: int) -> None:
        """Handles a fatal error. A daemon that refuses to start has not crashed."""
        working = self._working.get(self.host, "attempts" in self.sees or "jobs" in self.sees)
        if working:
            self.daemon_exited(self.daemon, status)
        self._up.discard((self.host, self.daemon))
        self._working[self.host] = False

    def _launched(self) -> bool:
        """Records a daemon's start, and returns whether the previous daemon ended in good order."""
        # Since version 23.11, a reconfigure starts the daemon afresh.
        if self.earliest - self._reconfigured_at.pop(self.host, 0) < _RECONFIGURE_S:
            self.daemon_told_to_stop(self.daemon)
        orderly = (self.host, self.daemon) in self._stopping
        self._working[self.host] = False
        self.daemon_started(self.daemon)
        return orderly


class Slurmctld(_SlurmDaemon):
    format = "slurmctld log"
    daemon = "slurmctld"
    programs = re.compile("slurmctld|systemd")
    signature = re.compile(
        rf"{_STAMP}.*(?:slurmctld version|slurmctld\.service|_slurm_rpc_(?:submit|allocate|kill)|job_complete: "
        r"|Allocate Job|Started Job|Requeuing Job|Running as primary|Resending TERMINATE_JOB)"
    )

    def _begin(self) -> None:
        super()._begin()
        self._newest: dict[str, float] = {}
        self._unsaved: set[str] = set()
        self._stopped_cleanly = False

    @rule(rf"(?:(?<=batch_job: )|(?<=het_job: )|(?<=pack_job: )|_slurm_rpc_submit_batch_job ){_JOB}", is_routine=True)
    def _submitted(self, job: str) -> None:
        self.sees.add("jobs")
        self.emit(events.JobAccepted(job))
        newest = self._newest
        newest[job] = self.earliest
        if len(newest) > 20_000:
            self._newest = dict(list(newest.items())[10_000:])

    @rule(rf"(?:Allocate|Started) {_JOB}\S*(?: in \S+)? (?:on |NodeList=)(\S+)", is_routine=True)
    def _allocated(self, job: str, nodes: str) -> None:
        self.started(job, nodes)

    @rule(
        rf"(?<=job_complete: ){_JOB}\S* (?:State=\S+ NodeCnt=\d+ )?(?:WIFEXITED 1 )?(?:WEXITSTATUS (\d+)|WTERMSIG|OOM)",
        is_routine=True,
    )
    def _exited(self, job: str, status: str | None) -> None:
        self._newest.pop(job, None)
        self.ended(job, "succeeded" if status == "0" else "failed")

    @rule(rf"(?:(?<=allocate_resources: )|_slurm_rpc_allocate_resources ){_JOB} NodeList=([^\s(]+)")
    def _allocated_at_once(self, job: str, nodes: str) -> None:
        self.started(job, nodes)

    @rule(
        rf"[Rr]equeue (?:job )?{_JOB}\S* (?:due to|per user/system)"
        rf"|prolog_slurmctld {_JOB}\S* prolog exit"
        rf"|(?:Batch|batch) {_JOB}\S* missing from|Killing {_JOB}\S* on failed node"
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
        self._working[self.host] = True

    @rule(r"No job state file .* to recover|Purging files for defunct")
    def _starting_empty(self) -> None:
        if self._stopped_cleanly:
            # An admin has wiped the state on purpose, and ids begin again.
            self.start_over()

    @rule(rf"Purged files for defunct batch {_JOB}")
    def _purged(self, job: str) -> None:
        if job in self._unsaved:
            self.emit(events.JobUnlisted(job, for_good=True))


class Slurmd(_SlurmDaemon):
    format = "slurmd log"
    daemon = "slurmd"
    per_host = True
    # Slurm never requeues a job this soon.
    same_attempt_s = 3
    programs = re.compile("slurmd|slurmstepd|systemd")
    signature = re.compile(
        rf"{_STAMP}.*(?:slurmd version|slurmd\.service|Launching batch [Jj]ob|launch task |\] done with (?:job|step))"
    )

    @rule(r"slurmd version \S+ started")
    def _starting(self) -> None:
        self._launched()

    @rule(r"slurmd started on")
    def _running(self) -> None:
        self._working[self.host] = True

    @rule(rf"Launching batch {_JOB}")
    def _launching_job(self, job: str) -> None:
        self.started(job, self.host)

    @rule(rf"\[{_JOB}\] prolog failed")
    def _prolog_failed(self, job: str) -> None:
        if job not in self.attempts:
            self.started(job, self.host)
        self.ended(job, "failed")

    @rule(r"\[(\d+)(?:\.batch)?\] .*?(?:COMPLETE_BATCH_SCRIPT.*(?:status|job_rc):? ?(\d+)|job_rc = (\d+))")
    def _script_ended(self, job: str, *statuses: str | None) -> None:
        self.ended(job, "succeeded" if "0" in statuses else "failed")

    @rule(r"\[(\d+)(?:\.batch)?\] (?:.*CANCELLED AT|done with)")
    def _done(self, job: str) -> None:
        self.ended(job, "interrupted")
