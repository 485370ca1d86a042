"""The log formats that gridquake reads, and which logs can test each invariant."""

from gridquake.logs.arvados import DispatchCloud
from gridquake.logs.gridengine import Messages
from gridquake.logs.gridengine_records import Accounting, Qacct, Reporting
from gridquake.logs.htcondor_daemons import DaemonLog
from gridquake.logs.htcondor_events import JsonEvents, TextEvents, XmlEvents
from gridquake.logs.pbs import PbsAccounting, PbsLog, Tracejob
from gridquake.logs.reader import Reader
from gridquake.logs.slurm_daemons import Slurmctld, Slurmd, Slurmdbd
from gridquake.logs.slurm_foreground import SlurmForeground
from gridquake.logs.slurm_records import JobCompletions, Sacct

# The names that `--format` takes.
FORMATS: dict[str, tuple[type[Reader], ...]] = {
    "arvados": (DispatchCloud,),
    "htcondor-daemon": (DaemonLog,),
    "htcondor-events": (TextEvents, JsonEvents, XmlEvents),
    "slurmctld": (Slurmctld,),
    "slurmd": (Slurmd,),
    "slurmdbd": (Slurmdbd,),
    "slurm-foreground": (SlurmForeground,),
    "slurm-jobcomp": (JobCompletions,),
    "sacct": (Sacct,),
    "gridengine-messages": (Messages,),
    "gridengine-reporting": (Reporting,),
    "gridengine-accounting": (Accounting,),
    "qacct": (Qacct,),
    "pbs": (PbsLog, Tracejob),
    "pbs-accounting": (PbsAccounting,),
}
READERS = tuple(reader for readers in FORMATS.values() for reader in readers)

SHOWN_BY = {
    "arvados": {"no-retry-loop": "the dispatch-cloud log", "honest-ack": "the dispatch-cloud log"},
    "htcondor": {
        "no-retry-loop": "a job event log, or the SchedLog",
        "no-stale-claim": "an execute host's StartLog",
        "no-daemon-crash": "each host's MasterLog",
    },
    "slurm": {
        "no-retry-loop": "slurmctld.log, or `sacct --duplicates --format=JobID,State,ExitCode,Start,End,NodeList`",
        "no-lost-job": "slurmctld.log",
        "no-daemon-crash": "slurmctld.log or slurmd.log, best with systemd's lines from the journal",
    },
    "gridengine": {
        "no-retry-loop": "the reporting or accounting file, `qacct -j`, or the master's messages",
        "no-daemon-crash": "a daemon's messages file",
    },
    "pbs": {
        "no-retry-loop": "the server's log, or the accounting log",
        "no-daemon-crash": "the log of the server, the scheduler or a MOM",
    },
}
SHOWN_BY_ANY = {
    "no-retry-loop": "a log that says when attempts start and fail",
    "no-daemon-crash": "a log that says when daemons start and exit",
}
