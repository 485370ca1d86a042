"""No secret reaches the terminal or the folder that CI publishes."""

import gzip
import json
import lzma
import tarfile
from pathlib import Path
from random import Random

import pytest

from gridquake.history import secrets
from gridquake.history.events import Answer
from gridquake.history.secrets import learn_secrets, mask
from gridquake.runner.publishing import publish
from gridquake.runtimes.sim.runtime import SimRuntime

CORE = b"\x7fELF\2\1\1\0" + b" token=abc" * 10_000


@pytest.fixture(autouse=True)
def forget_what_is_learnt(monkeypatch):
    monkeypatch.setattr(secrets, "_patterns", secrets._patterns)
    yield
    secrets.mask_short.cache_clear()


def holding(text, folder):
    return [path.name for path in Path(folder).rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("line", "masked"),
    [
        ("mysqldump --password s3cret --host db", "mysqldump --password *** --host db"),
        ("login --db-password 'two words' -v", "login --db-password '***' -v"),
        ("['tool', '--api-key', 's3cret', 'go']", "['tool', '--api-key', '***', 'go']"),
        ("tool\0--token\0s3cret\0go", "tool\0--token\0***\0go"),
        ("mysql -P3306 -ps3cret db", "mysql -P3306 -p*** db"),
        ("curl -s -u alice:s3cret localhost", "curl -s -u alice:*** localhost"),
        ("Authorization: Basic YWxpY2U6cw==", "Authorization: Basic ***"),
        ("passphrase: correct horse, battery\nnext line", "passphrase: ***\nnext line"),
        ("StoragePass=it's two words StorageUser=slurm", "StoragePass=*** StorageUser=slurm"),
        ("the command 'x --password=s3cret' failed", "the command 'x --password=***' failed"),
        ('{"DB_PASS": "a\\"b c", "n": 1}', '{"DB_PASS": "***", "n": 1}'),
        ("redis://:s3@cret@localhost/0", "redis://:***@localhost/0"),
    ],
)
def test_a_secret_is_known_by_its_form(line, masked):
    assert (mask(line), mask(masked)) == (masked, masked)


@pytest.mark.parametrize(
    "line",
    ["backfill pass: 3, bypass=1, 2 passed: a", "tool --password --verbose", "t.py::TestPassword::test_it failed"],
)
def test_what_only_looks_like_one_is_left(line):
    assert mask(line) == line


@pytest.mark.parametrize(
    ("settings", "line", "masked"),
    [
        ({"JobCompPass": "x"}, "tried x, and exits on x-1", "tried ***, and exits on x-1"),
        ({"JobCompPass": 'a "b" c/d\n'}, 'denied a \\"b\\" c/d or a%20%22b%22%20c%2Fd', "denied *** or ***"),
        ({"JobCompLoc": "http://u:Tr0ub4dor@localhost"}, "-xTr0ub4dor", "-x***"),
        ({"StoragePass": "password"}, "--password other", "--*** ***"),
        ({"USE_TOKEN": "true", "SEC_TOKEN_DIRECTORY": "/etc/t.d"}, "true of /etc/t.d", "true of /etc/t.d"),
    ],
)
def test_a_secret_settings_value_is_masked_wherever_it_stands(settings, line, masked):
    learn_secrets(settings)
    assert mask(line) == masked


@pytest.fixture
def build(tmp_path):
    """A folder whose cluster starts as the reference's does, and has a secret that the scheduler could print."""

    def make(password):
        (folder := tmp_path / "mine").mkdir()
        (folder / "scheduler.yaml").write_text(
            f"extends: reference\ntraits: {{t: {{config: {{job_wrapper: 'w --password {password}'}}}}}}"
        )
        return str(folder)

    return make


def test_no_output_of_a_run_shows_a_secret_setting(cli, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/scheduler.yaml").write_text("extends: slurm\nconfig: {JobCompPass: Tr0ub4dor}")
    runs = [cli("run", "healthy", "--scheduler=mine", "--runtime=sim", *more) for more in ([], ["--json"])]
    assert runs[1].results[0]["made_with"]["setting JobCompPass"] == "***"
    assert (holding("Tr0ub4dor", "gridquake-out"), "Tr0ub4dor" in repr(runs)) == ([], False)


def test_nor_does_the_page_of_a_run_whose_cluster_started(cli):
    Path("mine").mkdir()
    Path("mine/scheduler.yaml").write_text("extends: reference\nconfig: {job_wrapper: 'w --password Tr0ub4dor'}")
    (result,) = cli("run", "healthy", "--scheduler=mine", "--json").results
    assert holding("Tr0ub4dor", "gridquake-out") == []
    assert {"report.html", "result.json"} <= {*holding("w --password ***", result["dir"])}


@pytest.mark.parametrize("password", ["Tr0ub4dor", "running"])
def test_what_a_scheduler_prints_is_masked_and_the_history_still_judges(cli, trial, build, monkeypatch, password):
    async def stop(runtime, logs, usual=SimRuntime.stop):
        await usual(runtime, logs)
        (logs / "master.own.log").write_text(f"0.600 denied for {password}\n")

    monkeypatch.setattr(SimRuntime, "stop", stop)
    run = trial(scheduler=build(password))
    (job := run.cluster.submit()).wait("running")
    job.finish()
    run.run.record(Answer(10_000, "refused", text=password))
    assert [it.text for it in run.events(Answer) if it.text][-1] == "***"
    assert Path(run.result.dir, "master.own.log").read_text() == "0.600 denied for ***\n"
    assert cli("check", Path(run.result.dir, "history.jsonl")).status == 0


@pytest.mark.parametrize("value", ["*Tr0ub4dor", '"Tr0ub4dor\\nmore"'])
def test_an_error_in_a_secret_setting_does_not_quote_it(cli, value):
    Path("s.yaml").write_text(f"config:\n  JobCompPass: {value}\nsteps: [settle]")
    ran = cli("run", "s.yaml")
    assert (ran.status, "s.yaml:2: " in ran.err, "Tr0ub4dor" in ran.err) == (2, True, False)


def test_a_result_that_an_older_release_saved_is_masked_when_it_is_shown(cli):
    for out, password in (("old", "Tr0ub4dor"), ("new", "c0rrect-horse")):
        path = Path(cli("run", "healthy", "--out", out, "--json").results[0]["dir"], "result.json")
        path.write_text(json.dumps(json.loads(path.read_text()) | {"made_with": {"setting JobCompPass": password}}))
    assert "Tr0ub4dor" not in repr([cli("compare", "old", "new"), cli("report", "old", "--json")])
    assert holding("Tr0ub4dor", "old") == ["result.json"]


def test_pytest_does_not_show_a_secret_in_a_failed_tests_source(pytester):
    mark = "@pytest.mark.chaos(config={'job_wrapper': 'w --password Tr0ub4dor'})"
    pytester.makepyfile(f"import pytest\n{mark}\ndef test_it(cluster): print('Tr0ub4dor'); assert 'Tr0ub4dor' == ''")
    ran = pytester.runpytest("--gridquake-scheduler=reference", "--junitxml=gridquake-out/theirs.xml")
    ran.assert_outcomes(failed=1)
    assert ("Tr0ub4dor" in ran.stdout.str(), holding("Tr0ub4dor", "gridquake-out")) == (False, [])


@pytest.fixture
def published(tmp_path):
    def carry_out(name, content, keep_cores=False):
        (source := tmp_path / "private" / name).parent.mkdir(parents=True)
        source.write_bytes(content)
        publish(tmp_path / "private", tmp_path / "run", keep_cores=keep_cores)
        return tmp_path / "run" / name

    return carry_out


@pytest.mark.parametrize("lines_before", [2, 6549, 6551, 6552, 6553, 6554, 20_000])
def test_a_log_loses_its_secrets_and_nothing_else(published, lines_before):
    before = b"a log line" * 2 + b"caf\xe9 \0\0 \r\n" * (lines_before - 2)
    key = b"-----BEGIN PRIVATE KEY-----%b-----END PRIVATE KEY-----\nAuthorization: token=%b"
    copy = published("log", before + key % (b"\nMIIE0f1e2d3c" * 9, b"0f1e2d3c"))
    assert copy.read_bytes() == before + key % (b"***", b"***")


@pytest.mark.parametrize("hole", [1, 4097, 200_000])
def test_a_log_that_begins_with_nuls_is_masked(published, hole):
    assert published("log", bytes(hole) + b"token=abc\n").read_bytes() == bytes(hole) + b"token=***\n"


@pytest.mark.parametrize(("name", "library"), [("log.1.gz", gzip), ("log.xz", lzma)])
def test_a_compressed_log_is_masked(published, name, library):
    assert library.decompress(published(name, library.compress(b"token=abc\n")).read_bytes()) == b"token=***\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("evidence/master.crash/core", CORE),
        ("core.gz", gzip.compress(CORE)),
        ("cut-off.gz", gzip.compress(b"token=abc\n")[:-6]),
        ("munge.key", Random(0).randbytes(1024)),
        ("wide.log", "token=abc\n".encode("utf-16")),
        ("logs.tar", tarfile.TarInfo("log").tobuf() + b"token=abc\n"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
@pytest.mark.parametrize("is_asked_for", [False, True])
def test_what_cannot_be_masked_is_left_out_unless_it_is_asked_for(published, tmp_path, name, content, is_asked_for):
    copy = published(name, content, keep_cores=is_asked_for)
    if is_asked_for:
        assert copy.read_bytes() == content
    else:
        assert (copy.exists(), name in (tmp_path / "run/left-out.txt").read_text()) == (False, True)


@pytest.mark.parametrize(("options", "name"), [([], "left-out.txt"), (["--keep-cores"], "master.core")])
def test_a_run_keeps_a_core_only_on_request(cli, monkeypatch, options, name):
    async def stop(runtime, logs, usual=SimRuntime.stop):
        await usual(runtime, logs)
        (logs / "master.core").write_bytes(CORE)

    monkeypatch.setattr(SimRuntime, "stop", stop)
    folder = Path(cli("run", "healthy", "--json", *options).results[0]["dir"])
    assert {"left-out.txt", "master.core"} & {path.name for path in folder.iterdir()} == {name}
