"""Fills a template from `pages/`. The page contains its styles and scripts, and may run or fetch nothing else."""

import os
from base64 import b64encode
from datetime import UTC, datetime
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import msgspec
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from gridquake.report.text import clean, counted
from gridquake.verdicts.result import MOST_LISTED

_PAGES = Path(__file__).with_name("pages")
# Each state has a sign, so that no state is shown by colour alone.
SIGNS = {
    **dict.fromkeys(("passed", "held"), "✓"),
    **dict.fromkeys(("inconclusive", "doubtful"), "?"),
    **dict.fromkeys(("unsupported", "untested"), "·"),
    "violated": "✕",
    "accepted": "△",
    "error": "!",
}


def render(template: str, styles: tuple[str, ...], scripts: tuple[str, ...] = (), **values: object) -> str:
    (style, style_source), (script, script_source) = _inlined(styles), _inlined(scripts)
    policy = f"default-src 'none'; style-src {style_source}; script-src {script_source}; base-uri 'none'"
    return _environment().get_template(template).render(values, style=style, script=script, policy=Markup(policy))


def embedded(data: object) -> Markup:
    """Returns the data as JSON that cannot close the HTML element around it."""
    return Markup(msgspec.json.encode(data).decode().replace("<", "\\u003c"))


def link_to(path: Path, folder: Path) -> str:
    """Returns the address of a file, for a page in this folder."""
    return quote(os.fsencode(os.path.relpath(path, folder)))


def show_date(unix_time: float) -> str:
    return f"{datetime.fromtimestamp(unix_time, UTC):%Y-%m-%d %H:%M} UTC"


@lru_cache(4096)
def _as_text(text: str) -> str:
    return str(escape(clean(text)))


@cache
def _inlined(names: tuple[str, ...]) -> tuple[Markup, str]:
    """Returns the joined text of these files, and the text's source for the content security policy."""
    text = "\n".join((_PAGES / name).read_text(encoding="utf-8") for name in names)
    return Markup(text), f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'" if names else "'none'"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_PAGES),
        # This escapes everything that a template prints, and is faster than `autoescape`.
        finalize=lambda value: value if isinstance(value, Markup) else _as_text(str(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,
    )
    environment.globals |= {"signs": SIGNS, "counted": counted, "most_listed": MOST_LISTED}
    return environment
