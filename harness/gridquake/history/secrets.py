"""Keeps claim ids, keys and tokens out of everything that gridquake prints or saves."""

import re
from pathlib import Path
from typing import IO

_NAMES: tuple[str, ...] = "token", "secret", "password", "passwd", "storagepass", "jobcomppass"
_NAMES += tuple(f"{kind}{joint}key" for kind in ("api", "access", "private", "transfer") for joint in ("", "_"))
_IS = r"""\w{0,40} \\?["']? [ \t]{0,40} [=:] [ \t]{0,40}"""
# A pattern is slow, so it is tried only on text that holds its clue. The one group that matches is what is kept.
# Parts are bounded, so that no line takes long.
_PATTERNS = {
    # An HTCondor claim id, after its public part, and what its daemons hand to their children.
    "#": r"""((?:>|&gt;)\#\d+\#\d+\#) (?:\[[^\]\n]*\]?)? [^\s)"'<]*""",
    "sessionkey:": r"""(SessionKey:) [^\s\[]* (?:\[[^\]\n]*\]?)? [^\s"']*""",
    # An Arvados token.
    "-gj3su-": r"(\bv2/\w{5}-gj3su-\w{15}/) \w+",
    # A credential, as Slurm and Grid Engine use.
    "munge:": r"(\bMUNGE:) [\w+/=]{16,}",
    # A JSON web token, as HTCondor and Slurm use.
    "eyj": r"() (?<![\w-]) eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
    "-----begin": r"(-----BEGIN\ [A-Z ]{0,20}PRIVATE\ KEY-----) [\w+/=\s\\]+",
    "bearer ": r"(\bBearer\ ) [\w./+=-]+",
    "://": r"(://[^/\s:@]+:) [^/\s@]+(?=@)",
    **{
        name: rf"""({name}{_IS}\\?") [^"\\\n]+ | ({name}{_IS}') [^'\n]+ | ({name}{_IS}) [^\s"'\\,;&]+"""
        for name in _NAMES
    },
}
_BLOCK_BYTES, _MOST_KEY_LINES = 2**16, 200


def mask(text: str) -> str:
    lowered = text.lower()
    for clue, pattern in _PATTERNS.items():
        if clue in lowered:
            text = re.sub(pattern, _keep_the_group, text, flags=re.VERBOSE | re.IGNORECASE)
    return text


def save_masked(source: IO[bytes], path: Path) -> None:
    """All else is kept to the byte. A file that begins as a binary one, such as a core, is copied as it is."""
    with path.open("wb") as copy:
        block = source.read(_BLOCK_BYTES)
        is_text = b"\0" not in block[:16]
        while block:
            block += source.readline(_BLOCK_BYTES)
            # A key's lines mean nothing without the first.
            for _ in range(_MOST_KEY_LINES):
                if block.rfind(b"-----BEGIN") <= block.rfind(b"-----END"):
                    break
                block += source.readline(_BLOCK_BYTES)
            copy.write(
                mask(block.decode(errors="surrogateescape")).encode(errors="surrogateescape") if is_text else block
            )
            block = source.read(_BLOCK_BYTES)


def _keep_the_group(match: re.Match[str]) -> str:
    return f"{match[match.lastindex or 0]}***"
