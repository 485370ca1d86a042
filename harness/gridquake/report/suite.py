"""Writes the files at the top of an `--out` folder, which describe many runs together."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gridquake.history.errors import InputError
from gridquake.report.builds import builds_of
from gridquake.report.files import check_ours, write_report
from gridquake.report.index_page import index_page
from gridquake.report.junit import junit_xml
from gridquake.report.markdown import summary
from gridquake.report.saved import forget, is_remembered, remember
from gridquake.runner.interrupts import uninterrupted
from gridquake.runner.run_folder import INDEX_FILE, JUNIT_FILE, SUMMARY_FILE
from gridquake.runtimes.protocol import Progress
from gridquake.verdicts.result import Result


@dataclass
class Suite:
    """The runs of one command. The reports show an error until the same selection has been run to its end."""

    out: Path
    selection: str

    def begin(self) -> None:
        """Writes reports that show an error, so that a killed command does not leave an earlier command's reports."""
        check_overviews(self.out)
        # The first run will say what is wrong with the folder.
        with suppress(InputError), uninterrupted():
            write_suite(self.out, [self._unfinished("it was killed, or is still going")])

    @property
    def is_unfinished(self) -> bool:
        return is_remembered(self.out, self._unfinished(""))

    def end(self, results: list[Result], progress: Progress, troubles: Iterable[str] = ()) -> Path | None:
        """Writes the final reports, with any `troubles` from outside the runs.

        Returns the index, or None on failure.
        """
        unfinished = self._unfinished("\n".join(troubles))
        try:
            with uninterrupted():
                write_suite(self.out, [*results, unfinished] if unfinished.reason else results)
                if not unfinished.reason:
                    forget(self.out, unfinished)
        except (InputError, OSError) as error:
            progress(f"the suite's reports were not written: {error}")
            return None
        return self.out / INDEX_FILE

    def _unfinished(self, why: str) -> Result:
        return Result(name=f"the suite ({self.selection})", verdict="error", reason=why)


def write_suite(out: Path, results: list[Result]) -> None:
    """Writes the reports of a command. Results with no folder are saved too, for `report` and `compare` to find."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        for result in results:
            if not result.dir:
                remember(out, result)
    except OSError as error:
        raise InputError(f"{out}: cannot keep results here: {error.strerror}") from None
    write_overviews(out, results)


def check_overviews(out: Path) -> None:
    """Raises InputError if writing the reports would replace a file of the user's."""
    for name in (INDEX_FILE, JUNIT_FILE, SUMMARY_FILE):
        check_ours(out / name)


def write_overviews(out: Path, results: list[Result]) -> None:
    check_overviews(out)
    builds = builds_of(results)
    write_report(out / JUNIT_FILE, junit_xml(builds))
    write_report(out / SUMMARY_FILE, summary(builds))
    write_report(out / INDEX_FILE, index_page(builds, out))
