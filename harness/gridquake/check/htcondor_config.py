"""Finds the cap on a job's starts in HTCondor's config."""

import re
from itertools import takewhile
from pathlib import Path

from gridquake.check.config_files import Say, included, lines_of, not_read, text_of
from gridquake.history.promises import Promise

_SETTING = re.compile(r"(?i)(SCHEDD\.)?([\w.]+)\s*(@?)=\s*(.*)")
_INCLUDE = re.compile(r"(?i)@?include\b([^:=]*):\s*(.+)")
_BRANCH = re.compile(r"(?i)(if|elif|else|endif)\b(?!\s*=)\s*(.*)")
_MACRO = re.compile(r"\$\(([\w.]+)(?::([^()]*))?\)")
_STARTS, _STATUS = r"(?i)(?:MY\.)?(?:NumJobStarts|NumShadowStarts|JobRunCount)>=?(\d{1,9})", r"(?i)JobStatus=\??=[12]"
_DEEPEST, _LONGEST = 20, 100_000


class HTCondorConfig:
    def __init__(self, say: Say) -> None:
        self._say = say
        # For each name in capitals: its value, and the file that set it last.
        self._settings: dict[str, tuple[str, Path]] = {}
        self._done: set[Path] = set()

    def read(self, path: Path, text: str) -> None:
        """Reads one of the user's files, and then the local configs that it names."""
        self._read(path, text)
        for setting in ("LOCAL_CONFIG_DIR", "LOCAL_CONFIG_FILE", "LOCAL_CONFIG_DIR"):
            names = self._value(setting)
            for name in [names] if names.endswith("|") else re.findall(r"[^\s,]+", names):
                self._include(name, path, only_once=True)

    def retry_cap(self) -> Promise | None:
        """The job is stopped by whichever expression is true first."""
        caps = []
        for policy in ("SYSTEM_PERIODIC_HOLD", "SYSTEM_PERIODIC_REMOVE"):
            named = (f"{policy}_{it}" for it in re.findall(r"\w+", self._value(f"{policy}_NAMES").upper()))
            for name in (policy, *named):
                caps += [(cap, name) for cap in _caps_in("".join(self._value(name).split()))]
        if not caps:
            return None
        cap, name = min(caps)
        return Promise(cap, f"{name} in {self._settings[self._key(name)][1]}")

    def _read(self, path: Path, text: str, chain: tuple[Path, ...] = ()) -> None:
        self._done.add(path)
        lines = lines_of(text)
        # For each `if` that is open: the truth of each of its conditions so far. None means that it is not known.
        branches: list[list[bool | None]] = []
        for line in lines:
            if branch := _BRANCH.fullmatch(line):
                self._branch(branches, branch[1].lower(), branch[2])
                continue
            setting, include = _SETTING.fullmatch(line), _INCLUDE.fullmatch(line)
            value = setting[4] if setting else ""
            if setting and setting[3]:
                value = " ".join(takewhile(f"@{value}".__ne__, lines))
            if any(it[-1] is False or True in it[:-1] for it in branches):
                continue
            if any(None in it for it in branches):
                if include or (setting and "SYSTEM_PERIODIC" in setting[2].upper()):
                    self._say(not_read(line, path, "only HTCondor can tell whether its `if` is true"))
            elif setting:
                self._set(f"{setting[1] or ''}{setting[2]}".upper(), value, path)
            elif include:
                name = self._expanded(include[2]) + "|" * ("command" in include[1].lower())
                self._include(name, path, (*chain, path.resolve()), may_lack="ifexist" in include[1].lower())

    def _branch(self, branches: list[list[bool | None]], word: str, condition: str) -> None:
        if word == "if":
            branches.append([])
        if branches and word == "endif":
            branches.pop()
        elif branches:
            branches[-1].append(True if word == "else" else self._truth(self._expanded(condition).lower()))

    def _truth(self, condition: str) -> bool | None:
        if condition.startswith("!"):
            truth = self._truth(condition[1:].lstrip("! ")) if condition[1:2] != "!" else None
            return None if truth is None else not truth
        if condition.startswith("defined "):
            return bool(self._value(condition.split()[1].upper()))
        return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}.get(condition)

    def _include(
        self, name: str, by: Path, chain: tuple[Path, ...] = (), *, may_lack: bool = False, only_once: bool = False
    ) -> None:
        if name.endswith("|"):
            self._say(not_read(name.rstrip("| "), by, "gridquake runs no command"))
        elif (files := included(name, by)) is None and not may_lack:
            self._say(not_read(name, by))
        else:
            for file in files or ():
                if file.resolve() not in chain and len(chain) < _DEEPEST and not (only_once and file in self._done):
                    self._read(file, text_of(file), chain)

    def _set(self, name: str, value: str, path: Path) -> None:
        """A setting may add to its own earlier value. Other names are looked up only when the setting is used."""
        earlier = self._settings.get(name, ("",))[0]
        value = _MACRO.sub(lambda it: earlier or it[2] or "" if it[1].upper() == name else it[0], value)
        self._settings[name] = value[:_LONGEST], path

    def _key(self, name: str) -> str:
        return f"SCHEDD.{name}" if f"SCHEDD.{name}" in self._settings else name

    def _value(self, name: str) -> str:
        return self._expanded(self._settings.get(self._key(name), ("",))[0])

    def _expanded(self, text: str) -> str:
        for _ in range(_DEEPEST):
            text = _MACRO.sub(self._macro, text, count=200)[:_LONGEST]
        return text.strip()

    def _macro(self, use: re.Match[str]) -> str:
        """A name that these files do not set may be one of HTCondor's own, so it stays as it is."""
        if found := self._settings.get(self._key(use[1].upper())):
            return found[0]
        return use[0] if use[2] is None else use[2]


def _caps_in(expression: str, depth: int = 0) -> list[int]:
    """Returns the numbers of starts that make the expression true for every job.

    A number is left out if the job must also meet another condition, such as being too large.
    """
    if count := re.fullmatch(_STARTS, expression):
        return [int(count[1])]
    parts = _split(expression, "||")
    if len(parts) == 1:
        parts = [it for it in _split(expression, "&&") if not re.fullmatch(_STATUS, it.strip("()"))]
        if len(parts) != 1:
            return []
        if parts == [expression]:
            parts = re.findall(r"^\((.*)\)$", expression)
    return [cap for part in parts if depth < _DEEPEST for cap in _caps_in(part, depth + 1)]


def _split(expression: str, operator: str) -> list[str]:
    """Splits the expression at each operator that is outside brackets."""
    parts: list[list[str]] = []
    depth = 0
    for piece in expression.split(operator):
        parts[-1].append(piece) if depth else parts.append([piece])
        depth += piece.count("(") - piece.count(")")
    return [*map(operator.join, parts)]
