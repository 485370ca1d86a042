"""An unrelated fault, a refused command or a command that only looks never hides a violation."""

from dataclasses import replace
from pathlib import Path
from random import Random
from typing import get_args

import msgspec
import pytest

from gridquake.history import events as e
from gridquake.history.jsonl import read_history
from gridquake.history.primitives import NATURES
from gridquake.planning.setup import choose
from gridquake.runner.run import run_scenario
from gridquake.schedulers.reference import DEFECTS
from gridquake.suites.selection import select
from gridquake.verdicts.builder import VerdictBuilder

BYSTANDERS = {"a-database": ["database"]}
ROUNDS = 8


def broken_history(defect, out):
    setup = replace(choose("reference", "sim"), defect=defect, out=out)
    for work in select(DEFECTS[defect].scenario, setup):
        if (result := run_scenario(setup, work.scenario)).violations:
            header, events = read_history("", [(1, Path(result.dir, "history.jsonl").read_text())])
            return msgspec.structs.replace(header, roles=header.roles | BYSTANDERS), list(events)
    raise AssertionError("the defect was not caught")


def violations(header, events):
    verdicts = VerdictBuilder(header)
    verdicts.judge.observe_all(sorted(events, key=lambda event: event.latest))
    return {(it.invariant, it.subject) for it in verdicts.result().violations}


def at(time, *events):
    return [msgspec.structs.replace(event, source="runner", earliest=time, latest=time) for event in events]


def an_unrelated_fault(random, number, header, events):
    since, until = sorted(random.uniform(0, events[-1].latest) for _ in range(2))
    ordered = e.FaultOrdered(number, "fault", random.choice(list(NATURES)), ["a-database"])
    return [*at(since, ordered, e.FaultChecked(number, True)), *at(until, e.FaultHealed(number))]


def a_refused_command(random, number, header, events):
    """A refusal that crosses a bad link may hide an effect, so the command is sent while every link is sound."""
    bad_links, moments = set(), []
    for event in events:
        if isinstance(event, e.FaultOrdered) and event.nature.is_between_hosts:
            bad_links.add(event.fault)
        elif isinstance(event, e.FaultHealed):
            bad_links.discard(event.fault)
        elif not bad_links:
            moments.append(event.latest)
    jobs = [job for event in events if isinstance(event, e.Submission) for job in event.jobs]
    job, other, host = (
        random.choice(jobs),
        random.choice(jobs),
        random.choice(sorted(header.roles.keys() - BYSTANDERS.keys())),
    )
    command = random.choice(
        [
            e.JobCommand(number, random.choice(get_args(e.JobVerb)), "job", job, [job]),
            e.HostCommand(number, random.choice(get_args(e.HostVerb)), "name", host, restarts=True),
            e.DependCommand(number, job, [other]),
        ]
    )
    healings = {event.latest for event in events if isinstance(event, e.FaultHealed | e.FaultOrdered)}
    return at(random.choice([it for it in moments if it not in healings]), command, e.Answer(number, "refused"))


def a_command_that_only_looks(random, number, header, events):
    return at(random.uniform(0, events[-1].latest), e.ShellCommand("master", e.Touched()))


@pytest.mark.parametrize("defect", [name for name, defect in DEFECTS.items() if not defect.has_real_cost])
def test_each_violation_of_a_defect_stays(defect, tmp_path):
    header, events = broken_history(defect, tmp_path)
    before = violations(header, events)
    assert before
    # A history with thousands of violations is slow to judge, and has no more to show.
    for seed in range(ROUNDS if len(before) < 100 else 1):
        random = Random(f"{defect} {seed}")
        kinds = random.choices([an_unrelated_fault, a_refused_command, a_command_that_only_looks], [1, 3, 1], k=12)
        added = [event for number, kind in enumerate(kinds, 10**6) for event in kind(random, number, header, events)]
        assert before <= violations(header, [*events, *added]), (seed, [str(event) for event in added])
