"""Groups the runs of the same test, whichever build they ran on."""

import shlex
from argparse import ArgumentParser
from pathlib import Path

from gridquake.history.errors import InputError
from gridquake.report.builds import builds_of, label_of
from gridquake.report.standing import is_settled
from gridquake.verdicts.result import Result

# The other choices, such as a defect, are part of the build.
_CONDITIONS = ("hosts", "rough_network")
_LOAD_OPTIONS = ("users", "time", "mix", "rate", "replay", "speed", "job-time", "max-jobs", "on")


def trials_in(folder: Path, results: list[Result]) -> dict[str, list[Result]]:
    trials: dict[str, list[Result]] = {}
    for result in results:
        trials.setdefault(_title(result), []).append(result)
    for title, runs in trials.items():
        if len(builds := builds_of(run for run in runs if is_settled(run) or run.violations)) > 1:
            raise InputError(
                f"{folder} holds runs of {title} on more than one build: {'; '.join(it.title for it in builds)}. "
                "Give each build an --out folder of its own"
            )
    return {title: _without_replays(runs) for title, runs in trials.items()}


def is_repeatable(result: Result) -> bool:
    """Returns whether the run's seed decides everything that happens in the run."""
    return result.runtime == "sim" and not result.scenario_file


def is_same_test(one: Result, other: Result) -> bool:
    """Returns whether two runs had the same steps. A rewritten scenario says nothing about its old findings."""
    return one.script == other.script or not (one.script and other.script)


def _without_replays(runs: list[Result]) -> list[Result]:
    """Removes repeats of the same seed, because a repeat adds no evidence."""
    return [*{(run.seed, run.verdict, run.script) if is_repeatable(run) else id(run): run for run in runs}.values()]


def _title(result: Result) -> str:
    conditions = [
        f"--{name.replace('_', '-')}={result.choices[name]}" for name in _CONDITIONS if name in result.choices
    ]
    place = [f"in {result.runtime}"] * bool(result.runtime)
    return " ".join([label_of(result), *place, *conditions, *_offered(result)]).replace("=True", "")


def _offered(result: Result) -> list[str]:
    """Returns the options that define a load. Figures can be compared only under the same load."""
    if result.name != "load" or not result.replay:
        return []
    parser = ArgumentParser(add_help=False)
    for name in _LOAD_OPTIONS:
        parser.add_argument(f"--{name}", dest=name)
    given = vars(parser.parse_known_args(shlex.split(result.replay))[0])
    # Use only a trace's file name, because its folder does not change the load.
    return [f"--{name}={Path(value).name if name == 'replay' else value}" for name, value in given.items() if value]
