"""Turns a `submit` step into a request for the scheduler's adapter."""

from dataclasses import replace

from gridquake.scenario import catalogue, steps
from gridquake.schedulers.file import SchedulerFile
from gridquake.schedulers.protocol import JobRequest


def job_request(step: steps.Submit, file: SchedulerFile, count: int, host: str | None) -> JobRequest:
    traits = [file.traits[trait] for trait in step.traits if trait in file.traits]
    options = [it.strip() for its in (*(trait.options for trait in traits), step.options) for it in its]
    payload = catalogue.payloads()[step.payload]
    if step.lasts:
        if payload.unwitnessed or step.lasts.promise:
            step.fail("lasts", "give a plain duration, such as 2s, and a payload that has a witness")
        if payload.waits in ("stubbornly", "for-ever"):
            step.fail(
                "lasts", f"`lasts` would make {step.payload} a payload like any other; remove `lasts` or the payload"
            )
        payload = payload.lasting(step.lasts.seconds)
    for trait in traits:
        payload = payload if trait.exit_status is None else replace(payload, ending=str(trait.exit_status))
    return JobRequest(step.as_, count, payload, step.user, host, [], step.rerun, options, step.traits, step.spans)
