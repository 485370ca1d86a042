"""The locustfile of `gridquake load`. It runs a given number of users of each kind until stdin is closed."""

import os
import shutil
import signal
from pathlib import Path

import gevent
from gevent.socket import wait_read
from locust import events

from gridquake.load import users
from gridquake.load.messages import GATEWAY_VARIABLE, MIX_VARIABLE

_KINDS = {
    "submitter": users.Submitter,
    "poller": users.Poller,
    "array": users.ArraySubmitter,
    "chain": users.ChainSubmitter,
    "canceller": users.Canceller,
    "admin": users.Admin,
}

# Locust finds its user classes among the global names of a locustfile.
for _kind, _count in (entry.split("=") for entry in os.environ[MIX_VARIABLE].split(",")):
    globals()[_kind] = type(_kind, (_KINDS[_kind],), {"fixed_count": int(_count)})


def _end_with_the_harness() -> None:
    wait_read(0)
    # If the harness has died, nobody else will remove the socket's folder.
    shutil.rmtree(Path(os.environ[GATEWAY_VARIABLE]).parent, ignore_errors=True)
    os.kill(os.getpid(), signal.SIGTERM)


events.init.add_listener(lambda **_: gevent.spawn(_end_with_the_harness))  # type: ignore[no-untyped-call]
