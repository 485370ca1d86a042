"""No damage to a log crashes the check, or stalls it."""

import pytest
from damage import damaged
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from made_up_logs import FORMATS, attempts, sched_log

LOGS = ["\n".join(write(attempts(7, 5))) for write in FORMATS]


@settings(derandomize=True, max_examples=100, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(LOGS).flatmap(damaged))
def test_any_damage_still_gives_a_verdict_or_a_refusal(check, text):
    ran = check([text])
    assert ran.status == 2 or ran.results[0]["verdict"] != "error", ran.err


@pytest.mark.parametrize("size", [200_000, 900_000])
@pytest.mark.parametrize(("start", "part"), [("(1.0) (2): Request to run on ", "a@"), ("", "<br ")])
def test_a_very_long_line_leaves_the_verdict_as_it_was(check, size, start, part):
    lines = list(sched_log(attempts(7, 5)))
    long_line = lines[0][:18] + start + part * (size // len(part))
    assert check([long_line, *lines]).accused == {"no-retry-loop"}
