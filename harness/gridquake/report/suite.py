"""The files at the top of an `--out` folder, which tell of many runs together."""

from pathlib import Path

from gridquake.history.errors import InputError
from gridquake.report.builds import builds_of
from gridquake.report.files import write_whole
from gridquake.report.index_page import index_page
from gridquake.report.junit import junit_xml
from gridquake.report.markdown import summary
from gridquake.report.saved import remember
from gridquake.runner.verdict import Result

INDEX_FILE, JUNIT_FILE, SUMMARY_FILE = "index.html", "junit.xml", "summary.md"


def write_suite(out: Path, results: list[Result]) -> None:
    """For a command's own results. Those with no folder are kept too, for `report` and `compare` to find."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        for result in results:
            if not result.dir:
                remember(out, result)
    except OSError as error:
        raise InputError(f"{out}: cannot keep results here: {error.strerror}") from None
    write_overviews(out, results)


def write_overviews(out: Path, results: list[Result]) -> None:
    builds = builds_of(results)
    write_whole(out / JUNIT_FILE, junit_xml(builds))
    write_whole(out / SUMMARY_FILE, summary(builds))
    write_whole(out / INDEX_FILE, index_page(builds, out))
