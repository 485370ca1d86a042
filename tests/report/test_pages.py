"""The pages, in headless Chromium."""

from pathlib import Path

import pytest
from browsing import CUT_OFF, HOSTILE, PHONE
from stories import ROLES, Story

from gridquake.history import events as e
from gridquake.history.jsonl import LoadAims
from gridquake.invariants.results import Excused, Violation
from gridquake.report import files, page_data
from gridquake.report.suite import write_suite
from gridquake.verdicts.result import Result

# 1.8e9 in Unix time.
LOGS = {
    "master.slurmctld.log": "[2027-01-15T08:00:11.500] asked to suspend\n[2027-01-15T08:00:41.500] asked to cancel\n",
    "a1.StartLog": "01/15/27 08:00:12 (pid:5) ignoring it, token=hunter2\n\tsecond line\n",
}


def report(result):
    return Path(result.dir, "report.html")


def two_violations(job="stuck"):
    story = Story().running(job).control(11, "suspend", job).beat(18, job).fault(2, 4, ["a2"])
    return story.at(42, e.DaemonExited("master", "master"))


def submit_as(story, time, job, job_id):
    story.command(time, e.Submission, [job], "alice").events[-1].ids = [job_id]
    return story


def ignored_suspend(job_id="4", other_id="14"):
    """The violation is about `early-3`, from 11 s to 18 s. The job `early-4` runs from 50 s to 52 s."""
    story = submit_as(Story(), 0.1, "early-3", job_id).start(0.2, "early-3")
    story.control(11, "suspend", "early-3").beat(18, "early-3")
    return submit_as(story, 50, "early-4", other_id).start(50, "early-4").succeed(52, "early-4")


def load_under_a_fault():
    story = Story().fault(11, 21, ["master"], "freeze", daemon="master")
    for time, name in ((1, "before"), (11, "during"), (21, "after"), (31, "")):
        story.at(time, e.LoadStage(name))
    for number in range(300):
        due = 1.05 + number / 10
        story.at(due, e.Submission(number, [f"j{number}"], "alice"))
        story.at(21 if 11 < due < 21 else due + 0.01, e.Answer(number, "acknowledged"))
    return story


def log_lines(page):
    return texts(page, "#log-lines div:not([class]) > :last-child")


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def axis(page):
    return [float(text[:-2]) for text in texts(page, "#top > text.middle")]


def lane(page, host):
    return page.locator(".lane", has=page.locator(f"text.name:text-is('{host}')"))


def test_a_pass_says_what_held_and_draws_both_accounts(keep, visit):
    story = Story().running("job").at(5, e.Witnessed("job", "job", "a1", "exit", 0)).process(5, "job", "gone")
    page = visit(report(keep(story.at(7, e.JobSeen("job", "succeeded")).fault(2, 4, ["a2"]), until=10)))
    assert page.title() == "passed: story"
    assert "no-lost-job" in page.inner_text("#verdict")
    said, seen = (lane(page, "a1").locator(f"rect.{side}").bounding_box() for side in ("said", "seen"))
    assert said["x"] == pytest.approx(seen["x"]) and seen["y"] - said["y"] == pytest.approx(14)
    assert said["width"] / seen["width"] == pytest.approx(6.8 / 4.8, rel=0.01)
    assert texts(page, ".lane text.seen") == ["witness: job running → exit 0"]
    assert page.locator("rect.band").bounding_box()["y"] > seen["y"]


def test_a_click_on_a_violation_zooms_to_its_evidence_and_its_log_lines(keep, visit):
    page = visit(report(keep(two_violations(), logs=LOGS)))
    assert texts(page, ".promise code") == ["no-daemon-crash", "honest-ack"]
    assert max(axis(page)) > 42
    assert texts(page, "#log-lines div > :last-child")[-2:] == ["asked to cancel", "the master daemon on master exits"]
    page.click("summary:has-text('stuck')")
    assert 9 < min(axis(page)) <= 11 and 18 <= max(axis(page)) < 20
    assert texts(page, "#top .pin text") == ["3", "2", "1"]
    assert texts(page, "#log-lines div > :last-child")[2:-1] == [
        "asked to suspend",
        "(pid:5) ignoring it, token=***",
        "    second line",
    ]


def test_the_keys_work_wherever_the_focus_is(keep, visit):
    page = visit(report(keep(two_violations())))
    page.focus("summary >> nth=1")
    page.keyboard.press("Enter")
    zoomed = axis(page)
    assert max(zoomed) < 20
    page.keyboard.press("ArrowRight")
    assert min(axis(page)) > min(zoomed)
    page.keyboard.press("0")
    assert (min(axis(page)), max(axis(page))) == (0, 60)
    told = []
    for _ in range(4):
        page.keyboard.press("n")
        told.append(page.inner_text("#detail"))
    assert told[0].startswith("At 0.100 s, alice submits stuck: acknowledged")
    assert told[3] == "The witnesses saw: job stuck running on a1, from 0.200 s to 60.000 s; not ended"
    page.locator("#find").press_sequentially("n+")
    assert (page.input_value("#find"), max(axis(page))) == ("n+", 60)


def test_the_verdict_needs_no_script(keep, visit):
    page = visit(report(keep(two_violations())), java_script_enabled=False)
    assert "Job stuck had its suspend acknowledged" in page.inner_text("main")
    assert page.locator("#timeline").is_hidden()


def test_hostile_names_stay_text_and_the_index_leads_to_them(keep, visit, tmp_path):
    story = two_violations(HOSTILE).at(1, e.FaultOrdered(9, HOSTILE, "drop", [HOSTILE])).at(2, e.FaultHealed(9))
    logs = {"a1.<b>": f"01/15/27 08:00:12 {HOSTILE}\x1b[2J\n"}
    result = keep(story, "a #b?", name=HOSTILE, scheduler=HOSTILE, roles=ROLES | {HOSTILE: [HOSTILE]}, logs=logs)
    write_suite(tmp_path, [result])
    page = visit(tmp_path / "index.html")
    assert page.locator("img").count() == 0
    page.click(".grid a")
    page.click("summary >> nth=1")
    assert (page.inner_text("h1"), page.locator("img").count()) == (HOSTILE, 0)
    assert f"{HOSTILE}\\x1b[2J" in texts(page, "#log-lines span")
    assert any(HOSTILE in text for text in texts(page, ".lane text"))


def test_the_index_has_each_promise_by_scenario(keep, visit, tmp_path):
    results = [
        keep(Story().running("job").succeed(1, "job"), name="calm", images={"master": "toy:1@sha256:abc"}),
        keep(two_violations(), name="stormy"),
        keep(Story().running("job").succeed(1, "job"), name="cut", verdict="error"),
    ]
    write_suite(tmp_path / "out", results)
    page = visit(tmp_path / "out/index.html")
    column = texts(page, ".grid .name").index("no-daemon-crash")
    rows = [texts(row, "th, td") for row in page.locator(".grid tbody tr").all()]
    assert [(row[0].strip(), row[2 + column].strip()) for row in rows] == [("stormy", "✕"), ("cut", "·"), ("calm", "✓")]
    assert "toy:1@sha256:abc on master" in page.inner_text("dl")


def test_a_load_run_has_plots_with_its_fault_shaded(keep, visit):
    page = visit(report(keep(load_under_a_fault(), load=LoadAims(), until=32)))
    plot = page.locator("figure", has_text="Time to answer a submit")
    whole, band = (
        plot.locator("[data-figure='submit.p95']").bounding_box(),
        plot.locator("rect.fault").first.bounding_box(),
    )
    assert (band["x"] - whole["x"]) / whole["width"] == pytest.approx(1 / 3, abs=0.03)
    assert band["width"] / whole["width"] == pytest.approx(1 / 3, abs=0.03)
    assert "11.0 to 12.0 s: submit.p50 9.45 s, submit.p95 9.95 s" in texts(plot, "title")
    points = plot.locator("[data-figure='submit.p95']").evaluate(
        "line => Array.from({length: line.getTotalLength()}, (_, n) => line.getPointAtLength(n)).map(p => [p.x, p.y])"
    )
    struck_at = float(plot.locator("rect.fault").first.get_attribute("x"))
    assert len({round(y) for x, y in points if x < struck_at - 1}) == 1, "the line climbs before the fault"


def test_a_plots_line_does_not_join_two_stages(keep, visit):
    page = visit(report(keep(load_under_a_fault(), load=LoadAims(), until=32)))
    plot = page.locator("figure", has_text="Time to answer a submit")
    pieces = plot.locator("[data-figure='submit.p95']").get_attribute("d").split("M")[1:]
    fault = plot.locator("rect.fault").first
    struck_at, width = float(fault.get_attribute("x")), float(fault.get_attribute("width"))
    assert [float(piece.split()[0]) for piece in pieces[1:]] == pytest.approx([struck_at, struck_at + width], abs=1)


def test_a_page_says_why_earlier_tries_were_set_aside(keep, visit):
    reasons = [f"the test machine stalled {HOSTILE}", "a daemon waited for a core"]
    page = visit(report(keep(Story().running("job").succeed(1, "job"), earlier_tries=reasons)), **PHONE)
    assert texts(page, "#earlier-tries li") == reasons and page.evaluate(CUT_OFF) == []
    assert "try 3" in page.inner_text("#earlier-tries h2")
    assert not visit(report(keep(Story().running("job").succeed(1, "job")))).locator("#earlier-tries").count()


def test_a_large_cluster_draws_only_what_is_in_view_and_says_what_is_left_out(keep, visit, monkeypatch):
    monkeypatch.setattr(page_data, "_MOST_BARS", 900)
    story, roles = two_violations(), ROLES | {f"node-{number}": ["agent"] for number in range(2500)}
    for number in range(600):
        story.submit(20 + number / 100, f"j{number}").start(21 + number / 100, f"j{number}", f"node-{number}")
    page = visit(report(keep(story, roles=roles)))
    assert "of 601 jobs" in page.inner_text("#timeline .notice")
    assert page.locator(".lane").count() < 30
    assert lane(page, "a1").locator("rect.seen").count() == 1
    page.evaluate("document.getElementById('scroller').scrollTop = 1e9")
    page.wait_for_selector(".lane:has-text('2,202 hosts')")
    page.fill("#find", "node-2499")
    assert texts(page, ".lane .name") == ["node-2499"]


def test_an_accused_job_keeps_its_label_and_no_lane_is_made_up_for_a_requeue(keep, visit):
    story = Story().submit(1, "lost").at(1.5, e.JobUnlisted("lost")).submit(1.6, "next").start(2, "next")
    where = e.unnamed_host("next")
    story.at(3, e.AttemptStarted("next", where)).at(3, e.AttemptEnded("next", where, "requeued"))
    page = visit(report(keep(story.succeed(4, "next"))))
    assert "lost queued → no longer listed" in texts(page, ".lane text")
    assert texts(page, ".lane .name") == ["queue", *ROLES]


LONG = "tests/chaos/test_restarts.py::test_a_job_outlives_its_master" + "_again" * 9


@pytest.mark.parametrize("kind", ["passed", "violated", "no runs", "many builds"])
def test_an_index_fits_a_phone(keep, visit, tmp_path, kind):
    results = {
        "passed": lambda: [keep(Story().running("job").succeed(1, "job"), page=False)],
        "violated": lambda: [keep(two_violations(), name=LONG, page=False, seed=seed) for seed in (0, 1)],
        "no runs": lambda: [Result(name=LONG, verdict=it, reason=LONG) for it in ("unsupported", "error")],
        "many builds": lambda: [keep(Story(), scheduler=it, made_with={LONG: LONG}, page=False) for it in ("a", LONG)],
    }[kind]()
    write_suite(tmp_path / "out", results)
    page = visit(tmp_path / "out/index.html", **PHONE)
    assert page.evaluate(CUT_OFF) == []
    if kind == "violated":
        assert page.locator("td", has_text="no-daemon-crash: ").bounding_box()["width"] > 300
        column = page.locator(".grid .name", has_text="no-daemon-crash").bounding_box()
        assert page.locator(".grid td[title=violated]").first.bounding_box()["x"] == pytest.approx(column["x"], abs=2)


def test_a_runs_page_fits_a_phone_and_gives_each_hosts_whole_name(keep, visit):
    roles = ROLES | {"agent-2417": ["agent"], "node-0001.cluster.example.org": ["agent"]}
    story = two_violations().running("job", "node-0001.cluster.example.org")
    page = visit(report(keep(story, roles=roles, logs=LOGS, replay=f"pytest {LONG}")), **PHONE)
    assert texts(page, ".lane .name")[-2:] == [*roles][-2:]
    assert page.evaluate(CUT_OFF) == []
    name, bar = (lane(page, [*roles][-1]).locator(it).bounding_box() for it in (".name", "rect.said"))
    assert name["y"] + name["height"] <= bar["y"] + 1


def test_a_tap_near_a_bar_describes_it_and_a_swipe_moves_the_timeline(keep, visit):
    page = visit(report(keep(ignored_suspend())), **PHONE)
    page.locator("#lanes").scroll_into_view_if_needed()
    bar = page.locator("rect.seen").bounding_box()
    x, y = bar["x"] + bar["width"] - 20, bar["y"] + bar["height"] + 8
    page.touchscreen.tap(x, y)
    assert page.inner_text("#detail").startswith("The witnesses saw: job early-3 (id 4) running on a1")
    assert page.locator("#detail").bounding_box()["y"] < PHONE["viewport"]["height"] - 20
    before, screen = axis(page), page.context.new_cdp_session(page)
    for kind, by in (("touchStart", 0), *(("touchMove", by) for by in range(30, 210, 30))):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x - by, "y": y - 12}]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert min(axis(page)) >= min(before) + 5


def test_a_load_page_says_when_and_where_the_fault_struck_and_answers_a_tap(keep, visit):
    story = load_under_a_fault().at(25, e.FaultOrdered(2, "black-hole", "drop", ["a1"], ["a2"]))
    page = visit(report(keep(story, load=LoadAims(), until=32)), **PHONE)
    assert texts(page, "#load > p")[:2] == [
        "The fault fault struck the master daemon on master at 11.0 s, and was healed at 21.0 s.",
        "The fault black-hole struck a1, towards a2, at 25.0 s, and was not healed. It was not seen to take effect.",
    ]
    page.tap("figure .window")
    assert page.inner_text("figure .reading").startswith("1.0 to 2.0 s: submit.p50 10 ms")


@pytest.mark.parametrize(
    ("ids", "typed", "about_it", "not_about_it"),
    [
        (
            ("4", "14"),
            "JobId=4",
            ["Allocate JobId=4 NodeList=a1", "[4.batch] done", "job 4.1 failed"],
            ["Allocate JobId=14 usec=4", "kill JobId=4_1(9) uid 4"],
        ),
        (
            ("4.0", "14.0"),
            "job 4.0",
            ["Started shadow for job 4.0.", "005 (004.000.000) Job terminated"],
            ["job 14.0 on 10.4.0.1", "cycle took 4.0 seconds"],
        ),
    ],
)
def test_a_search_for_a_jobs_name_or_id_finds_its_bars_and_log_lines(keep, visit, ids, typed, about_it, not_about_it):
    log = "".join(f"[2027-01-15T08:00:40.000] {line}\n" for line in about_it + not_about_it)
    page = visit(report(keep(ignored_suspend(*ids), logs={"master.log": log})))
    assert page.inner_text("summary").startswith(f"Job early-3 (id {ids[0]}) had")
    assert f"for early-3 (job id {ids[0]})" in page.inner_text(".violation li")
    labelled = [f"{line}early-3" for line in about_it]
    for text in ("early-3", ids[0], typed):
        page.fill("#log-find", text)
        assert log_lines(page) == labelled
    page.fill("#log-find", "")
    page.click("#whole")
    for text in ("early-3", ids[0], typed):
        page.fill("#find", text)
        assert texts(page, ".lane text.seen") == [f"witness: early-3 (id {ids[0]}) running"]
        assert (page.locator("rect.seen").count(), log_lines(page)) == (1, labelled)


def test_a_search_finds_a_role_and_moves_to_a_job_outside_the_view(keep, visit):
    page = visit(report(keep(ignored_suspend())))
    zoomed = axis(page)
    page.fill("#find", "early-3")
    assert axis(page) == zoomed
    page.fill("#find", "early-4")
    assert 45 < min(axis(page)) <= 50 and page.locator("rect.seen").count() == 1
    page.fill("#find", "agent")
    assert texts(page, ".lane .name") == ["a1", "a2"]


def test_a_search_finds_a_job_that_was_lost_before_it_was_ever_listed(keep, visit):
    page = visit(report(keep(submit_as(Story(), 1, "gone", "7").at(3, e.JobUnlisted("gone")))))
    assert page.inner_text(".promise code") == "no-lost-job"
    page.fill("#find", "gone")
    assert "gone (id 7) submitted → never listed" in texts(page, ".lane text")


def test_a_violation_gives_its_limit_and_counts_as_a_test(keep, visit):
    result = keep(ignored_suspend())
    next(it for it in result.invariants if it.status == "violated").triggered = 0
    files.draw(result)
    page = visit(report(result))
    assert "effect_time = 5 s (an acknowledged command takes effect). Basis: the test" in page.inner_text(".promise")
    assert [cell.strip() for cell in texts(page, "tr.violated td")[:2]] == ["✕ violated", "1"]


def test_a_card_gives_the_limits_and_jobs_of_its_own_violation(keep, visit):
    def violation(message, **fields):
        return Violation("no-retry-loop", "Retries are capped.", "job early-4", message, [], **fields)

    violations = [
        violation("was retried", kind="host", jobs=["early-4"], hosts=["a2"], limits=["host_failure_cap"]),
        violation("was retried", kind="no-limit"),
        # As an older release saved them.
        violation("was retried; retry_backoff is 10 s"),
        violation("was retried"),
    ]
    page = visit(report(keep(ignored_suspend(), violations=violations)))
    limits = [texts(it, ".limit b") for it in page.locator(".violation").all()]
    assert limits == [["host_failure_cap = 2"], [], ["retry_backoff = 10 s"], ["retry_cap = 2"]]
    assert (page.inner_text("summary"), texts(page, ".named")) == ("Job early-4 (id 14) was retried.", ["a2"])


def test_what_was_not_judged_stands_out_and_what_was_excused_is_folded(keep, visit, tmp_path):
    def calm(**fields):
        return keep(Story().running("job").succeed(1, "job"), **fields)

    unknown = Excused("no-needless-kill", "job b", "was killed", "shell", f"the test ran {HOSTILE}", 7)
    explained = Excused("no-hung-listener", "the master", "did not answer", "fault", "it was frozen", 3)
    write_suite(tmp_path / "out", [calm(), calm(seed=1, not_judged=[unknown, unknown], excused=[explained])])
    page = visit(tmp_path / "out/index.html", **PHONE)
    assert "part not judged" in page.inner_text(".grid tbody tr") and page.evaluate(CUT_OFF) == []
    assert "job b was killed (and 1 more)" in page.inner_text(".card:has-text('What was not judged')")
    page.click(".card:has-text('What was not judged') a")
    assert page.inner_text("#verdict h2") == "No violation was found, but part of the run could not be judged."
    assert texts(page, "#not-judged li:first-child p") == [
        "no-needless-kill, at 7.00 s",
        "Job b was killed.",
        f"This was not judged because the test ran {HOSTILE}.",
    ]
    assert "it was frozen" not in page.inner_text("main")
    page.click("#excused summary")
    assert "it was frozen" in page.inner_text("main")


def test_log_lines_from_before_the_run_are_announced_and_can_be_read(keep, visit):
    log = "no stamp\n[2027-01-15T07:50:00.000] bad setting\n[2027-01-15T07:59:50.000] ready\n"
    page = visit(report(keep(ignored_suspend(), logs={"master.log": log + "[2027-01-15T08:00:12.000] busy\n"})))
    assert log_lines(page) == ["busy"] and "2 lines from before the run" in page.inner_text("#log-count")
    assert page.is_visible("#log-cut")
    page.check("#log-all")
    assert log_lines(page) == ["bad setting", "ready", "busy"]
    page.uncheck("#log-all")
    page.click("#whole")
    page.wait_for_selector("#log-lines :text('bad setting')")


def test_a_runs_page_leads_to_its_logs_and_its_index(keep, visit, tmp_path):
    result = keep(two_violations(), logs={"a1.start #1.log": "no stamp"})
    write_suite(tmp_path / "out", [result])
    page = visit(report(result))
    page.click("a:text('a1.start #1.log')")
    assert page.inner_text("body") == "no stamp"
    page.go_back()
    page.click("a:text('All runs')")
    assert page.url == (tmp_path / "out/index.html").as_uri()


def test_the_replay_command_can_be_copied_even_without_a_history(keep, visit):
    result = keep(two_violations(), replay="gridquake run 'a[b]' --seed=3")
    Path(result.dir, "history.jsonl").unlink()
    files.draw(result)
    page = visit(report(result), permissions=["clipboard-read"])
    page.click("button:text('Copy')")
    assert page.evaluate("navigator.clipboard.readText()") == result.replay


def test_each_violation_has_an_address(keep, visit):
    path = report(keep(two_violations()))
    page = visit(path)
    page.click("summary:has-text('stuck')")
    assert page.url.endswith("#violation-2")
    page = visit(path, "#violation-2")
    assert "stuck" in page.inner_text(".violation[open] summary") and max(axis(page)) < 20
    page.goto(f"{path.as_uri()}#violation-1")
    page.wait_for_selector("#violation-1[open]")
    assert max(axis(page)) > 42


def test_a_long_log_keeps_the_accused_jobs_lines_however_far_from_the_evidence(keep, visit):
    log = "[2027-01-15T08:00:15.000] chatter\n" * 3100 + "[2027-01-15T08:00:55.000] purged JobId=4\n"
    page = visit(report(keep(ignored_suspend(), logs={"master.log": log})))
    page.fill("#log-find", "early-3")
    assert texts(page, "#log-lines div:has(small) > :first-child") == ["55.000 s"]
