"""Reads a site's own limits from the command line or from the scheduler's config, for judging the site's logs."""

import re
from pathlib import Path

from gridquake.history.errors import InputError, unknown
from gridquake.history.promises import LIMITS, Promise
from gridquake.scenario.amounts import parse_amount
from gridquake.scenario.nodes import read_text
from gridquake.scenario.versions import read_versioned

# These settings are promises. The group in each pattern matches the cap on retries.
_RETRY_CAPS = {
    "MaxBatchRequeue": r"(?i)^[^#\n]*\bMaxBatchRequeue *= *(\d{1,9})",
    "MaxDispatchAttempts": r"^ *MaxDispatchAttempts: *(\d{1,9})",
}
_PERIODIC = r"(?im)^ *SYSTEM_PERIODIC_(?:HOLD|REMOVE)\w* *=(.*)"
_STARTS, _STATUS = r"(?i)(?:NumJobStarts|NumShadowStarts|JobRunCount)>=?(\d{1,9})", r"(?i)JobStatus=\??=[12]"
_DEEPEST = 20


def site_promises(config_files: list[Path], given: list[str]) -> dict[str, Promise]:
    promises: dict[str, Promise] = {}
    for path in config_files:
        promises |= _from_config(path)
    for text in given:
        name, _, value = text.partition("=")
        promises[name.strip()] = _promise(name.strip(), value, "given on the command line", f"--promise {text}")
    return promises


def _from_config(path: Path) -> dict[str, Promise]:
    text = re.sub(r"\\\r?\n", " ", read_text(path))
    if re.search(r"^promises:", text, re.MULTILINE) and (promises := _from_yaml(path)):
        return promises
    for setting, pattern in _RETRY_CAPS.items():
        if found := re.findall(pattern, text.replace("\t", " "), re.MULTILINE):
            return {"retry_cap": Promise(int(found[-1]), f"{setting} in {path}")}
    if caps := [cap for expression in re.findall(_PERIODIC, text) for cap in _caps_in("".join(expression.split()))]:
        return {"retry_cap": Promise(caps[-1], f"SYSTEM_PERIODIC_HOLD or _REMOVE in {path}")}
    raise InputError(
        f"{path}: sets no limit that gridquake knows ({', '.join(_RETRY_CAPS)}, a count of starts that is enough "
        "by itself for SYSTEM_PERIODIC_HOLD or _REMOVE, or a value under `promises:`); "
        "leave the file out to use the defaults, or give limits with --promise"
    )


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
