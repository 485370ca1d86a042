"""What Slurm's daemons print in the foreground, as with `slurmctld -D`. These lines have no time."""

import re

from gridquake.logs.reader import Reader

_PROGRAM = r"(slurm(?:ctld|d|dbd|stepd|scriptd))(?:-[\w.-]+)?: "


class SlurmForeground(Reader):
    """Names the errors. With no times, these lines cannot show that an invariant held."""

    format = "Slurm's foreground output"
    scheduler = "slurm"
    per_host = True
    has_an_order = False
    signature = re.compile(rf"{_PROGRAM}(?:error|fatal): ")
    # In a journal, these lines have a time, and the daemon's own reader takes them.
    programs = re.compile("(?!)")
    _LINE = re.compile(_PROGRAM)
    _program = ""

    @property
    def own_daemon(self) -> str:
        return self._program

    def take(self, line: str) -> bool:
        if not (found := self._LINE.match(line)):
            return False
        self._program = found[1]
        if meaning := self.meaning_of(line):
            self.tell(meaning)
        return True
