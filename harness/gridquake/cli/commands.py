"""What each command does. Each returns its exit status."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from gridquake.cli.listings import LISTINGS
from gridquake.report import files, terminal
from gridquake.runner.postmortem import check_file, find_files
from gridquake.runner.run import check_scenario, run_scenario
from gridquake.runner.selftest import selftest
from gridquake.runner.setup import choose
from gridquake.runner.verdict import Result
from gridquake.scenario.catalogue import find_scenario_files, scenario_files
from gridquake.scenario.model import load_scenarios


def _run(options: Namespace) -> int:
    choices = {name: getattr(options, name) for name in ("defect", "variant", "rough_network", "hosts", "out")}
    setup = replace(choose(options.scheduler, options.runtime), **choices)
    scenarios = [
        (given if given in scenario_files() else str(path), scenario)
        for given in options.scenarios or scenario_files()
        for path in find_scenario_files(given)
        for scenario in load_scenarios(path)
    ]
    for _, scenario in scenarios:
        check_scenario(setup, scenario)

    def results() -> Iterator[Result]:
        for seed in range(options.seed, options.seed + options.repeat):
            seeded = replace(setup, seed=seed)
            for source, scenario in scenarios:
                if setup.runtime_type.is_real:
                    _progress(f"running {scenario.label}")
                result = run_scenario(seeded, scenario, _progress)
                result.replay = seeded.replay(["gridquake", "run", source])
                files.save(result)
                yield result

    return _report(results(), options.json, all_must_run=bool(options.scenarios))


def _check(options: Namespace) -> int:
    paths = [file for path in options.files for file in find_files(path)]
    return _report(map(check_file, paths), options.json, all_must_run=True)


def _list(options: Namespace) -> int:
    entries = LISTINGS[options.kind]()
    width = max(len(entry["name"]) for entry in entries)
    lines = (f"{entry['name']:<{width}}  {entry['description']}" for entry in entries)
    print(files.as_json(entries) if options.json else terminal.printable(lines))
    return 0


def _selftest(options: Namespace) -> int:
    setup = replace(choose("reference", options.runtime), seed=options.seed, out=options.out)
    setup.runtime_type.check_available()
    seeds = options.seeds or (1 if setup.runtime_type.is_real else 10)
    trials = []
    for trial in selftest(setup, seeds, _progress):
        trials.append(trial)
        print(terminal.describe_trial(trial), file=sys.stderr if options.json else sys.stdout, flush=True)
    holds = not any(trial.failures for trial in trials)
    print(
        files.as_json({"holds": holds, "trials": trials})
        if options.json
        else f"\nselftest {'holds' if holds else 'FAILS'}"
    )
    return 0 if holds else 1


def _report(coming: Iterable[Result], as_json: bool, *, all_must_run: bool) -> int:
    results = []
    for result in coming:
        results.append(result)
        print(terminal.describe(result), file=sys.stderr if as_json else sys.stdout, flush=True)
    print(files.as_json({"results": results}) if as_json else f"\n{terminal.tally(results)}")
    verdicts = {result.verdict for result in results}
    if "violated" in verdicts:
        return 1
    acceptable = {"passed"} if all_must_run else {"passed", "unsupported"}
    return 0 if "passed" in verdicts and verdicts <= acceptable else 3


def _progress(message: str) -> None:
    print(terminal.printable([message]), file=sys.stderr, flush=True)


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "run": _run,
    "check": _check,
    "list": _list,
    "selftest": _selftest,
}
