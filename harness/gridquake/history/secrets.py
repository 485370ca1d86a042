"""Keeps claim ids, keys and tokens out of everything that gridquake prints or saves."""

import re

_NAMED = r"""
    (?:token|secret|password|passwd|(?:api|access|private|transfer)_?key|(?:storage|jobcomp)pass)
    \w{0,40} \\?["']? [ \t]{0,40} [=:] [ \t]{0,40}
"""
# Each alternative has one group: what is kept. Parts are bounded, so that no line takes long.
_SECRETS = re.compile(
    rf"""
    ((?:>|&gt;)\#\d+\#\d+\#) (?:\[[^\]]*\]?)? [^\s)"'<]*     # an HTCondor claim id, after its public part
    | (SessionKey:) [^\s\[]* (?:\[[^\]]*\]?)? [^\s"']*      # what its daemons hand to their children
    | (\bv2/\w{{5}}-gj3su-\w{{15}}/) \w+                      # an Arvados token
    | (\bMUNGE:) [\w+/=]{{16,}}                              # a credential, as Slurm and Grid Engine use
    | () (?<![\w-]) eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]*      # a JSON web token, as HTCondor and Slurm use
    | (-----BEGIN\ [A-Z ]{{0,20}}PRIVATE\ KEY-----) [\w+/=\s\\]+
    | (\bBearer\ ) [\w./+=-]+
    | ({_NAMED} \\?") [^"\\\n]+
    | ({_NAMED} ') [^'\n]+
    | ({_NAMED}) [^\s"'\\,;&]+
    | (://[^/\s:@]+:) [^/\s@]+(?=@)
    """,
    re.VERBOSE | re.IGNORECASE,
)


def mask(text: str) -> str:
    return _SECRETS.sub(lambda match: f"{match[match.lastindex or 0]}***", text)
