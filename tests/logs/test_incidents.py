"""How signs and violations become a few incidents."""

import tracemalloc
from itertools import count

import pytest
from made_up_logs import attempts, slurmctld

from gridquake.check.incidents import Incidents
from gridquake.history import recent
from gridquake.history.events import AttemptEnded, DaemonExited, Sign
from gridquake.invariants.results import Violation
from gridquake.report import terminal
from gridquake.verdicts.result import Result

ZERO = 1.8e9
DOWN, KILLED = "Nodes went down.", "Jobs were killed."
_lines = count(1)


def place(time, quote):
    return {"earliest": ZERO + time, "file": "log", "line": next(_lines), "quote": quote}


def sign(time, hosts="", message=DOWN, kind="node-down", quote=None, **fields):
    return Sign(message, kind, hosts, **place(time, quote or f"{time} {hosts} {message}"), **fields)


def effect(time, hosts, **fields):
    return sign(time, hosts, KILLED, "job-failure", is_an_effect=True, **fields)


def found(signs, violations=(), lines_read=10**6):
    incidents = Incidents()
    for each in signs:
        incidents.subscriptions()[Sign](each)
    return incidents.found(violations, lines_read)


def span(incident):
    return incident.since - ZERO, incident.until - ZERO


def text(incidents):
    return terminal.describe(Result(name="log", verdict="inconclusive", incidents=incidents))


def test_like_lines_are_one_incident_and_the_worst_comes_first():
    odd, small = sign(0, "", "Odd.", "unknown-error"), sign(1, "c9", "One node rebooted.")
    down, *others = found([odd, small, sign(5, "c[1-3]"), sign(9, "c2", job="7"), sign(5000, "c2", job="8")])
    assert [it.what for it in others] == ["One node rebooted.", "Odd."]
    assert (down.hosts, down.jobs, down.line_count) == (["c2", "c1", "c3"], ["7", "8"], 3)
    assert (span(down), down.spell_count, len(down.periods["c2"])) == ((5, 5000), 2, 2)


@pytest.mark.parametrize(
    ("signs", "kinds"),
    [
        ([sign(0, "c1"), effect(300, "c1")], ["node-down"]),
        ([effect(0, "c1"), sign(2, "c1")], ["node-down"]),
        ([sign(0, job="4"), effect(9, "c1", job="4")], ["node-down"]),
        ([sign(0, "c1"), effect(3000, "c1")], ["node-down", "job-failure"]),
        ([sign(0, "c1"), effect(1, "c2")], ["node-down", "job-failure"]),
        ([sign(0, "c1", kind="unknown-error"), effect(1, "c1")], ["job-failure", "unknown-error"]),
        ([sign(0, "c1", at_least=5), effect(1, "c1")], ["job-failure"]),
    ],
)
def test_an_effect_joins_the_trouble_of_its_host_or_job(signs, kinds):
    assert [it.kind for it in found(signs)] == kinds


def test_an_effect_waits_for_its_cause_and_is_told_with_it():
    down, _ = found([effect(0, "c2"), effect(5, "c1", job="4"), sign(6, "c3"), sign(7, "c1")])
    assert (down.what, down.jobs) == (f"{DOWN} {KILLED}", ["4"])


def test_a_trouble_lasts_until_its_end():
    (down,) = found([sign(0, "c[1-2]"), sign(7200, "c1", is_an_end=True), sign(9000, "c[1,5]", is_an_end=True)])
    assert (span(down), down.hosts) == ((0, 7200), ["c1", "c2"])
    assert "no end of the trouble on c2." in down.what
    assert found([sign(0, "c1", is_an_end=True)]) == []


def test_an_effect_that_joined_its_cause_still_ends():
    (down,) = found([sign(0, "c1"), effect(1, "c1"), effect(4000, "c1", is_an_end=True)])
    assert span(down) == (0, 4000)


@pytest.mark.parametrize(("times", "flaps"), [(2, False), (4, True)])
def test_a_host_that_flaps_is_named(times, flaps):
    (down,) = found(sign(60 * step, "c1", is_an_end=bool(step % 2)) for step in range(2 * times))
    assert (f"came and went {times} times on c1." in down.what) is flaps


def test_at_least_counts_only_the_lines_of_a_burst():
    scattered = [sign(4000 * hour, "c1", at_least=3) for hour in range(9)]
    assert found(scattered) == []
    (burst,) = found([*scattered, *(sign(50_000 + it, "c2", at_least=3) for it in range(5)), sign(90_000, at_least=3)])
    assert (span(burst), burst.hosts, burst.line_count) == ((50_000, 50_004), ["c2"], 5)


def test_a_few_lines_count_if_they_are_much_of_what_was_read():
    few = [sign(it, at_least=10) for it in range(3)]
    assert (len(found(few, lines_read=6)), len(found(few, lines_read=60))) == (1, 0)


def test_a_log_may_repeat_itself_but_a_copy_does_not_count():
    assert found(sign(0, at_least=3, source="one") for _ in range(3))[0].line_count == 3
    assert found(sign(0, at_least=3, source=it) for it in ("one", "two", "three")) == []


def test_a_host_with_most_of_the_lines_is_named():
    assert (
        "Most of the lines are about c7." in found([sign(0, "c[1-5]"), *(sign(it, "c7") for it in range(20))])[0].what
    )
    assert found([sign(0, "c[1-4]")])[0].what == DOWN


def loop(job, hosts, usual):
    evidence = [AttemptEnded(job, host, "failed", **place(1000 * at, "failed")) for at, host in enumerate(hosts)]
    return Violation("no-retry-loop", "", "", "", evidence, jobs=[job], hosts=usual)


@pytest.mark.parametrize(("wandering", "is_named"), [(1, True), (9, False)])
def test_a_host_is_blamed_only_for_most_of_all_the_loops(wandering, is_named):
    loops = [loop(f"a{it}", ["slot1@c7"] * 3, ["slot1@c7"]) for it in range(4)]
    (incident,) = found([], loops + [loop(f"b{it}", ["c1", "c2", "c3"], []) for it in range(wandering)])
    assert ("Most of the failures were on c7." in incident.what) is is_named
    assert (incident.job_count, incident.periods["c7"]) == (4 + wandering, [(ZERO, ZERO + 2000)])


def crash(time, host, accepted=""):
    exit = DaemonExited("slurmd", host, **place(time, f"exit on {host}"))
    return Violation("no-daemon-crash", "", "", "", [exit], accepted=accepted, detail="slurmd", hosts=[host])


def test_a_daemons_crashes_and_their_violations_are_one_incident():
    signs = [sign(0, "c1", what, "crash", daemon="slurmd") for what in ("It dumped core.", "It ran out of memory.")]
    (incident,) = found(signs, [crash(0, "c1"), crash(9, "c2"), crash(20, "the log's host")])
    assert (incident.invariant, incident.what) == ("no-daemon-crash", "It dumped core. It ran out of memory.")
    assert (incident.hosts, incident.line_count) == (["c1", "c2"], 4)


def test_an_accepted_finding_comes_last():
    incidents = found([sign(0, "c1")], [crash(0, "c2", accepted="We know.")])
    assert [(it.kind, it.is_accepted) for it in incidents] == [("node-down", False), ("crash", True)]


def test_an_accepted_finding_hides_no_other_incident(check, tmp_path):
    (tmp_path / "known.yaml").write_text("accepted:\n- {scenario: log, invariant: no-retry-loop, reason: Seen.}")
    lines = list(slurmctld(attempts(7, 5)))
    assert check(lines, "--known=known.yaml").status == 0
    assert check([*lines, f"{lines[-1][:26]}error: Nodes c9 not responding"], "--known=known.yaml").status == 3


def test_a_line_with_no_time_does_not_hide_the_time_of_the_others():
    assert span(found([Sign(DOWN, "node-down"), sign(5)])[0]) == (5, 5)
    assert "when" not in text(found([Sign(DOWN, "node-down")]))


def test_a_secret_is_masked_even_where_the_line_is_cut():
    line = f"{'x' * 275} http://ann:{'Tr0ub4dor' * 4}@c1"
    (incident,) = found([sign(0, "c1", quote=line, reason=line[140:])])
    assert "Tr0ub" not in repr(incident)


def test_the_terminal_text_stays_short():
    signs = [sign(it, f"c[1-{it + 9}]", f"Trouble {it % 40}.", job=str(it), quote="x" * (it + 1)) for it in range(400)]
    lines = text(found(signs)).splitlines()
    assert len(lines) <= 75
    assert lines[-1] == "  and 25 more incidents; --json and --out give them all"


def test_memory_does_not_grow_with_the_lines(monkeypatch):
    monkeypatch.setattr(recent, "REMEMBERED", 100)
    monkeypatch.setattr("gridquake.check.tally._MOST_JOBS", 100)
    monkeypatch.setattr("gridquake.check.periods._MOST_OF_A_HOST", 10)
    monkeypatch.setattr("gridquake.check.incidents._MOST_INCIDENTS", 5)
    take, used = (incidents := Incidents()).subscriptions()[Sign], []
    tracemalloc.start()
    for number in range(3000):
        take(sign(700 * number, f"c{number % 5}", f"Trouble {number}.", job=str(number), reason=str(number)))
        if number in (999, 2999):
            used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[1] < used[0] + 40_000
    assert sum(it.job_count for it in incidents.found([])) == 3000
