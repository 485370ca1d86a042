"""An admin among the users of a load run."""

import subprocess
import sys

from histories import events_in

from gridquake.history import events

ADMIN = """
from locust import task
from gridquake.load.users import SchedulerUser

class EveryHost(SchedulerUser):
    @task
    def drain_each(self):
        self.scheduler.submit()
        for host in self.scheduler.agents:
            self.scheduler.drain(host)
"""


def test_the_admin_can_drain_every_host_of_the_reference(tmp_path):
    (tmp_path / "locustfile.py").write_text(ADMIN)
    argv = [sys.executable, "-m", "locust", "--headless", "-u=1", "-t=1s", "--gridquake=--hosts=3 --time=1s"]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    (folder,) = (it.parent for it in tmp_path.glob("gridquake-out/*/result.json"))
    orders = {(it.verb, it.host) for it in events_in(folder, events.HostCommand)}
    assert {("drain", "agent-3"), ("undrain", "agent-3")} <= orders, done.stderr
    assert {it.reply for it in events_in(folder, events.Answer)} == {"acknowledged"}
