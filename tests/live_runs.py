"""Whole `gridquake` processes, to be disturbed while they run."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil

from gridquake.runtimes.docker.engine import connect

GRIDQUAKE = [sys.executable, "-m", "gridquake"]
LONG = "steps:\n- submit: a\n- expect: {job: a, stays: [queued, running], for: 5m}\n"


class Live(NamedTuple):
    process: subprocess.Popen
    folder: object
    project: str

    def things(self):
        return {name for name in things() if name.startswith(self.project)}

    def result(self):
        return json.loads(next(self.folder.glob("gridquake-out/*/result.json")).read_text())


def until(condition, within_s=60):
    give_up_at = time.monotonic() + within_s
    while not condition():
        assert time.monotonic() < give_up_at
        time.sleep(0.05)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def spare_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def things():
    api = connect().api
    named = [*api.networks(), *(api.volumes()["Volumes"] or ())]
    return {it["Name"] for it in named} | {name[1:] for it in api.containers(all=True) for name in it["Names"]}


@contextmanager
def long_run(folder, *options, command=(*GRIDQUAKE, "run", "--hosts=1"), scenario=LONG, environment=None):
    """Once its job is running."""
    folder.mkdir(exist_ok=True)
    (folder / "long.yaml").write_text(scenario)
    environment = os.environ | {"TMPDIR": str(folder.parent)} | (environment or {})
    before = set(folder.parent.glob("gridquake-*/*/compose.json"))
    with subprocess.Popen([*command, "long.yaml", *options], cwd=folder, env=environment) as run:
        try:
            while not any('"beat"' in f.read_text() for f in folder.glob("*/*/history.jsonl")):
                assert run.poll() is None
                time.sleep(0.1)
            files = set(folder.parent.glob("gridquake-*/*/compose.json")) - before
            yield Live(run, folder, files.pop().parent.name if files else "")
        finally:
            if run.poll() is None:
                run.terminate()
