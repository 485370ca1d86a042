"""Keeps claim ids and tokens out of everything that gridquake prints or saves."""

import re

_SECRETS = re.compile(
    r"""
    (>\#\d+\#\d+\#|&gt;\#\d+\#\d+\#) (?:\[[^\]]*\]?)? [^\s)"'<]*       # an HTCondor claim id, after its public part
    | (\bv2/\w{5}-gj3su-\w{15}/) \w+                                  # an Arvados token
    | () \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*                            # a JSON web token, as HTCondor and Slurm use
    | (\bBearer\ ) [\w./+=-]+
    | ((?:token|secret|password|passwd|api_?key)\w*\\?["']?\s*[=:]\s*\\?["']?) [^\s"'\\,;&]+
    | (://[^/\s:@]+:) [^/\s@]+(?=@)
    """,
    re.VERBOSE | re.IGNORECASE,
)


def mask(text: str) -> str:
    return _SECRETS.sub(lambda match: f"{match[match.lastindex or 0]}***", text)
