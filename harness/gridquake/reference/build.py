"""One build of the scheduler: all that a defect or a variant may replace a piece of."""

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
