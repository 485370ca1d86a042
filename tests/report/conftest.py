import os
import shutil
from itertools import count

import pytest
from stories import ROLES

from gridquake.history import events as e
from gridquake.history.jsonl import Header, encode_line
from gridquake.report import files

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_runs = count(1)


@pytest.fixture
def keep(tmp_path):
    """Saves a story as a run's folder, as though a real run had made it."""

    def keep(story, out="out", *, logs=None, roles=ROLES, started_at=1.8e9, until=60, load=None, page=True, **fields):
        result, number = story.result(until=until, load=load), next(_runs)
        (folder := tmp_path / out / f"run {number}").mkdir(parents=True)
        stamps = {"scheduler": "toy", "runtime": "docker", "seed": 0, "ended_at": 1.8e9 + number, "dir": str(folder)}
        for name, value in (stamps | fields).items():
            setattr(result, name, value)
        events = [*sorted(story.events, key=lambda it: it.latest), e.Ended("completed", earliest=until, latest=until)]
        header = Header(name=result.name, roles=roles, started_at=started_at, load=load)
        (folder / "history.jsonl").write_bytes(b"".join(map(encode_line, [header, *events])))
        for name, text in (logs or {}).items():
            (folder / name).write_text(text)
        files.save(result) if page else files.write_result(folder / "result.json", result)
        return result

    return keep


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        reason = "there is no chromium on the path; ci/browser installs Debian's"
        # In CI a skip would be a green run that tested nothing.
        if os.environ.get("CI", "").lower() not in ("", "0", "false"):
            pytest.fail(f"{reason} (CI is set, so this is no reason to skip)", pytrace=False)
        pytest.skip(reason)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page throws, breaks its own policy, or asks for anything but a file."""
    complaints, contexts = [], []

    def visit(path, fragment="", **options):
        contexts.append(browser.new_context(offline=True, **{"viewport": {"width": 1200, "height": 1400}} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", complaints.append)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: request.url.startswith("file:") or complaints.append(request.url))
        page.goto(path.as_uri() + fragment)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert complaints == []
