import pytest
from stories import Story

from gridquake.history.events import ResourcesSeen


@pytest.mark.parametrize(
    ("usage", "status"),
    [
        ((6020, 15, 15), "held"),
        ((6021, 15, 15), "violated"),
        ((6020, 16, 15), "violated"),
        ((6020, 15, 16), "violated"),
    ],
)
def test_growth_is_allowed_a_base_and_a_share_for_each_job(usage, status):
    story = Story().at(0, ResourcesSeen("master", "master", 5000, 10, 10)).submit(1, "x").submit(1, "y")
    assert story.at(2, ResourcesSeen("master", "master", *usage)).status("bounded-resources") == status
