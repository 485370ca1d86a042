"""Keeps passwords, claim ids, keys and tokens out of everything that gridquake prints or saves.

A secret is found in one of two ways: by its form, as in `password=X`, or because it is the value of a secret
setting that `learn_secrets` has seen. Such a value is masked wherever it appears, for as long as this process lives.
"""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote

MASK = "***"

_PASSWORD = r"pass(?:word|wd|phrase) | (?:storage|jobcomp|[_-])pass(?![a-z])"
_KEY = r"(?:api|access|private|transfer|secret)[_-]?key"
_IS = r"""\w{0,40} \\?["']? [ \t]{0,40} (?:=|:(?!:)) [ \t]{0,40}"""
# The words of a command line are separated by spaces, by NULs, or as in a list that Python prints.
_AND_THEN = r"""(?: [ \t\0]{1,40} | ["'],\ ? (?=["']) )"""
_QUOTED = r"""\\" ([^"\\\n]+) | " ((?:[^"\\\n]|\\.)+) | ' ([^'\n]+)"""
_WORD = r"""((?:\\\ |[^\s\0"'\\,;&])+)"""
# A password may hold spaces. It ends with its line or a closing quote, or before the next setting or option.
_WORDS = r"""([^\s\0"'] .*?) (?= [\r\n\0] | $ | \\?["'](?!\w) | [\ \t,;&](?:[\w.]{1,40}=|--\w) )"""


def _after(name: str, unquoted: str) -> str:
    """Matches both `NAME=X` and `--NAME X`."""
    return rf"""(?:{name}) {_IS} (?:{_QUOTED}|{unquoted})
        | (?<![\w-]) --?[\w-]{{0,40}}? (?:{name}) {_AND_THEN} (?!-) (?:{_QUOTED}|{_WORD})"""


# Each key is a clue. Patterns are slow, so a pattern is tried only on text that contains its clue. The group that
# matches is the secret. Repeats are bounded, so that no line takes long.
_FORMS = {
    # The private part of an HTCondor claim id, and the session key that HTCondor's daemons give their children.
    "#": r"""(?:>|&gt;)\#\d+\#\d+\# ((?:\[[^\]\n]*\]?)? [^\s)"'<]*)""",
    "sessionkey:": r"""SessionKey: ([^\s\[]* (?:\[[^\]\n]*\]?)? [^\s"']*)""",
    # An Arvados token.
    "-gj3su-": r"\bv2/\w{5}-gj3su-\w{15}/ (\w+)",
    # A MUNGE credential, which Slurm and Grid Engine use.
    "munge:": r"\bMUNGE: ([\w+/=]{16,})",
    # A JSON web token, as HTCondor and Slurm use.
    "eyj": r"(?<![\w-]) (eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*)",
    "-----begin": r"-----BEGIN\ [A-Z ]{0,20}PRIVATE\ KEY----- ([\w+/=\s\\]+)",
    "bearer ": r"\bBearer\ ([\w./+=-]+)",
    "authorization": rf"""authorization {_IS} \\?["']? (?:Basic|Negotiate|NTLM|Token|ApiKey)\ + ([\w./+=-]+)""",
    "://": r"://[^/\s:@]*: ([^/\s]+) @",
    "curl": r"""\bcurl\b .{0,200}? \s(?:-u\ ?|--user[\ =]) ["']? [^\s:]{0,80}: ([^\s"']+)""",
    "mysql": rf"\bmysql\w* .{{0,200}}? \s(?-i:-p) (?:{_QUOTED}|{_WORD})",
    "pass": _after(_PASSWORD, _WORDS),
    "token": _after("token", _WORD),
    "secret": _after("secret", _WORD),
    "key": _after(_KEY, _WORD),
}
_SECRET_SETTING = re.compile(rf"(?:{_PASSWORD}|(?<!by)pass|pwd|{_KEY}|token|secret|jwt)$", re.VERBOSE | re.IGNORECASE)
# These values are not secrets. For example, `USE_TOKEN: true` contains no token.
_SWITCHES = {"", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "(null)", MASK}
# A shorter secret is masked only as a whole word, because it is also a part of many harmless words.
_DISTINCTIVE_LENGTH = 6
# The form of gridquake's own names and states, such as `agent-1` and `running`.
_OWN_WORD = re.compile(r"[a-z_-]*(?:-\d+)?|\d+")
# The fields of events and results that hold text from outside.
_PROSE = {"text", "reason", "message", "quote", "version", "case"}

# Maps each clue to its pattern. A learnt secret is its own clue. Threads read this, so replace it, never change it.
_patterns = _FORMS


def learn_secrets(settings: Mapping[str, str]) -> None:
    """Remembers the secrets in these settings, so that `mask` hides them from now on.

    A secret is the value of a secret setting, or text in a known secret form inside any other setting.
    """
    global _patterns
    for name, value in settings.items():
        found = [value] if _SECRET_SETTING.search(name) else [value[a:b] for a, b in _spans(value, _FORMS)]
        for secret in (it.strip().strip("\"'") for it in found):
            for spelling in _spellings(secret) if secret.lower() not in _SWITCHES else ():
                pattern = f"((?-i:{re.escape(spelling)}))"
                if len(secret) < _DISTINCTIVE_LENGTH:
                    pattern = rf"(?<![\w.-]){pattern}(?![\w-]|\.\w)"
                if pattern not in (others := _patterns.get(clue := spelling.lower(), "")):
                    _patterns = _patterns | {clue: f"{others}|{pattern}".removeprefix("|")}
                    mask_short.cache_clear()


def masked_settings(settings: Mapping[str, str]) -> dict[str, str]:
    learn_secrets(settings)
    return {name: mask(value) for name, value in settings.items()}


def may_hold_secrets(text: str) -> bool:
    """Quickly tests for secrets. If the result is False, the text certainly has no secret."""
    return any(map(text.lower().__contains__, _patterns))


def mask(text: str) -> str:
    # Find all secrets before replacing any, because a secret may overlap another secret or be its clue.
    pieces, done = [], 0
    for start, end in sorted(_spans(text, _patterns)):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


# A cached `mask` for names and messages, which reports repeat many times.
mask_short = lru_cache(4096)(mask)


def without_secrets(value: Any, *, is_prose: bool = False) -> Any:
    """Masks every text in a value that JSON can hold.

    A password may be a word that gridquake uses too, such as `master` or `running`. A field that is only that word is
    not masked, unless the field holds text from outside. Masking such a field would damage the record and reveal the
    password.
    """
    if isinstance(value, str):
        return mask_short(value) if is_prose or not _OWN_WORD.fullmatch(value) else value
    if isinstance(value, dict):
        return {key: without_secrets(its, is_prose=is_prose or key in _PROSE) for key, its in value.items()}
    return [without_secrets(it, is_prose=is_prose) for it in value] if isinstance(value, list | tuple) else value


def _spellings(secret: str) -> set[str]:
    """Returns the ways in which programs print a value: in JSON, Python, a URL or a shell, and on one line."""
    escaped = json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1], repr(secret)[1:-1]
    in_url = quote(secret, safe="", errors="replace")
    return {secret, *escaped, in_url, secret.replace("'", "'\"'\"'"), " ".join(secret.split())}


def _spans(text: str, patterns: Mapping[str, str]) -> Iterator[tuple[int, int]]:
    for clue in filter(text.lower().__contains__, patterns):
        yield from (match.span(match.lastindex or 0) for match in _compiled(patterns[clue]).finditer(text))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.IGNORECASE)
