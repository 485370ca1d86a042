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
