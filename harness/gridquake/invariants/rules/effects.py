"""What each command on a job is meant to do, as the witnesses and the scheduler's view would show it."""

from gridquake.history.events import FINISHED, JobVerb
from gridquake.invariants.model.jobs import Job


def applies_to(verb: JobVerb, job: Job) -> bool:
    """Tells whether the command has anything to do for this job. A command for a whole user matches other jobs too."""
    match verb:
        case "suspend" | "continue":
            return bool(job.processes) and job.state in ("running", "suspended")
        case "release":
            return job.state == "held"
        case "hold" | "cancel":
            return job.state not in FINISHED


def in_effect(verb: JobVerb, job: Job) -> bool:
    match verb:
        case "suspend":
            return job.process_state == "stopped"
        case "continue":
            return job.process_state == "running"
        case "hold":
            # Schedulers differ on whether a hold ends a running attempt.
            return job.state == "held"
        case "release":
            return job.state != "held"
        case "cancel":
            return job.state in FINISHED and not job.processes


def is_at_rest(verb: JobVerb, job: Job) -> bool:
    """Tells whether the scheduler shows that the command has stopped the job, and no attempt can be on its way."""
    if verb == "suspend":
        return job.state == "suspended" and job.process_state == "stopped" and (job.is_whole or job.spans == 1)
    has_no_attempt = not job.processes and job.starts >= job.attempts * job.spans
    return verb in ("hold", "cancel") and in_effect(verb, job) and has_no_attempt
