"""The command that judges saved histories and logs."""

from argparse import Namespace

from gridquake.check.checking import check_files
from gridquake.check.finding import INCIDENTS_FILE
from gridquake.check.site_promises import SitePromises
from gridquake.cli.console import progress
from gridquake.cli.outcome import report
from gridquake.logs.options import read_options
from gridquake.logs.reader import Reader
from gridquake.scenario.findings import load_known


def check(options: Namespace) -> int:
    known = load_known(options.known) if options.known else []
    promises = SitePromises(options.config, options.promise, progress)
    period = read_options(options.timezone, options.since, options.until)
    readers: tuple[type[Reader], ...] = ()
    if options.format:
        from gridquake.check.format_file import readers_for

        readers = readers_for(options.format)
    results = check_files(options.files, period, promises, known, progress, readers)
    if not options.page_folder:
        return report(results, options, known)
    # Import late, because only the page needs templates.
    from gridquake.report.incident_page import with_page

    page = options.page_folder / INCIDENTS_FILE
    status = report(with_page(results, page), options, known)
    progress(f"report: {page}")
    return status
