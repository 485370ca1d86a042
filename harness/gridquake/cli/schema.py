"""`gridquake schema`, which prints the JSON Schema of one kind of file."""

import json
from argparse import Namespace
from collections.abc import Callable
from functools import partial

from gridquake.check.format_file import FormatFile
from gridquake.scenario.faults import NamedFault
from gridquake.scenario.findings import KnownFile
from gridquake.scenario.schema import Schema, layered_schema_of, scenario_schema, schema_of
from gridquake.scenario.site import Site
from gridquake.schedulers.file import SchedulerFile
from gridquake.schedulers.folder import LAYERED_DEPTH

SCHEMAS: dict[str, Callable[[], Schema]] = {
    "scenario": scenario_schema,
    "fault": partial(schema_of, NamedFault),
    "scheduler": partial(layered_schema_of, SchedulerFile, LAYERED_DEPTH),
    "site": partial(schema_of, Site),
    "known-findings": partial(schema_of, KnownFile),
    "log-format": partial(schema_of, FormatFile),
}


def schema(options: Namespace) -> int:
    print(json.dumps({"title": f"gridquake {options.kind}", **SCHEMAS[options.kind]()}, indent=2))
    return 0
