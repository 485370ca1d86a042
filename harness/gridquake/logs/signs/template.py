"""A template describes a log message the way a daemon's source does, such as `Nodes {hosts} not responding`."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property

_HOST = r"[\w@][\w.@-]*+(?:\[[\d,-]++\][\w.-]*+)*+"
NUMERIC_JOB_ID = r"\d++(?:[_+.]\d++)?"
PLACEHOLDERS = {
    "hosts": rf"(?P<hosts>{_HOST}(?:,{_HOST})*+)",
    "job": r"(?:(?:job|step)(?:_?id)?[= ])?(?P<job>JOB_ID)",
    "daemon": r"(?P<daemon>\w[\w-]*+)",
    "seconds": r"(?P<seconds>\d++(?:\.\d++)?)",
    "reason": r"(?P<reason>.+?)",
    "number": r"-?\d++",
    # A number other than 0, such as the status of an exit that failed.
    "nonzero": r"-?0*+\d++",
}
# A row of stars, such as `***`, stands for itself.
_PIECES = re.compile(r"(\{\w*\}|(?<!\*)\*(?!\*))")
_WORD = re.compile("[a-z]+")
# A word that touches a `*` may be only a part of a word.
_WHOLE_WORD = re.compile(r"(?<![a-z*])[a-z]+(?![a-z*])")
_DIGITS = dict.fromkeys(b"0123456789")


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.translate(_DIGITS).lower()))


class Template:
    """Matches anywhere in a line, in any case. A `*` stands for any text, and `^` and `$` for the line's two ends."""

    def __init__(self, text: str, job_id: str = NUMERIC_JOB_ID) -> None:
        """Raises ValueError for a template that cannot be used."""
        self._text, self._job_id = text, job_id
        self.placeholders = placeholders_in(text, PLACEHOLDERS)
        # A line can match only if it has all these words. That test is far quicker than a search.
        literal = re.sub(r"\{\w*\}", "*", text).translate(_DIGITS).lower()
        self.words = frozenset(_WHOLE_WORD.findall(literal))
        if not self.words:
            raise ValueError(f"{text!r} needs at least one whole word")

    @property
    def regex(self) -> str:
        text = self._text.removeprefix("^").removesuffix("$")
        placeholders = PLACEHOLDERS | {"job": PLACEHOLDERS["job"].replace("JOB_ID", self._job_id)}
        ending = r"\s*$" if self._text.endswith(("$", "{reason}")) else ""
        return "^" * self._text.startswith("^") + regex_of(text, placeholders) + ending

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.regex, re.IGNORECASE)


def regex_of(text: str, placeholders: Mapping[str, str]) -> str:
    def piece_of(piece: str) -> str:
        if piece == "*":
            return ".*?"
        if _PIECES.fullmatch(piece):
            return placeholders[piece[1:-1]]
        return r"\s++".join(map(re.escape, re.split(" +", piece)))

    return "".join(map(piece_of, _PIECES.split(text)))


def placeholders_in(text: str, known: Collection[str]) -> list[str]:
    """Raises ValueError for a placeholder that is unknown, or that cannot be repeated."""
    names = re.findall(r"\{(\w*)\}", text)
    if strange := [name for name in names if name not in known]:
        raise ValueError(f"{text!r} has {{{strange[0]}}}; the placeholders are {', '.join(known)}")
    if any(names.count(name) > 1 for name in names if name not in ("number", "nonzero")):
        raise ValueError(f"{text!r} has the same placeholder twice; write `*` for one of them")
    return names
