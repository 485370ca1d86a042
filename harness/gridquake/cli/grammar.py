"""The command line's commands and options."""

import argparse
from pathlib import Path

from gridquake import __version__

_OVERVIEW = """examples:
  gridquake run                                       every built-in scenario, in virtual time
  gridquake run suspend-local-job --scheduler htcondor
  gridquake init my-build --extends slurm && gridquake doctor --scheduler my-build
  gridquake check /var/log/slurm
  gridquake run --help                                each command has examples of its own

Defaults for the options may stand in pyproject.toml, under [tool.gridquake].
exit status: 1 a violation; 2 bad usage or input; 3 nothing passed, or a run was not conclusive; else 0"""
_EXAMPLES = {
    "run": [
        "retry-loop --defect requeue-without-backoff",
        "my-scenario.yaml --scheduler slurm --keep-failed",
        "restart-sweep link-sweep --scheduler htcondor --resume",
        "--scheduler my-build --shard 2/4",
    ],
    "explore": ["--runs 500", "--scheduler gridengine --time 30m"],
    "load": [
        "--scheduler slurm --ramp",
        "--scheduler slurm --fault kill-daemon --threshold recovery=20s",
        '--rate 5    # with users of your own: locust -f FILE --gridquake "--rate 5"',
    ],
    "check": ["gridquake-out", "/var/log/slurm --config /etc/slurm/slurm.conf --since '2027-01-01 08:00'"],
    "list": ["scenarios", "scenarios --scheduler my-build", "faults --json"],
    "selftest": ["--seeds 1", "--runtime docker"],
    "init": ["my-build --extends slurm --accept-stock", "my-scheduler"],
    "doctor": ["", "--scheduler my-build"],
    "report": ["gridquake-out"],
    "compare": ["out-stock out-mine"],
    "schema": ["scenario > scenario.schema.json"],
    "shell": ["", "agent-1", "submit-1 --command squeue"],
    "completion": ["bash > ~/.local/share/bash-completion/completions/gridquake"],
    "clean": [""],
}


def parser_of_commands() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gridquake",
        description="Breaks batch schedulers on purpose and says which promise they broke.",
        epilog=_OVERVIEW,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gridquake {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        examples = "\n".join(["examples:", *(f"  gridquake {name} {it}".rstrip() for it in _EXAMPLES[name])])
        added = commands.add_parser(
            name, help=summary, description=summary, epilog=examples, formatter_class=parser.formatter_class
        )
        if name not in ("shell", "completion"):
            added.add_argument("--json", action="store_true", help="print one JSON value, and nothing else, on stdout")
        return added

    run = command("run", "run scenarios and judge them")
    run.add_argument(
        "scenarios", nargs="*", metavar="SCENARIO", help="a built-in name, file or folder; add [CASE] for one case"
    )
    run.add_argument("--repeat", type=_positive, default=1, metavar="N", help="run N seeds, counting up")
    run.add_argument("--whole", action="store_true", help="run every case of a sweep, and not a sample")
    run.add_argument("--resume", action="store_true", help="keep the passes and violations that --out already has")
    run.add_argument("--shard", metavar="K/N", help="run only the Kth of N shares, as in 2/4")
    run.add_argument("--dry-run", action="store_true", help="in attach: say what would be done, and do nothing")

    explore = command("explore", "generate runs, and shrink each that breaks a promise into a scenario file")
    explore.add_argument("--runs", type=_positive, metavar="N", help="stop after N runs")
    explore.add_argument("--time", metavar="DURATION", help="start no run after so long; default: 60s")
    explore.add_argument("--findings", type=_positive, metavar="N", help="stop after N findings")
    explore.add_argument(
        "--shrink-runs", type=_positive, metavar="N", help="for each finding; default: 600 in sim, else 24"
    )

    load = command("load", "put a scheduler under load with locust, measure it, and judge it")
    load.add_argument("--users", type=_positive, metavar="N", help="default: 10, or 40 at a fixed rate")
    load.add_argument("--time", metavar="DURATION", help="default: 60s, or 30s for each stage of a ramp")
    load.add_argument("--mix", metavar="KIND=SHARE,...", help="of submitter, array, chain, poller, canceller, admin")
    load.add_argument("--rate", metavar="N", help="turns a second, however slow the answers; a ramp's first")
    load.add_argument("--ramp", action="store_true", help="find the highest rate that holds the thresholds")
    load.add_argument("--replay", type=Path, metavar="FILE", help="an accounting log, or a trace in SWF")
    load.add_argument("--speed", metavar="TIMES", help="of the replay; default: so that it all fits the time")
    load.add_argument("--job-time", metavar="DURATION", help="how long each job runs; default: no time")
    load.add_argument("--max-jobs", type=_positive, metavar="N", help="the cap on outstanding jobs")
    load.add_argument("--fault", metavar="NAME", help="strikes after a third of the time")
    load.add_argument("--on", metavar="HOST", help="the fault's host or role; default: queue, or agent-1 for a link")
    load.add_argument(
        "--threshold",
        action="append",
        default=[],
        metavar="FIGURE=BOUND",
        help="as in submit.p95=200ms or finished=5/s",
    )
    load.add_argument("--workers", type=_positive, metavar="N", help="run locust as a master and N workers")
    load.add_argument("--serve", type=Path, help=argparse.SUPPRESS)
    load.set_defaults(rough_network=False, jobs=None)

    check = command("check", "judge saved histories, or a scheduler's own logs")
    check.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a history, a log, a folder, or - for stdin")
    check.add_argument("--since", metavar="TIME", help="read logs from this time, as in '2027-01-01 08:00'")
    check.add_argument("--until", metavar="TIME", help="read logs up to this time")
    check.add_argument(
        "--timezone", metavar="ZONE", help="of stamps that name none, as in Europe/Berlin; default: local"
    )
    check.add_argument("--promise", action="append", default=[], metavar="NAME=VALUE", help="as in retry_cap=10")
    check.add_argument("--config", action="append", default=[], type=Path, metavar="FILE", help="read promises from it")

    listing = command("list", "list what is built in")
    listing.add_argument("kind", choices=["scenarios", "faults", "payloads", "invariants", "defects", "schedulers"])
    listing.add_argument("--scheduler", metavar="NAME|DIR", help="say which scenarios it can run, and why not the rest")
    listing.add_argument("--runtime", metavar="sim|docker|local|attach", help="with --scheduler; default: as for `run`")
    listing.add_argument("--site", type=Path, metavar="FILE", help="for attach; default: the folder's site.yaml")
    listing.add_argument("--hosts", type=_positive, metavar="N", help="with --scheduler: the number of agents")

    selftest = command("selftest", "show that each defect of the reference is caught, and its clean build passes")
    selftest.add_argument("--seeds", type=_positive, metavar="N", help="default: 10 in sim, 1 in docker")
    selftest.add_argument("--sweeps", action="store_true", help="also run a sample of each sweep for each seed")
    selftest.add_argument("--out", type=Path, metavar="DIR", help="keep each run's files")

    init = command("init", "write a starting folder for your own build or scheduler")
    init.add_argument(
        "folder", nargs="?", type=Path, default=Path("scheduler"), metavar="DIR", help="default: %(default)s"
    )
    init.add_argument("--extends", metavar="NAME|DIR", help="the scheduler that yours is a build of")
    init.add_argument("--accept-stock", action="store_true", help="accept the findings that its stock build has")

    doctor = command("doctor", "say what this machine lacks, and which of a scheduler folder's commands fail")

    report = command("report", "write the pages, JUnit XML and summary again from what a folder holds")
    report.add_argument("folder", type=Path, metavar="DIR", help="one run's folder, or an --out folder")

    compare = command("compare", "say what is new, fixed or no longer tested between two builds")
    compare.add_argument("old", type=Path, metavar="OLD", help="an --out folder")
    compare.add_argument("new", type=Path, metavar="NEW", help="an --out folder")

    schema = command("schema", "print the JSON Schema of a kind of file, for editors")
    schema.add_argument("kind", choices=["scenario", "fault", "scheduler", "site", "known-findings"])

    shell = command("shell", "open a shell in a cluster that --keep-failed has kept")
    shell.add_argument("host", nargs="?", metavar="HOST", help="default: master")
    shell.add_argument("--cluster", metavar="NAME", help="default: the newest")
    shell.add_argument("--command", "-c", dest="script", metavar="SCRIPT", help="run this, and exit")

    completion = command("completion", "print the script that completes commands and names in your shell")
    completion.add_argument("shell", choices=["bash", "zsh", "fish"])

    command("clean", "remove kept clusters, and all that killed runs have left")

    for keeping in (run, load):
        keeping.add_argument("--keep-failed", action="store_true", help="leave a failed cluster running, for `shell`")
    explore.set_defaults(keep_failed=False)
    for varied in (run, explore, load):
        varied.add_argument("--defect", metavar="NAME", help="switch on a defect of the reference")
        varied.add_argument("--variant", metavar="NAME", help="switch on a legal variant of the reference")
        varied.add_argument(
            "--keep-cores", action="store_true", help="keep cores and other binary files, whose secrets are not masked"
        )
        varied.add_argument("--hosts", type=_positive, metavar="N", help="the number of agents")
    for many in (run, explore):
        many.add_argument("--rough-network", action="store_true", help="in sim: delay, repeat and reorder messages")
        many.add_argument("--jobs", type=_positive, metavar="N", help="runs at a time; default: up to 3 a core")
    for testing in (run, explore, load, doctor):
        testing.add_argument("--scheduler", metavar="NAME|DIR", help="default: reference")
        testing.add_argument("--site", type=Path, metavar="FILE", help="for attach; default: the folder's site.yaml")
        testing.add_argument("--out", type=Path, metavar="DIR", help="default: gridquake-out")
    for judging in (run, explore, load, check):
        judging.add_argument("--known", type=Path, metavar="FILE", help="the findings that are accepted")
    for placed in (run, explore, load, selftest, doctor):
        placed.add_argument(
            "--runtime",
            metavar="sim|docker|local|attach",
            help="default: docker; for the reference, sim, or local under load",
        )
    for running in (run, explore, load, selftest):
        running.add_argument("--seed", type=int, metavar="N", help="the first seed; default: 0")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, found {text!r}")
    return int(text)
