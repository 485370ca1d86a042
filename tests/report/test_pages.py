"""The pages, in headless Chromium."""

from pathlib import Path

import pytest
from stories import ROLES, Story

from gridquake.history import events as e
from gridquake.history.jsonl import LoadAims
from gridquake.report import page_data
from gridquake.report.suite import write_suite

HOSTILE = """</script><img src=x onerror="document.title='run'"><!--&amp;"""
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


def test_the_keyboard_is_enough(keep, visit):
    page = visit(report(keep(two_violations())))
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    zoomed = axis(page)
    assert max(zoomed) < 20
    page.focus("#chart")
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
    story = Story().fault(11, 21, ["master"], "freeze")
    for time, name in ((1, "before"), (11, "during"), (21, "after"), (31, "")):
        story.at(time, e.LoadStage(name))
    for number in range(300):
        due = 1.05 + number / 10
        story.at(due, e.Submission(number, [f"j{number}"], "alice"))
        story.at(21 if 11 < due < 21 else due + 0.01, e.Answer(number, "acknowledged"))
    page = visit(report(keep(story, load=LoadAims(), until=32)))
    plot = page.locator("figure", has_text="Time to answer a submit")
    whole, band = (
        plot.locator("[data-figure='submit.p95']").bounding_box(),
        plot.locator("rect.fault").first.bounding_box(),
    )
    assert (band["x"] - whole["x"]) / whole["width"] == pytest.approx(1 / 3, abs=0.03)
    assert band["width"] / whole["width"] == pytest.approx(1 / 3, abs=0.03)
    assert "11.0 to 12.0 s: submit.p50 9.45 s, submit.p95 9.95 s" in texts(plot, "title")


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
