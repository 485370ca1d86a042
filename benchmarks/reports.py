"""Measures what pages cost: the processor time to draw them, their size, and the time that Chromium takes to open them.

Usage: python benchmarks/reports.py
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from gridquake.history import events
from gridquake.history.jsonl import Header, encode_line
from gridquake.report import files
from gridquake.report.saved import find_results
from gridquake.report.suite import write_suite
from gridquake.verdicts.result import Result

JOBS, HOSTS = 100_000, 2500
AN_HOUR = "steps:\n  - submit: {as: job, payload: run-until-told}\n  - pause: 1h\n  - finish: job\n"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def run(out: Path, *arguments: str) -> list[Result]:
    subprocess.run([sys.executable, "-m", "gridquake", "run", "--out", str(out), *arguments], capture_output=True)
    return find_results(out)


def made_up_events() -> Iterator[events.Event]:
    for number in range(JOBS):
        job, host, at = f"j{number}", f"agent-{number % HOSTS}", number / 100
        life = [
            events.Submission(number, [job], "alice"),
            events.Answer(number, "acknowledged"),
            events.JobSeen(job, "queued"),
            events.AttemptStarted(job, host),
            events.Witnessed(job, job, host, "start"),
            events.Witnessed(job, job, host, "exit", 0),
            events.AttemptEnded(job, host, "succeeded"),
            events.JobSeen(job, "succeeded"),
        ]
        for step, event in enumerate(life):
            event.earliest = event.latest = round(at + step / 1000, 3)
            yield event


def many_jobs(out: Path) -> list[Result]:
    (folder := out / "run").mkdir(parents=True)
    header = Header(name="load", roles={f"agent-{number}": ["agent"] for number in range(HOSTS)})
    with (folder / "history.jsonl").open("wb") as file:
        file.writelines(map(encode_line, [header, *made_up_events()]))
    return [Result(name="load", verdict="passed", dir=str(folder))]


def measure(title: str, results: list[Result], out: Path, browser: Browser) -> None:
    began = time.process_time()
    for result in results:
        files.save(result)
    write_suite(out, results)
    took_s = time.process_time() - began
    largest = max(out.glob("*/report.html"), key=lambda path: path.stat().st_size)
    page = browser.new_page()
    page.goto(largest.as_uri())
    opened_ms = page.evaluate("performance.getEntriesByType('navigation')[0].domComplete")
    print(f"{title}: saved in {took_s:.2f} s; {largest.stat().st_size / 1000:.0f} kB, open in {opened_ms:.0f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        Path(name, "hour.yaml").write_text(AN_HOUR)
        works = {
            "all the scenarios in sim": run,
            "an hour in sim": lambda out: run(out, f"{name}/hour.yaml"),
            f"{HOSTS} hosts": lambda out: run(out, "unreachable-hosts", f"--hosts={HOSTS}"),
            f"{JOBS} made-up jobs on {HOSTS} hosts": many_jobs,
        }
        for title, work in works.items():
            measure(title, work(out := Path(name, title)), out, browser)


if __name__ == "__main__":
    main()
