"""`gridquake report` and `gridquake compare`, which work from saved runs alone."""

from argparse import Namespace
from collections.abc import Iterator

from msgspec.structs import replace

from gridquake.cli.console import progress
from gridquake.report import files
from gridquake.report.builds import builds_of
from gridquake.report.compare.comparison import compare_folders
from gridquake.report.compare.wording import describe_comparison
from gridquake.report.saved import find_results, is_run
from gridquake.report.suite import check_overviews, write_overviews
from gridquake.report.text import printable
from gridquake.runner.run_folder import INDEX_FILE, JUNIT_FILE, PAGE_FILE, SUMMARY_FILE
from gridquake.suites.shards import missing_from
from gridquake.verdicts.result import Result

_EXIT_STATUSES = {"no-regression": 0, "regression": 1, "not-settled": 3}
_PROGRESS_EVERY = 200


def report(options: Namespace) -> int:
    """Writes the reports again.

    Nothing is judged again, so the exit status says only whether the files were written.
    """
    top, results = options.folder, find_results(options.folder)
    check_overviews(top)
    runs = [result for result in results if result.dir]
    for done, result in enumerate(runs):
        if done and not done % _PROGRESS_EVERY:
            progress(f"drawn {done} of {len(runs)} pages")
        files.draw(result, top / INDEX_FILE)
    results += () if is_run(top) else [*_missing_shards(results)]
    write_overviews(top, results)
    names = [*[PAGE_FILE] * is_run(top), INDEX_FILE, JUNIT_FILE, SUMMARY_FILE]
    written, builds = [str(top / name) for name in names], builds_of(results)
    if options.json:
        print(files.as_json({"results": results, "builds": [build.title for build in builds], "files": written}))
    else:
        print(printable([*(f"{build.title}: {build.tally}" for build in builds), *written]))
    return 0


def _missing_shards(results: list[Result]) -> Iterator[Result]:
    """Yields an error for each shard that has no result.

    Results are not grouped by runtime, because one pytest shard may have tests of only some runtimes.
    """
    suites: dict[object, list[Result]] = {}
    for result in results:
        if result.shard:
            suites.setdefault((result.scheduler, *result.choices.items()), []).append(result)
    for its in suites.values():
        like = Result(
            name="", verdict="error", scheduler=its[0].scheduler, runtime=its[0].runtime, choices=its[0].choices
        )
        for shard in missing_from(str(result.shard) for result in its):
            yield replace(like, name=f"shard {shard}", reason="none of this shard's results is in this folder")


def compare(options: Namespace) -> int:
    comparison = compare_folders(options.old, options.new)
    print(files.as_json(comparison) if options.json else describe_comparison(comparison))
    return _EXIT_STATUSES[comparison.verdict]
