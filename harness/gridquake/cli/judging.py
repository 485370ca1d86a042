"""The commands that run tests on a cluster. Each function returns the command's exit status."""

import shlex
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from math import inf

from msgspec.structs import asdict

from gridquake.cli.batch import run_batch
from gridquake.cli.console import progress, show
from gridquake.cli.outcome import exit_status, gather, report
from gridquake.history.errors import InputError
from gridquake.planning.plan import check_scenario
from gridquake.planning.setup import Setup, choose
from gridquake.report import files, terminal
from gridquake.report.dry_run import describe_plans
from gridquake.report.ending import keep, keeping_the_interrupted
from gridquake.report.suite import Suite
from gridquake.report.text import printable
from gridquake.scenario.amounts import parse_option
from gridquake.scenario.catalogue import scenario_files
from gridquake.suites.pool import Pool, usual_at_once
from gridquake.suites.selection import refuse_namesakes, select
from gridquake.suites.selftest import selftest as try_the_reference
from gridquake.suites.shards import share_of
from gridquake.verdicts.result import Result

_OF_THE_CLUSTER = "seed", "defect", "variant", "rough_network", "hosts"
_CHOICES = *_OF_THE_CLUSTER, "out", "keep_failed", "keep_cores"
_SELECTING = "scheduler", "runtime", *_OF_THE_CLUSTER, "repeat", "whole", "shard"


def _chosen(options: Namespace, *, under_load: bool = False) -> Setup:
    choices = {name: getattr(options, name) for name in _CHOICES}
    paths = {"site_file": options.site, "known_file": options.known}
    setup = choose(options.scheduler, options.runtime, under_load=under_load, **paths, **choices)
    if setup.site and (options.jobs or 1) > 1:
        raise InputError("runs on one site would disturb each other, so --jobs must be 1")
    return setup


def run(options: Namespace) -> int:
    setup = _chosen(options)
    seeded = [
        replace(setup, seed=seed, shard=options.shard) for seed in range(options.seed, options.seed + options.repeat)
    ]
    names = options.scenarios or list(scenario_files())
    rounds = [[work for name in names for work in select(name, each, whole=options.whole)] for each in seeded]
    refuse_namesakes(rounds[0], {})
    planned = [(work, check_scenario(work.setup, work.scenario)) for works in rounds for work in works]
    if options.dry_run:
        if not setup.site:
            raise InputError(
                "--dry-run is for the attach runtime; the other runtimes touch nothing but their own clusters"
            )
        described = describe_plans([(work.scenario, plan) for work, plan in planned[: len(rounds[0])]])
        text = printable("\n".join(described).splitlines())
        print(files.as_json({"results": [], "dry_run": text}) if options.json else text)
        return 0
    if not (ours := share_of(planned, options.shard or "1/1", lambda it: not it[1].lacking)):
        raise InputError(f"there are only {len(planned)} runs, so the shard {options.shard} has none")
    our_plans = {plan for _, plan in ours}
    if plan := next((plan for _, plan in ours if not plan.lacking), None):
        plan.check_topology()
    elsewhere = {work.scenario.name for work, plan in planned if not (plan in our_plans or plan.lacking)}

    def must_run(name: str) -> bool:
        return bool(options.scenarios) and name not in elsewhere

    with closing(run_batch(ours, options.jobs, progress, resume=options.resume)) as results:
        return report(results, options, setup.known, _suite(options), must_run)


def explore(options: Namespace) -> int:
    from gridquake.explore.hunt import Hunt

    setup = _chosen(options)
    setup.runtime_type.check_available()
    time_s = parse_option("--time", options.time, "seconds") or (inf if options.runs else 60)
    runs = options.runs or inf
    with Pool(setup, options.jobs or usual_at_once(setup, runs), progress) as pool:
        hunt = Hunt(setup, pool, progress, options.shrink_runs)
        results, index = gather(
            map(keep, hunt.results(runs, time_s, options.findings or inf)), options, _suite(options)
        )
    print(files.as_json({"results": results, **asdict(hunt.tally)}) if options.json else f"\n{hunt.tally}")
    return exit_status(results) or (0 if index else 3)


def load(options: Namespace) -> int:
    from gridquake.cli.load_options import load_of
    from gridquake.load.run import plan_load

    setup = _chosen(options, under_load=True)
    carry_out = plan_load(setup, load_of(options), progress)

    def results() -> Iterator[Result]:
        with keeping_the_interrupted():
            result = carry_out()
        result.replay = None if options.serve else shlex.join(["gridquake", *options.arguments])
        yield keep(result)

    return report(results(), options, setup.known, _suite(options))


def selftest(options: Namespace) -> int:
    setup = choose("reference", options.runtime, seed=options.seed, out=options.out)
    setup.runtime_type.check_available()
    seeds = options.seeds or (1 if setup.runtime_type.is_real else 10)
    trials = []
    for trial in try_the_reference(setup, seeds, progress, sweeps=options.sweeps):
        trials.append(trial)
        show(terminal.describe_trial(trial), options.json)
    clean_runs = sum(trial.runs for trial in trials if not trial.defect)
    holds = not any(trial.failures for trial in trials)
    print(
        files.as_json({"holds": holds, "trials": trials})
        if options.json
        else f"\nselftest {'holds' if holds else 'FAILS'}, with {clean_runs} runs of correct builds"
    )
    return 0 if holds else 1


def _suite(options: Namespace) -> Suite:
    chosen = (f"{name}={value}" for name in _SELECTING if (value := getattr(options, name, None)))
    return Suite(options.out, " ".join([options.command, *getattr(options, "scenarios", ()), *chosen]))
