"""Turns the options of `gridquake load` into the description of a load run."""

import re
from argparse import Namespace
from math import ceil, inf

from gridquake.cli.console import progress
from gridquake.history.errors import InputError
from gridquake.history.jsonl import Replay
from gridquake.load.options import Load
from gridquake.logs.traces import Traced, read_trace
from gridquake.scenario.amounts import parse_option

_USUAL_TIME_S, _RAMP_STAGE_S = 60, 30
# At a fixed rate, the number of users only limits how many commands are under way at once.
_USERS, _PACED_USERS = 10, 40


def load_of(options: Namespace) -> Load:
    time_s = parse_option("--time", options.time, "seconds")
    if options.speed and not options.replay:
        raise InputError("--speed is for --replay; give both options")
    trace: list[Traced] = []
    replay = None
    if options.replay:
        speed = parse_option("--speed", options.speed, "count")
        trace, replay = _fitted(read_trace(options.replay, progress), speed, time_s)
        time_s = time_s or trace[-1].submitted_at + 1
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
        replay=replay,
        job_time_s=parse_option("--job-time", options.job_time, "seconds") or 0,
        most_jobs=options.max_jobs,
        fault=options.fault,
        on=options.on,
        thresholds=options.threshold,
        socket=options.serve,
    )


def _fitted(trace: list[Traced], speed: float | None, time_s: float | None) -> tuple[list[Traced], Replay]:
    """Returns the jobs to replay, at their new times. With no speed given, the speed is chosen to fit the time."""
    if speed == 0:
        raise InputError("--speed: give a number above 0")
    # The last job's turn must not fall at the very end.
    last_turn_s = 0.95 * (time_s or _USUAL_TIME_S)
    span_s, room_s = trace[-1].submitted_at, max(last_turn_s, (time_s or inf) - 1)
    if speed and span_s / speed > room_s:
        fitting = sum(job.submitted_at / speed <= room_s for job in trace)
        raise InputError(
            f"only {fitting:,} of the trace's {len(trace):,} jobs fit into --time at this --speed; "
            f"give --time={ceil(span_s / speed) + 1}s or --speed={ceil(span_s / room_s)}, or leave one of the two out"
        )
    speed = speed or max(1.0, span_s / last_turn_s)
    jobs = [job._replace(submitted_at=job.submitted_at / speed, ran_s=job.ran_s / speed) for job in trace]
    return jobs, Replay(speed, len(jobs))


def _mix(text: str | None) -> dict[str, int]:
    mix = {}
    for entry in text.split(",") if text else ():
        if not (match := re.fullmatch(r"\s*([a-z]+)\s*(?:=\s*([1-9][0-9]{0,5}))?\s*", entry)):
            raise InputError(f"--mix: {entry!r} is not understood; expected kinds and shares, as in submitter=4,poller")
        if match[1] in mix:
            raise InputError(f"--mix: {match[1]} is given twice")
        mix[match[1]] = int(match[2] or 1)
    return mix
