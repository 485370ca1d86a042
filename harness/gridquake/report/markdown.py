"""Summarises results for a CI job or a pull request. Text from outside is set as code, so it is never markup."""

import re
from collections.abc import Iterator

from gridquake.report.builds import Build
from gridquake.report.standing import badness, is_amiss, standing, worst
from gridquake.report.terminal import describe, tally
from gridquake.report.text import clean, counted

# CI systems cut a long summary off.
_MOST_SCENARIOS, _LONGEST_TEXT = 20, 4000


def summary(builds: list[Build]) -> str:
    parts = [f"# gridquake: {tally([run for build in builds for run in build.results]) or 'nothing was run'}"]
    if len(builds) > 1:
        parts.append(f"These runs are of {len(builds)} different builds or choices.")
    return "\n\n".join([*parts, *(part for build in builds for part in _parts(build))]) + "\n"


def _parts(build: Build) -> Iterator[str]:
    yield f"## {_code(build.title)}: {build.tally}"
    yield "\n".join(f"- {name}: {_code(value)}" for name, value in build.described)
    amiss = [(label, runs, worst(runs)) for label, runs in build.scenarios.items() if any(map(is_amiss, runs))]
    amiss.sort(key=lambda each: -badness(each[2]))
    for label, runs, shown in amiss[:_MOST_SCENARIOS]:
        yield f"### {_code(label)}: {tally(runs) if len(runs) > 1 else standing(shown)}"
        yield _block(describe(shown))
    if len(amiss) > _MOST_SCENARIOS:
        yield f"index.html has {counted(len(amiss) - _MOST_SCENARIOS, 'more scenario')} that did not pass."
    unsupported = [(label, runs[0]) for label, runs in build.scenarios.items() if worst(runs).verdict == "unsupported"]
    if unsupported:
        yield "### Unsupported"
        yield _block(clean("\n".join(f"{label}: {run.reason}" for label, run in unsupported)))


def _code(text: str) -> str:
    text = clean(text).replace("\n", " ")
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _block(text: str) -> str:
    text = text[:_LONGEST_TEXT] + "\n(index.html has the rest)" * (len(text) > _LONGEST_TEXT)
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
