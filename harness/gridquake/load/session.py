"""Supports the plain `locust` command.

For each test, locust's master starts `gridquake load`, which provides the cluster and writes the history.
"""

import os
import shlex
import shutil
import subprocess
import sys
from argparse import SUPPRESS
from typing import Any

import gevent
from locust import events
from locust.env import Environment
from locust.runners import WorkerRunner

from gridquake.load.messages import GATEWAY_VARIABLE, new_socket_path

_POLL_S = 0.1


def gateway_of(environment: Environment) -> str:
    # A master sends its options to its workers.
    return os.environ.get(GATEWAY_VARIABLE) or str(getattr(environment.parsed_options, "gridquake_gateway", ""))


class _Session:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._options: Any = environment.parsed_options
        self._arguments = shlex.split(vars(self._options)["gridquake"])
        self._harness: subprocess.Popen[bytes] | None = None

    def start(self, **_: object) -> bool:
        """Starts the harness, and returns whether the cluster is ready."""
        if self._harness:
            return True
        self._options.gridquake_gateway = str(socket := new_socket_path())
        self._folder = socket.parent
        argv = [sys.executable, "-m", "gridquake", "load", *self._arguments, f"--serve={socket}"]
        # The harness gets its own session, because the harness must still give a verdict after Ctrl-C.
        self._harness = harness = subprocess.Popen(argv, stdin=subprocess.PIPE, start_new_session=True)
        while not socket.exists() and harness.poll() is None:
            gevent.sleep(_POLL_S)
        if is_ready := socket.exists():
            gevent.spawn(self._stop_when_it_ends, harness)
        else:
            self.stop()
        return is_ready

    def stop(self, **_: object) -> None:
        if harness := self._harness:
            assert harness.stdin
            harness.stdin.close()
            status = harness.wait()
            # The first test that did not pass decides the exit status.
            self._environment.process_exit_code = self._environment.process_exit_code or status
            self._harness = None
            shutil.rmtree(self._folder, ignore_errors=True)

    def _stop_when_it_ends(self, harness: "subprocess.Popen[bytes]") -> None:
        harness.wait()
        assert harness.stdin
        if not harness.stdin.closed and (runner := self._environment.runner):
            runner.quit() if self._options.headless else runner.stop()


def _add_options(parser: Any) -> None:
    hidden = {"include_in_web_ui": False, "default": ""}
    parser.add_argument("--gridquake", metavar="OPTIONS", help="the options of `gridquake load`, in quotes", **hidden)
    parser.add_argument("--gridquake-gateway", help=SUPPRESS, **hidden)
    # By default locust listens on every address, and anyone who reaches its page can start a test.
    parser.set_defaults(web_host="127.0.0.1", master_bind_host="127.0.0.1")


def _begin(environment: Environment, **_: object) -> None:
    if GATEWAY_VARIABLE in os.environ or isinstance(environment.runner, WorkerRunner):
        return
    session = _Session(environment)
    # The cluster starts now, so that the start does not count towards locust's --run-time.
    if not session.start():
        sys.exit(environment.process_exit_code)
    hooks: Any = environment.events
    hooks.test_start.add_listener(session.start)
    hooks.test_stop.add_listener(session.stop)
    hooks.quitting.add_listener(session.stop)


_hooks: Any = events
_hooks.init_command_line_parser.add_listener(_add_options)
_hooks.init.add_listener(_begin)
