"""Finds out from a file's lines which readers can read the file."""

import re
from collections.abc import Sequence

from gridquake.logs.formats import FORMATS, READERS
from gridquake.logs.reader import LONGEST_LINE, Reader
from gridquake.logs.ruled import RuledReader
from gridquake.logs.signs.table import built_in_table
from gridquake.logs.slurm_daemons import AnySlurmDaemon
from gridquake.logs.wrappings import SYSTEM, unstamp, unwrap_syslog

Lines = Sequence[tuple[int, str]]

# Many programs begin a line with an ISO stamp. Few begin it in these ways.
_OWN_STAMPS = {
    "slurm": re.compile(r"\[\d{4}-\d\d-\d\dT[\d:.]+(?:[+-]\d\d:\d\d)?\] "),
    "htcondor": re.compile(r"\d\d?/\d\d?(?:/\d\d)? \d\d:\d\d:\d\d(?:\.\d{3})? "),
}
# What a line says for a reader: it has the scheduler's own stamp, a message that the scheduler is known to write,
# or a message that only this reader's daemon writes.
_BY_STAMP, _BY_MESSAGE, _BY_DAEMON = 1, 1_000, 1_000_000
_GUESSED_LINES = 500
# The first line of `systemctl status`.
_STATUS_HEADING = re.compile(r"\W? ?(\w+)\.service - ")
# A journal's line whose month is not in English, such as `mars 02 13:44:12 head1 slurmctld[500]: `.
_OTHER_LANGUAGE = re.compile(
    r" *(?:\d\d? ?)?[^\W\d]\S*(?: \S+)? +\d\d? \d\d:\d\d:\d\d(?:\.\d+)? \S+ [\w./-]+(?:\[\d+\])?: "
)


def by_signature(lines: Lines, *, is_excerpt: bool) -> list[type[Reader]]:
    return [it for it in READERS if any(it.recognises(line) for line in _as_read_by(it, lines, is_excerpt))]


def by_likeness(lines: Lines, name: str, *, is_excerpt: bool) -> list[type[Reader]]:
    """Guesses the reader of a file that has no line of any signature, such as an excerpt of nothing but errors."""
    weights = {}
    for reader in READERS:
        if issubclass(reader, RuledReader):
            its = [_weight(reader, line) for line in _as_read_by(reader, lines[:_GUESSED_LINES], is_excerpt)]
            # A stamp alone is enough only if most of the lines have it.
            if sum(its) >= _BY_MESSAGE or 2 * sum(its) > len(its):
                is_named = bool(reader.daemon and re.search(rf"{reader.daemon}(?![a-z])", name))
                weights[reader] = sum(its) // _BY_DAEMON, is_named, sum(its)
    best: list[type[Reader]] = [reader for reader, weight in weights.items() if weight == max(weights.values())]
    return [AnySlurmDaemon] if best[1:] and best[0].scheduler == AnySlurmDaemon.scheduler else best[:1]


def why_not_read(lines: Sequence[str]) -> str:
    """Returns sentences that say what to do with a file that begins with these lines and that no reader takes."""
    if any(_OTHER_LANGUAGE.match(line) and not unwrap_syslog(line.lstrip()) for line in lines):
        return "Its months are not in English. Save the journal again with `journalctl -o short-iso`."
    return f"The formats are: {', '.join(FORMATS)}. If the file has one of these formats, name it with --format."


def _as_read_by(reader: type[Reader], lines: Lines, is_excerpt: bool) -> list[str]:
    short = [(number, line[:LONGEST_LINE]) for number, line in lines]
    return [line[:2000] for _, line in (reader.mend(short) if is_excerpt else short)]


def _weight(reader: type[RuledReader], line: str) -> int:
    line, table = unstamp(line), built_in_table(reader.scheduler)
    if (unit := _STATUS_HEADING.match(line)) and table.is_a_daemon(unit[1]):
        return _BY_DAEMON if unit[1] == reader.daemon else _BY_MESSAGE
    if (wrapped := unwrap_syslog(line)) and SYSTEM.match(wrapped[2]):
        meaning = table.meaning(f"{wrapped[2]}: {wrapped[3]}", is_the_schedulers=False)
        daemon = meaning and meaning.entry and meaning.parts.get("daemon", meaning.entry.daemon)
        return 0 if not daemon else _BY_DAEMON if daemon == reader.daemon else _BY_MESSAGE
    if wrapped and wrapped[2] == reader.daemon != "":
        return _BY_DAEMON
    if wrapped and reader.programs.pattern and reader.programs.match(wrapped[2]):
        return _BY_MESSAGE
    if not (match := reader.line_pattern.match(line)):
        return 0
    own_stamp = _OWN_STAMPS.get(reader.scheduler)
    weight = _BY_STAMP if own_stamp and own_stamp.match(line) else 0
    if (meaning := table.meaning(line)) and meaning.entry:
        names_it = meaning.entry.kind == "cannot-start" and re.search(rf"(?i)\b{reader.daemon}\b", line)
        if reader.daemon and (meaning.entry.daemon == reader.daemon or (weight and names_it)):
            return weight + _BY_DAEMON
        # With another program's stamp, a few common words such as `fatal:` prove nothing.
        return weight + _BY_MESSAGE * bool(weight or meaning.entry.daemon)
    return weight + _BY_MESSAGE * bool(weight and (meaning or reader.has_rule_for(match)))
