"""Reads a site's own limits from the command line or from the scheduler's config, for judging the site's logs."""

import re
from collections.abc import Iterator
from pathlib import Path

from gridquake.check.config_files import Say, files_named_by, included, lines_of, not_read, text_of
from gridquake.check.htcondor_config import HTCondorConfig
from gridquake.history.errors import InputError, unknown
from gridquake.history.promises import LIMITS, Promise
from gridquake.scenario.amounts import parse_amount
from gridquake.scenario.versions import read_versioned

# In every scheduler's config, a line begins with a name or with one of YAML's signs. A log's lines begin with a time.
_CONFIG_LINE = re.compile(r"""(?![A-Z][a-z]{2} +\d+ \d\d:)[A-Za-z_@$%"'{-]""")
_SCHEDULERS = "slurm", "htcondor", "gridengine", "arvados", "pbs"


class SitePromises:
    """A scheduler's own config applies only to that scheduler's logs."""

    def __init__(self, configs: list[Path], given: list[str], say: Say) -> None:
        self._given = dict(map(_from_option, given))
        self._is_any_given = bool(configs or given)
        # The empty key holds the promises for every scheduler.
        self._configured: dict[str, dict[str, Promise]] = {}
        said: dict[str, None] = {}
        htcondor = HTCondorConfig(said.setdefault)
        for path in (file for config in configs for file in files_named_by(config)):
            text = text_of(path)
            if path in configs and not _CONFIG_LINE.match(next(lines_of(text), "empty")):
                raise InputError(f"{path}: this is not a config; give a file such as slurm.conf or condor_config")
            if re.search(r"^promises:", text, re.MULTILINE):
                base = re.search(rf"^extends: *({'|'.join(_SCHEDULERS)}) *$", text, re.MULTILINE)
                self._configured.setdefault(base[1] if base else "", {}).update(_from_yaml(path))
                continue
            htcondor.read(path, text)
            for cap in _slurm_caps(path, text, (), said.setdefault):
                self._set_cap("slurm", cap)
            for count in re.findall(r"(?m)^[ \t]*MaxDispatchAttempts:[ \t]*(\d{1,9})", text):
                self._set_cap("arvados", Promise(int(count), f"MaxDispatchAttempts in {path}"))
        self._set_cap("htcondor", htcondor.retry_cap())
        if configs and not any(self._configured.values()):
            said[f"{', '.join(map(str, configs))}: sets no limit that gridquake knows, so the defaults apply"] = None
        for note in said:
            say(note)

    def __bool__(self) -> bool:
        return self._is_any_given

    def of(self, scheduler: str) -> dict[str, Promise]:
        return self._configured.get(scheduler, {}) | self._configured.get("", {}) | self._given

    def _set_cap(self, scheduler: str, cap: Promise | None) -> None:
        if cap:
            self._configured.setdefault(scheduler, {})["retry_cap"] = cap


def _slurm_caps(path: Path, text: str, chain: tuple[Path, ...], say: Say) -> Iterator[Promise]:
    """Yields each value of `MaxBatchRequeue`. The last one applies."""
    chain, cluster = (*chain, path), "%c"
    for line in (it.partition("#")[0].strip() for it in lines_of(text)):
        if named := re.search(r"(?i)\bClusterName\s*=\s*(\S+)", line):
            cluster = named[1].lower()
        if cap := re.search(r'(?i)\bMaxBatchRequeue\s*=\s*"?(\d{1,9})', line):
            yield Promise(int(cap[1]), f"MaxBatchRequeue in {path}")
        elif include := re.fullmatch(r'(?i)include\s+"?([^\s:="]+)"?', line):
            if (files := included(include[1].replace("%c", cluster), chain[0])) is None:
                say(not_read(include[1], path))
            for file in (it for it in files or () if not any(map(it.samefile, chain))):
                yield from _slurm_caps(file, text_of(file), chain, say)


def _from_option(text: str) -> tuple[str, Promise]:
    name, _, value = text.partition("=")
    return name.strip(), _promise(name.strip(), value, "given on the command line", f"--promise {text}")


def _from_yaml(path: Path) -> dict[str, Promise]:
    """Reads promises that are written as in `scheduler.yaml`, or as a name and a value.

    A promise that comes from a live setting is left out, because no scheduler can be asked here.
    """
    promises = {}
    for name, (key, rule) in read_versioned(path).get("promises").entries().items():
        value = rule if rule.kind == "text" else rule.get("value")
        if value.kind != "nothing":
            promises[name] = _promise(name, value.text(), f"from {path}", value.place)
        elif rule.kind == "mapping" and "setting" not in rule.entries():
            key.fail("give either `value` or `setting`")
    return promises


def _promise(name: str, value: str, basis: str, place: str) -> Promise:
    if name not in LIMITS:
        raise InputError(f"{place}: {unknown('promise', name, LIMITS)}")
    try:
        return Promise(None if value.strip() == "none" else parse_amount(value, LIMITS[name].unit), basis)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
