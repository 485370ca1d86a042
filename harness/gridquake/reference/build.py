"""A build of the scheduler, which lists the parts that a defect or a variant can replace."""

from dataclasses import dataclass

from .agent import Agent
from .master.daemon import Master
from .master.parts import Parts
from .supervisor import Supervisor


@dataclass(frozen=True)
class Build(Parts):
    master: type[Master] = Master
    agent: type[Agent] = Agent
    supervisor: type[Supervisor] = Supervisor
