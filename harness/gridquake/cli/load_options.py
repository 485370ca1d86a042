"""From the options of `gridquake load` to the run that they describe."""

import re
from argparse import Namespace

from gridquake.history.errors import InputError
from gridquake.load.options import Load
from gridquake.logs.traces import Traced, read_trace
from gridquake.scenario.amounts import parse_option

_USUAL_TIME_S, _RAMP_STAGE_S = 60, 30
# At a fixed rate, users only bound how many commands are under way at once.
_USERS, _PACED_USERS = 10, 40


def load_of(options: Namespace) -> Load:
    time_s = parse_option("--time", options.time, "seconds")
    if options.speed and not options.replay:
        raise InputError("--speed is for --replay")
    trace: list[Traced] = []
    if options.replay:
        trace, time_s = _sped_up(read_trace(options.replay), parse_option("--speed", options.speed, "count"), time_s)
    if time_s is None and (options.ramp or options.fault or not options.serve):
        time_s = _RAMP_STAGE_S if options.ramp else _USUAL_TIME_S
    return Load(
        time_s=time_s,
        users=options.users or (_PACED_USERS if options.rate or options.ramp or trace else _USERS),
        workers=options.workers or 0,
        mix=_mix(options.mix),
        rate=parse_option("--rate", options.rate and options.rate.removesuffix("/s"), "count"),
        is_ramp=options.ramp,
        trace=trace,
        job_time_s=parse_option("--job-time", options.job_time, "seconds") or 0,
        most_jobs=options.max_jobs,
        fault=options.fault,
        on=options.on,
        thresholds=options.threshold,
        socket=options.serve,
    )


def _sped_up(trace: list[Traced], speed: float | None, time_s: float | None) -> tuple[list[Traced], float]:
    """With no speed given, all of it fits the time."""
    if speed == 0:
        raise InputError("--speed: give a number above 0")
    # The last job's turn must not fall at the very end.
    speed = speed or max(1.0, trace[-1].submitted_at / (0.95 * (time_s or _USUAL_TIME_S)))
    jobs = [job._replace(submitted_at=job.submitted_at / speed, ran_s=job.ran_s / speed) for job in trace]
    return jobs, time_s or jobs[-1].submitted_at + 1


def _mix(text: str | None) -> dict[str, int]:
    mix = {}
    for entry in text.split(",") if text else ():
        if not (match := re.fullmatch(r"\s*([a-z]+)\s*(?:=\s*([1-9][0-9]{0,5}))?\s*", entry)):
            raise InputError(f"--mix: {entry!r} is not understood; expected kinds and shares, as in submitter=4,poller")
        if match[1] in mix:
            raise InputError(f"--mix: {match[1]} is given twice")
        mix[match[1]] = int(match[2] or 1)
    return mix
