"""Adapters by the name that `scheduler.yaml` gives."""

from gridquake.schedulers.command_line import CommandLineScheduler
from gridquake.schedulers.protocol import Scheduler
from gridquake.schedulers.reference.adapter import ReferenceScheduler

ADAPTERS: dict[str, type[Scheduler]] = {"command-line": CommandLineScheduler, "reference": ReferenceScheduler}
