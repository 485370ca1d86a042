"""Serves the harness's requests, one JSON object a line, until the harness hangs up."""

import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

from . import names, packets, spool, wall_clock
from .daemons import Daemons
from .proxies import Proxies
from .watcher import Watcher, clock

_writing = threading.Lock()


def send(message: dict[str, Any]) -> None:
    with _writing:
        print(json.dumps(message), flush=True)


def serve() -> None:
    watcher, proxies = Watcher(send), Proxies()
    daemons = Daemons(lambda: watcher.tracker.daemons)
    requests: dict[str, Callable[..., Any]] = {
        "clock": clock,
        "install": watcher.install,
        "watch": watcher.start,
        "tell": watcher.tell,
        "drop": packets.drop,
        "remove_table": packets.remove_table,
        "count_answers": packets.count_answers,
        "proxy": proxies.route,
        "poison": proxies.poison,
        "is_poisoned": proxies.is_poisoned,
        "cure": proxies.cure,
        "divert_names": names.divert,
        "look_up": names.look_up,
        "pids": daemons.pids,
        "signal": daemons.signal,
        "are_stopped": daemons.are_stopped,
        "limit": daemons.limit,
        "are_limited": daemons.are_limited,
        "unlimit": daemons.unlimit,
        "fill": spool.fill,
        "empty": spool.empty,
        "set_immutable": spool.set_immutable,
        "refuses_writes": spool.refuses_writes,
        "install_clock": wall_clock.install,
        "step_clock": wall_clock.step,
    }
    for line in sys.stdin:
        request = json.loads(line)
        try:
            send({"id": request["id"], "result": requests[request["do"]](**request["with"])})
        except Exception as error:
            send({"id": request["id"], "error": repr(error)})


def die(failure: threading.ExceptHookArgs) -> None:
    traceback.print_exception(failure.exc_value)
    os._exit(1)


if __name__ == "__main__":
    # A watcher that has stopped watching must not look like a quiet host.
    threading.excepthook = die
    serve()
    # Without a harness the host has no purpose. Ending our container's init ends all that shares its namespace.
    os.kill(1, signal.SIGTERM)
