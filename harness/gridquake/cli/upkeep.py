"""The commands that look after this machine and its clusters."""

import os
from argparse import Namespace
from contextlib import closing

from gridquake.cli.console import progress, show
from gridquake.doctor.folder_checks import examine
from gridquake.planning.setup import choose
from gridquake.report import files, terminal
from gridquake.report.text import printable
from gridquake.runtimes import scratch
from gridquake.runtimes.docker.kept import shell_command
from gridquake.runtimes.docker.leftovers import remove_leftovers
from gridquake.runtimes.protocol import Unavailable


def doctor(options: Namespace) -> int:
    setup, checks = choose(options.scheduler, options.runtime, site_file=options.site, out=options.out), []
    with closing(examine(setup, progress)) as coming:
        for check in coming:
            checks.append(check)
            show(terminal.describe_check(check), options.json)
    failed = sum(check.status == "failed" for check in checks)
    missing = ", ".join(check.name for check in checks if check.status == "missing")
    summary = f"\n{failed} of {len(checks)} checks failed" + f"; missing, for other work: {missing}" * bool(missing)
    print(files.as_json({"checks": checks}) if options.json else summary)
    return 1 if failed else 0


def shell(options: Namespace) -> int:
    argv = shell_command(options.cluster, options.host, options.script)
    os.execvp(argv[0], argv)


def clean(options: Namespace) -> int:
    try:
        removed = remove_leftovers(kept_too=True)
    except Unavailable as error:
        removed = [str(folder) for folder in scratch.of_the_dead(scratch.names())]
        progress(f"containers were not looked for: {error}")
    lines = [f"removed {name}" for name in removed] or ["nothing was found to remove"]
    print(files.as_json({"removed": removed}) if options.json else printable(lines))
    return 0
