"""Whatever ends a load run, locust's processes and sockets go with it, and none ever listened beyond loopback."""

import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from live_runs import is_alive, spare_port, until


def is_locust(process):
    with suppress(psutil.NoSuchProcess):
        return "locust" in process.cmdline()
    return False


@pytest.mark.needs_quiet
@pytest.mark.parametrize("whose", ["ours", "theirs"])
def test_a_sigkill_leaves_nothing(tmp_path, tmp_path_factory, whose):
    # Short, as a socket's path must be.
    temporary = tmp_path_factory.mktemp("t")
    if whose == "ours":
        # Were this read, locust would refuse to start.
        (tmp_path / ".locust.conf").write_text("worker = true\nmaster = true\n")
        argv = ["gridquake", "load", "--users=2", "--rate=5", "--workers=2"]
    else:
        (tmp_path / "locustfile.py").write_text("from gridquake.load.users import Submitter")
        argv = ["locust", "--autostart", "-u=1", f"--web-port={spare_port()}", "--gridquake=--rate 5"]
    environment = os.environ | {"TMPDIR": str(temporary), "HOME": str(tmp_path)}
    started = subprocess.Popen([sys.executable, "-m", *argv], cwd=tmp_path, env=environment)
    try:
        histories = "gridquake-out/*/history.jsonl"
        until(lambda: started.poll() or any(b'"submission"' in it.read_bytes() for it in tmp_path.glob(histories)))
        family = [psutil.Process(started.pid), *psutil.Process(started.pid).children(recursive=True)]
        locusts = list(filter(is_locust, family))
        listening = {at.laddr.ip for it in locusts for at in it.net_connections() if at.status == psutil.CONN_LISTEN}
        assert (listening, len(list(temporary.glob("*/gateway")))) == ({"127.0.0.1"}, 1)
        folder = next(temporary.glob("*/gateway")).parent
    finally:
        started.kill()
        started.wait()
    until(lambda: not any(map(is_alive, family)))
    assert not folder.exists()
