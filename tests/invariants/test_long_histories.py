"""What is done to judge a long history quickly changes no answer."""

import pytest
from msgspec import json
from stories import ROLES, Story

from gridquake.check import checking, judging
from gridquake.history import events as e
from gridquake.history.errors import InputError
from gridquake.history.jsonl import Header, read_history
from gridquake.invariants.model import jobs


def many_jobs():
    story = Story()
    for number in range(60):
        name, at = f"j{number}", number + 1
        story.at(at, e.Submission(100 + number, [name], "alice")).at(
            at, e.Answer(100 + number, "acknowledged", ids=[name])
        )
        story.start(at + 0.1, name)
        if number % 3 == 0:
            story.succeed(at + 0.5, name)
        elif number % 3 == 1:
            story.control(at + 0.2, "cancel", name).process(at + 0.3, name, "gone")
            story.at(at + 0.4, e.JobSeen(name, "cancelled"))
        else:
            story.at(at + 0.2, e.Witnessed(name, name, "a1", "exit", 1)).process(at + 0.3, name, "gone")
            story.at(at + 0.4, e.JobSeen(name, "failed"))
        story.at(at + 0.9, e.Watching(("commands", "faults", "jobs", "witnesses", "processes"), 0))
    return story


@pytest.mark.parametrize(
    ("later", "accused"),
    [
        ([], set()),
        ([e.Witnessed("j0", "again", "a2", "start")], {"no-double-run"}),
        ([e.Submission(999, ["new"], "bob"), e.Answer(999, "acknowledged", ids=["j1"])], {"no-lost-job"}),
    ],
)
def test_forgetting_ended_jobs_changes_no_finding(cli, tmp_path, monkeypatch, later, accused):
    story = many_jobs()
    for event in [*later, e.Ended("completed")]:
        story.at(99, event)
    (tmp_path / "h.jsonl").write_bytes(json.Encoder().encode_lines([Header(name="h", roles=ROLES), *story.events]))
    remembering = cli("check", "h.jsonl", "--json")
    readings = []
    monkeypatch.setattr(jobs, "KEPT_FOR_JOBS", 5)
    monkeypatch.setattr(judging, "_EVENTS_AT_ONCE", 10)
    monkeypatch.setattr(checking, "read_history", lambda *given: readings.append(1) or read_history(*given))
    forgetting = cli("check", "h.jsonl", "--json")
    assert forgetting.results == remembering.results
    assert (forgetting.accused, len(readings)) == (accused, 2 if later else 1)


def read_in_two_blocks(*lines):
    head = json.encode(Header(name="h")).decode()
    return [event.latest for event in read_history("h", [(1, f"\n{head}\n{at(1)}"), (4, "\n".join(lines))])[1]]


def at(time):
    return json.encode(e.GivingUp(latest=time)).decode()


@pytest.mark.parametrize("lines", [[at(2), at(3)], [at(2), "", " ", at(3)], [at(2), at(3), at(4)[:-5], ""]])
def test_a_block_may_have_blank_lines_or_be_cut_off(lines):
    assert read_in_two_blocks(*lines) == [1, 2, 3]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([at(0.5), at(3)], "h:4: events are out of order"),
        ([at(3), at(2)], "h:5: events are out of order"),
        ([at(2), at(3)[:-5], at(4)], "h:5: damaged event"),
        ([at(2), at(3) + at(4)], "h:5: damaged event"),
    ],
)
def test_a_fault_in_a_block_is_placed_at_its_line(lines, message):
    with pytest.raises(InputError, match=message):
        read_in_two_blocks(*lines)
