import json
from datetime import UTC, datetime, timedelta

import pytest

CONTAINER = "zzzzz-dz642-000000000000001"
CRASH = [
    "crunch-run process started",
    "crunch-run process ended",
    "requeueing locked container because crunch-run exited",
]


def log(crashes, pause_s, prefix=""):
    time, lines = datetime(2026, 1, 1, tzinfo=UTC), []
    for message in [*CRASH * crashes, CRASH[0], CRASH[1], "dropping container from queue"]:
        time += timedelta(seconds=pause_s if message == CRASH[0] else 40)
        fields = {"ContainerUUID": CONTAINER, "Instance": "i-1", "msg": message, "time": time.isoformat()}
        lines.append(prefix + json.dumps(fields | {"State": "Complete"}))
    return "Here is our log:\n" + "\n".join(lines)


@pytest.mark.parametrize("prefix", ["", "Jan 01 00:00:00 host arvados-dispatch-cloud[7]: "])
@pytest.mark.parametrize(("crashes", "pause_s", "status"), [(6, 5, 1), (5, 5, 0), (9, 400, 0), (0, 5, 0)])
def test_a_loop_is_told_from_retries_that_are_capped_or_backed_off(cli, tmp_path, prefix, crashes, pause_s, status):
    (tmp_path / "log").write_text(log(crashes, pause_s, prefix))
    assert cli("check", "log").status == status


def test_a_violation_points_at_its_lines(cli, tmp_path):
    (tmp_path / "log").write_text(log(6, 5))
    (violation,) = cli("check", "log", "--json").results[0]["violations"]
    assert (violation["invariant"], violation["subject"]) == ("no-retry-loop", f"job {CONTAINER}")
    assert [event["line"] for event in violation["evidence"]] == [4, 19, 20]


def as_text(line):
    fields = json.loads(line)
    first = f'time="{fields.pop("time")}" level={fields.pop("level", "info")} msg="{fields.pop("msg")}"'
    return first + "".join(f" {key}={json.dumps(it) if ' ' in it else it}" for key, it in fields.items())


@pytest.mark.parametrize(("crashes", "status"), [(6, 1), (5, 0)])
def test_the_text_format(check, crashes, status):
    assert check(map(as_text, log(crashes, 5).splitlines()[1:])).status == status


@pytest.mark.parametrize("form", [str, as_text])
@pytest.mark.parametrize(
    ("level", "message", "error", "kind"),
    [
        ("warning", "instance unresponsive, shutting down", "", "node-down"),
        ("info", "probe reported broken instance", "", "node-drained"),
        ("error", "create failed", 'the code is "VcpuLimitExceeded"', "out-of-resources"),
        ("error", "error starting crunch-run process", "exited with status 127", "undeliverable"),
        ("error", "something new", "", "unknown-error"),
    ],
)
def test_trouble_is_named(check, form, level, message, error, kind):
    fields = {"Instance": "i-2", "PID": "7", "error": error, "level": level, "msg": message}
    ran = check([form(json.dumps(fields | {"time": "2026-01-01T00:00:00.123456789Z"}))])
    assert [(it["kind"], list(it["hosts"])) for it in ran.results[0]["incidents"]] == [(kind, ["i-2"])]


@pytest.mark.parametrize("prefix", ["", "2026-01-01T01:00:00+0000 host arvados-dispatch-cloud[7]: "])
def test_a_panic_is_a_crash(check, prefix):
    assert check(f"{log(0, 5, prefix)}\n{prefix}panic: runtime error: index out of range").accused == {
        "no-daemon-crash"
    }
