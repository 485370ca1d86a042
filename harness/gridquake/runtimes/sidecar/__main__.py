"""Serves the harness's requests, one JSON object a line, until the harness hangs up."""

import json
import os
import shutil
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import names, packets, processes, spool, wall_clock
from .daemons import Daemons
from .family import Family
from .proxies import DivertingProxies, LoopbackProxies
from .starts import Starts
from .watcher import Watcher, clock

_writing = threading.Lock()
_staying = threading.Event()


def send(message: dict[str, Any]) -> None:
    # If the harness has gone, the loop that reads requests will notice.
    with _writing, suppress(BrokenPipeError):
        print(json.dumps(message), flush=True)


def serve(family: Family | None) -> None:
    members = family.members if family else processes.everyone
    watcher = Watcher(send, members)
    proxies = LoopbackProxies() if family else DivertingProxies()
    daemons = Daemons(lambda: watcher.tracker.daemons)
    name_faults = names.NameFaults(lambda: daemons.pids(None))
    clock_readers = wall_clock.Readers(lambda: daemons.pids(None))
    requests: dict[str, Callable[..., Any]] = {
        "clock": clock,
        "install": watcher.install,
        "count_starts": Starts(members).count,
        "watch": watcher.start,
        "tell": watcher.tell,
        "watch_closely": watcher.watch_closely,
        "stay": _staying.set,
        "drop": packets.drop,
        "drop_ports": packets.drop_ports,
        "gather_ports": packets.gather_ports,
        "remove_table": packets.remove_table,
        "count_answers": packets.count_answers,
        "proxy": proxies.route,
        "poison": proxies.poison,
        "is_poisoned": proxies.is_poisoned,
        "cure": proxies.cure,
        "divert_names": name_faults.divert,
        "were_names_asked": name_faults.was_met,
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
        "is_spool_used": spool.is_used,
        "install_clock": wall_clock.install,
        "step_clock": wall_clock.step,
        "watch_clock": clock_readers.watch,
        "was_clock_read": clock_readers.was_met,
    }
    if family:
        requests |= {"start": family.start, "status": family.status}
    else:
        # Load the library now, so that the first fault is not delayed.
        packets.library()
    for line in sys.stdin:
        request = json.loads(line)
        try:
            send({"id": request["id"], "result": requests[request["do"]](**request["with"])})
        except Exception as error:
            send({"id": request["id"], "error": repr(error)})


def main(arguments: list[str]) -> None:
    family = None if arguments == ["--is-a-container"] else Family()

    def end(status: int) -> None:
        """Ends the sidecar and its host, which has no purpose without the harness."""
        if family:
            family.kill_all()
        if family and not status:
            # Other hosts may still be writing in the folder. The last host to end removes what is left.
            shutil.rmtree(arguments[0], ignore_errors=True)
        elif not (family or status or _staying.is_set()):
            # When our container's init ends, every process in its namespace ends too.
            os.kill(1, signal.SIGTERM)
        os._exit(status)

    def die(failure: threading.ExceptHookArgs) -> None:
        traceback.print_exception(failure.exc_value, limit=0 if failure.exc_type is OSError else None)
        end(1)

    # End the sidecar if any thread fails. A dead watcher must not look like a quiet host.
    threading.excepthook = die
    signal.signal(signal.SIGTERM, lambda *_: end(1))
    try:
        with suppress(ConnectionResetError):
            serve(family)
    except Exception:
        traceback.print_exc()
        end(1)
    end(0)


if __name__ == "__main__":
    main(sys.argv[1:])
