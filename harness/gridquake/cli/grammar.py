"""Defines the commands and the options of the command line."""

import argparse
from pathlib import Path

from gridquake import __version__

_OVERVIEW = """examples:
  gridquake run                                       every built-in scenario, in virtual time
  gridquake run suspend-local-job --scheduler htcondor
  gridquake init my-build --extends slurm && gridquake doctor --scheduler my-build
  gridquake check /var/log/slurm
  gridquake run --help                                each command has examples of its own

You can set defaults for the options in pyproject.toml, under [tool.gridquake].
exit status:
  0  success
  1  a promise was violated
  2  the options or the input are wrong
  3  nothing passed, or a run was not conclusive"""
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
        "scenarios",
        nargs="*",
        metavar="SCENARIO",
        help="a built-in name, a file or a folder; add [CASE] to run one case",
    )
    run.add_argument(
        "--repeat", type=_positive, default=1, metavar="N", help="run each scenario N times, with a new seed each time"
    )
    run.add_argument("--whole", action="store_true", help="run every case of a sweep, and not a sample")
    run.add_argument(
        "--resume", action="store_true", help="skip the runs that already have a pass or a violation in --out"
    )
    run.add_argument("--shard", metavar="K/N", help="divide the runs into N shares and run only share K, as in 2/4")
    run.add_argument(
        "--dry-run", action="store_true", help="with the attach runtime, say what would be done and do nothing"
    )

    explore = command("explore", "generate random runs, and shrink each run that breaks a promise into a scenario file")
    explore.add_argument("--runs", type=_positive, metavar="N", help="stop after N runs")
    explore.add_argument("--time", metavar="DURATION", help="start no new run after this time; default: 60s")
    explore.add_argument("--findings", type=_positive, metavar="N", help="stop after N findings")
    explore.add_argument(
        "--shrink-runs",
        type=_positive,
        metavar="N",
        help="use at most N runs to shrink each finding; default: 600 in sim, else 24",
    )

    load = command("load", "put a scheduler under load with locust, then measure and judge the scheduler")
    load.add_argument(
        "--users", type=_positive, metavar="N", help="the number of simulated users; default: 10, or 40 at a fixed rate"
    )
    load.add_argument(
        "--time", metavar="DURATION", help="how long the load lasts; default: 60s, or 30s for each stage of a ramp"
    )
    load.add_argument(
        "--mix",
        metavar="KIND=SHARE,...",
        help="the share of each kind of user: submitter, array, chain, poller, canceller or admin",
    )
    load.add_argument(
        "--rate",
        metavar="N",
        help="users act N times a second, however slow the answers are; with --ramp, the first rate",
    )
    load.add_argument("--ramp", action="store_true", help="find the highest rate at which the thresholds are kept")
    load.add_argument(
        "--replay",
        type=Path,
        metavar="FILE",
        help="replay the jobs of an accounting log, or of a trace in the Standard Workload Format",
    )
    load.add_argument(
        "--speed",
        metavar="TIMES",
        help="how many times faster to replay; by default, fast enough to fit the whole trace into --time",
    )
    load.add_argument("--job-time", metavar="DURATION", help="how long each job runs; by default, a job ends at once")
    load.add_argument("--max-jobs", type=_positive, metavar="N", help="submits wait while N jobs have not yet ended")
    load.add_argument("--fault", metavar="NAME", help="make this fault after a third of the time")
    load.add_argument("--on", metavar="HOST", help="the fault's host or role; default: queue, or agent-1 for a link")
    load.add_argument(
        "--threshold",
        action="append",
        default=[],
        metavar="FIGURE=BOUND",
        help="a limit that a figure must keep, as in submit.p95=200ms or finished=5/s",
    )
    load.add_argument("--workers", type=_positive, metavar="N", help="run locust as a master and N workers")
    load.add_argument("--serve", type=Path, help=argparse.SUPPRESS)
    load.set_defaults(rough_network=False, jobs=None)

    check = command("check", "judge saved histories, or a scheduler's own logs")
    check.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a history, a log, a folder, or - for stdin")
    check.add_argument(
        "--format", metavar="NAME", help="the logs' format, as in slurmd, or a YAML file about it; default: detect it"
    )
    # This is not the setting `out`, which has a default: `check` writes a page only if the user asks for one.
    check.add_argument(
        "--out", dest="page_folder", type=Path, metavar="DIR", help="write a page of the incidents into this folder"
    )
    check.add_argument("--since", metavar="TIME", help="read logs from this time, as in '2027-01-01 08:00'")
    check.add_argument("--until", metavar="TIME", help="read logs up to this time")
    check.add_argument(
        "--timezone",
        metavar="ZONE",
        help="the zone of time stamps that name no zone, as in Europe/Berlin; default: the local zone",
    )
    check.add_argument(
        "--promise",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set one of the site's promises, as in retry_cap=10",
    )
    check.add_argument(
        "--config",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="read the site's promises from this config file or folder",
    )

    listing = command("list", "list what is built in")
    listing.add_argument("kind", choices=["scenarios", "faults", "payloads", "invariants", "defects", "schedulers"])
    listing.add_argument(
        "--scheduler",
        metavar="NAME|DIR",
        help="say which scenarios this scheduler can run, and why it cannot run the others",
    )
    listing.add_argument(
        "--runtime",
        metavar="sim|docker|local|attach",
        help="the runtime to use with --scheduler; the default is the same as for `run`",
    )
    listing.add_argument(
        "--site",
        type=Path,
        metavar="FILE",
        help="the site's file, for the attach runtime; default: site.yaml in the scheduler's folder",
    )
    listing.add_argument("--hosts", type=_positive, metavar="N", help="the number of agents to use with --scheduler")

    selftest = command("selftest", "show that each defect of the reference is caught, and that the clean build passes")
    selftest.add_argument(
        "--seeds", type=_positive, metavar="N", help="the number of seeds to try; default: 10 in sim, 1 in docker"
    )
    selftest.add_argument("--sweeps", action="store_true", help="also run a sample of each sweep for each seed")
    selftest.add_argument("--out", type=Path, metavar="DIR", help="keep each run's files in this folder")

    init = command("init", "write a starting folder for your own build or scheduler")
    init.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("scheduler"),
        metavar="DIR",
        help="the folder to write; default: %(default)s",
    )
    init.add_argument("--extends", metavar="NAME|DIR", help="the scheduler that your build is based on")
    init.add_argument(
        "--accept-stock", action="store_true", help="accept the known findings of that scheduler's stock build"
    )

    doctor = command("doctor", "say what this machine lacks, and which of a scheduler folder's commands fail")

    report = command("report", "write the pages, JUnit XML and summary again from the saved runs in a folder")
    report.add_argument("folder", type=Path, metavar="DIR", help="one run's folder, or an --out folder")

    compare = command("compare", "say what is new, fixed or no longer tested between two builds")
    compare.add_argument("old", type=Path, metavar="OLD", help="the --out folder of the old build")
    compare.add_argument("new", type=Path, metavar="NEW", help="the --out folder of the new build")

    schema = command("schema", "print the JSON Schema of a kind of file, for editors")
    schema.add_argument("kind", choices=["scenario", "fault", "scheduler", "site", "known-findings", "log-format"])

    shell = command("shell", "open a shell in a cluster that --keep-failed has kept")
    shell.add_argument("host", nargs="?", metavar="HOST", help="the host on which to open the shell; default: master")
    shell.add_argument("--cluster", metavar="NAME", help="the name of the kept cluster; default: the newest cluster")
    shell.add_argument("--command", "-c", dest="script", metavar="SCRIPT", help="run this script and exit")

    completion = command("completion", "print the script that completes commands and names in your shell")
    completion.add_argument("shell", choices=["bash", "zsh", "fish"])

    command("clean", "remove kept clusters, and everything that killed runs have left behind")

    for keeping in (run, load):
        keeping.add_argument(
            "--keep-failed",
            action="store_true",
            help="leave the cluster of a failed run running, for `gridquake shell`",
        )
    explore.set_defaults(keep_failed=False)
    for varied in (run, explore, load):
        varied.add_argument("--defect", metavar="NAME", help="switch on a defect of the reference")
        varied.add_argument("--variant", metavar="NAME", help="switch on a legal variant of the reference")
        varied.add_argument(
            "--keep-cores",
            action="store_true",
            help="keep core dumps and other binary files; their secrets are not masked",
        )
        varied.add_argument("--hosts", type=_positive, metavar="N", help="the number of agents")
    for many in (run, explore):
        many.add_argument(
            "--rough-network", action="store_true", help="in the sim runtime, delay, repeat and reorder messages"
        )
        many.add_argument(
            "--jobs", type=_positive, metavar="N", help="the number of runs at a time; default: up to 3 for each core"
        )
    for testing in (run, explore, load, doctor):
        testing.add_argument(
            "--scheduler",
            metavar="NAME|DIR",
            help="the scheduler to test, as a built-in name or a folder; default: reference",
        )
        testing.add_argument(
            "--site",
            type=Path,
            metavar="FILE",
            help="the site's file, for the attach runtime; default: site.yaml in the scheduler's folder",
        )
        testing.add_argument(
            "--out", type=Path, metavar="DIR", help="the folder for the results; default: gridquake-out"
        )
    for judging in (run, explore, load, check):
        judging.add_argument("--known", type=Path, metavar="FILE", help="the file that lists the accepted findings")
    for placed in (run, explore, load, selftest, doctor):
        placed.add_argument(
            "--runtime",
            metavar="sim|docker|local|attach",
            help="where the hosts run; default: docker, but the reference uses sim, or local under load",
        )
    for running in (run, explore, load, selftest):
        running.add_argument("--seed", type=int, metavar="N", help="the first seed; default: 0")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, found {text!r}")
    return int(text)
