"""What each command does. Each returns its exit status."""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from math import inf

from msgspec.structs import asdict

from gridquake.cli.batch import run_batch
from gridquake.cli.init import write_folder
from gridquake.cli.listings import LISTINGS
from gridquake.history.errors import InputError
from gridquake.logs.options import read_options
from gridquake.report import files, terminal
from gridquake.report.dry_run import describe_plans
from gridquake.runner.doctor import examine
from gridquake.runner.known import no_longer_occurring
from gridquake.runner.pool import Pool, usual_at_once
from gridquake.runner.run import check_scenario
from gridquake.runner.selftest import selftest
from gridquake.runner.setup import Setup, choose
from gridquake.runner.site_promises import site_promises
from gridquake.runner.suite import select
from gridquake.runner.verdict import Result, Verdict
from gridquake.scenario.amounts import parse_option
from gridquake.scenario.catalogue import scenario_files
from gridquake.scenario.findings import KnownFinding, load_known


def _chosen(options: Namespace, *, under_load: bool = False) -> Setup:
    choices = {name: getattr(options, name) for name in ("defect", "variant", "rough_network", "hosts", "out")}
    paths = {"site_file": options.site, "known_file": options.known}
    setup = choose(options.scheduler, options.runtime, seed=options.seed, under_load=under_load, **paths, **choices)
    if setup.site and (options.jobs or 1) > 1:
        raise InputError("runs on one site would disturb each other, so --jobs must be 1")
    return setup


def _run(options: Namespace) -> int:
    setup = _chosen(options)
    seeded = [replace(setup, seed=seed) for seed in range(options.seed, options.seed + options.repeat)]
    names = options.scenarios or list(scenario_files())
    rounds = [[work for name in names for work in select(name, each, whole=options.whole)] for each in seeded]
    plans, known = [(work.scenario, check_scenario(setup, work.scenario)) for work in rounds[0]], setup.known
    if options.dry_run:
        if not setup.site:
            raise InputError("--dry-run is for the attach runtime; the others touch nothing but their own clusters")
        text = terminal.printable("\n".join(describe_plans(plans)).splitlines())
        print(files.as_json({"results": [], "dry_run": text}) if options.json else text)
        return 0
    results = run_batch([work for works in rounds for work in works], options.jobs, _progress, resume=options.resume)
    with closing(results):
        return _report(results, options.json, known, all_must_run=bool(options.scenarios))


def _explore(options: Namespace) -> int:
    from gridquake.explore.hunt import Hunt

    setup = _chosen(options)
    setup.runtime_type.check_available()
    time_s = parse_option("--time", options.time, "seconds") or (inf if options.runs else 60)
    runs, results = options.runs or inf, []
    with Pool(setup, options.jobs or usual_at_once(setup, runs), _progress) as pool:
        hunt = Hunt(setup, pool, _progress, options.shrink_runs)
        for result in hunt.findings(runs, time_s, options.findings or inf):
            files.save(result)
            results.append(result)
            _show(terminal.describe(result), options.json)
    tally = hunt.tally
    if not results:
        verdict: Verdict = (
            "error" if tally.verdicts["error"] else "passed" if tally.verdicts["passed"] else "inconclusive"
        )
        results.append(
            Result(
                name="explore",
                verdict=verdict,
                reason=str(tally),
                scheduler=setup.scheduler,
                runtime=setup.runtime,
                seed=setup.seed,
            )
        )
    print(files.as_json({"results": results, **asdict(tally)}) if options.json else f"\n{tally}")
    return _exit_status(results, all_must_run=True)


def _load(options: Namespace) -> int:
    from gridquake.cli.load import load_of
    from gridquake.load.run import run_load

    setup = _chosen(options, under_load=True)
    result = run_load(setup, load_of(options), _progress)
    result.replay = None if options.serve else shlex.join(["gridquake", *options.arguments])
    files.save(result)
    return _report([result], options.json, setup.known, all_must_run=True)


def _check(options: Namespace) -> int:
    # The readers' patterns take a tenth of a second to compile.
    from gridquake.runner.postmortem import check_files

    known = load_known(options.known) if options.known else []
    promises = site_promises(options.config, options.promise)
    period = read_options(options.timezone, options.since, options.until)
    results = check_files(options.files, period, promises, known, _progress)
    return _report(results, options.json, known, all_must_run=True)


def _init(options: Namespace) -> int:
    notes = write_folder(options.folder, options.extends, accept_stock=options.accept_stock)
    notes.append(f"Next: {shlex.join(['gridquake', 'doctor', '--scheduler', os.path.join('.', options.folder)])}")  # noqa: PTH118
    print(files.as_json({"dir": str(options.folder), "notes": notes}) if options.json else terminal.printable(notes))
    return 0


def _doctor(options: Namespace) -> int:
    checks = []
    for check in examine(
        choose(options.scheduler, options.runtime, site_file=options.site, out=options.out), _progress
    ):
        checks.append(check)
        _show(terminal.describe_check(check), options.json)
    failed = sum(check.status == "failed" for check in checks)
    print(files.as_json({"checks": checks}) if options.json else f"\n{failed} of {len(checks)} checks failed")
    return 1 if failed else 0


def _list(options: Namespace) -> int:
    entries = LISTINGS[options.kind]()
    width = max(len(entry["name"]) for entry in entries)
    lines = (f"{entry['name']:<{width}}  {entry['description']}" for entry in entries)
    print(files.as_json(entries) if options.json else terminal.printable(lines))
    return 0


def _selftest(options: Namespace) -> int:
    setup = choose("reference", options.runtime, seed=options.seed, out=options.out)
    setup.runtime_type.check_available()
    seeds = options.seeds or (1 if setup.runtime_type.is_real else 10)
    trials = []
    for trial in selftest(setup, seeds, _progress, sweeps=options.sweeps):
        trials.append(trial)
        _show(terminal.describe_trial(trial), options.json)
    clean_runs = sum(trial.runs for trial in trials if not trial.defect)
    holds = not any(trial.failures for trial in trials)
    print(
        files.as_json({"holds": holds, "trials": trials})
        if options.json
        else f"\nselftest {'holds' if holds else 'FAILS'}, with {clean_runs} runs of correct builds"
    )
    return 0 if holds else 1


def _clean(options: Namespace) -> int:
    from gridquake.runtimes.docker.leftovers import remove_leftovers

    removed = remove_leftovers()
    lines = [f"removed {name}" for name in removed] or ["nothing was left behind"]
    print(files.as_json({"removed": removed}) if options.json else terminal.printable(lines))
    return 0


def _lazily(module: str, function: str) -> Callable[[Namespace], int]:
    return lambda options: getattr(import_module(f"gridquake.cli.{module}"), function)(options)


def _report(coming: Iterable[Result], as_json: bool, known: list[KnownFinding], *, all_must_run: bool) -> int:
    results = []
    for result in coming:
        results.append(result)
        _show(terminal.describe(result), as_json)
    gone = [terminal.describe_gone(finding) for finding in no_longer_occurring(known, results)]
    summary = "\n".join(["", *gone, terminal.tally(results)])
    print(files.as_json({"results": results, "no_longer_occurring": gone}) if as_json else summary)
    return _exit_status(results, all_must_run=all_must_run)


def _exit_status(results: list[Result], *, all_must_run: bool) -> int:
    if any(not violation.accepted for result in results for violation in result.violations):
        return 1
    good = {result.name for result in results if result.verdict == "passed" or result.accepted}
    for result in results:
        # A matrix is supported if any of its cases is.
        excused = result.verdict == "unsupported" and (result.name in good or not all_must_run)
        if not (result.verdict == "passed" or result.accepted or excused):
            return 3
    return 0 if good else 3


def _show(text: str, as_json: bool) -> None:
    # In one piece, as runs side by side each say how they are getting on.
    print(f"{text}\n", end="", file=sys.stderr if as_json else sys.stdout, flush=True)


def _progress(message: str) -> None:
    _show(terminal.printable([message]), as_json=True)


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "run": _run,
    "explore": _explore,
    "load": _load,
    "check": _check,
    "list": _list,
    "selftest": _selftest,
    "init": _init,
    "clean": _clean,
    "doctor": _doctor,
    "report": _lazily("reports", "report"),
    "compare": _lazily("reports", "compare"),
    "schema": _lazily("schema", "schema"),
}
