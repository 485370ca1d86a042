"""A vendor's folders, around the toy scheduler that `init` writes."""

import json
import secrets
import shutil
import subprocess
from pathlib import Path

import pytest

from gridquake.runtimes.docker.engine import connect, docker_command
from gridquake.runtimes.docker.images import Images
from gridquake.runtimes.protocol import ImageChanges


@pytest.fixture
def toy(cli, engine, tmp_path):
    cli("init", "toy")
    return tmp_path / "toy"


def extend(toy, text):
    (folder := toy.with_name("mine")).mkdir(exist_ok=True)
    (folder / "scheduler.yaml").write_text(f"extends: ../toy\n{text}")
    return folder


def test_submit_status_and_cancel_are_enough(cli, toy):
    ran = cli("run", "healthy", "--scheduler=toy")
    assert ran.status == 0, ran.out


def test_doctor_says_which_command_fails_and_why(cli, toy):
    ran = cli("doctor", "--scheduler", extend(toy, "commands: {cancel: toy-cancel}"), "--json")
    (failed,) = [check for check in json.loads(ran.out)["checks"] if check["status"] not in ("ok", "missing")]
    assert (ran.status, failed["name"], "toy-cancel: not found" in failed["detail"]) == (1, "cancel by job", True)


def test_a_crash_leaves_evidence(cli, toy, tmp_path):
    (toy / "compose.yaml").write_text((toy / "compose.yaml").read_text().replace(
        "[sh, /opt/toy.sh, daemon]", "[sh, -c, 'while :; do sh /opt/toy.sh daemon & echo $$! >/tmp/pid; wait; done']"
    ))  # fmt: skip
    mine = extend(toy, 'evidence: {crash: echo "$DAEMON $PID" && cp /etc/hostname "$OUT/core"}')
    (tmp_path / "s.yaml").write_text("steps:\n- run: {host: master, command: kill -SEGV $(cat /tmp/pid)}\n- settle")
    ran = cli("run", "s.yaml", "--scheduler", mine, "--json")
    evidence = Path(ran.results[0]["dir"], "evidence/host.toy.crash")
    assert ran.accused == {"no-daemon-crash"}, ran.err
    assert ((evidence / "core").read_text(), (evidence / "output.txt").read_text()[:4]) == ("host\n", "toy ")


def test_no_file_of_a_run_holds_a_secret_that_a_host_has_printed(cli, toy, tmp_path):
    tell = "echo token=$((7000 + 77))abc"
    compose = (toy / "compose.yaml").read_text()
    start = f"[sh, -c, '{tell.replace('$', '$$')} | tee /tmp/own.log; exec sh /opt/toy.sh daemon']"
    (toy / "compose.yaml").write_text(compose.replace("[sh, /opt/toy.sh, daemon]", start))
    (tmp_path / "s.yaml").write_text(f"steps:\n- run: {{host: master, command: '{tell} >&2; false'}}")
    (result,) = cli("run", "s.yaml", "--scheduler", extend(toy, "logs: [/tmp/own.log]"), "--json").results
    saved = {path.name: path.read_text() for path in Path(result["dir"]).iterdir()}
    assert [name for name, text in saved.items() if "7077abc" in text] == []
    assert all("token=***" in saved[name] for name in ("host.log", "host.own.log", "history.jsonl"))


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="it makes a Debian package")
@pytest.mark.long
def test_an_image_is_rebuilt_when_its_base_or_a_package_changes(toy, tmp_path):
    nightly = f"gridquake-test/nightly:{secrets.token_hex(4)}"

    def version_in(*packages):
        image = Images(print).for_host("toy", {"context": str(toy)}, ImageChanges(nightly, list(packages)))
        return docker_command("run", "--rm", "--network=none", image, "cat", "/version")

    def package(version):
        (root := tmp_path / version / "DEBIAN").mkdir(parents=True, mode=0o755)
        (root / "control").write_text(
            "Package: toy\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: toy\n"
        )
        (root.parent / "version").write_text(version)
        subprocess.run(["dpkg-deb", "--root-owner-group", "--build", root.parent, tmp_path / "toy.deb"], check=True)
        return tmp_path / "toy.deb"

    try:
        for version in ("monday", "tuesday"):
            (base := tmp_path / f"base-{version}").mkdir()
            (base / "version").write_text(version)
            (base / "Dockerfile").write_text("ARG BASE_IMAGE=debian:trixie-slim\nFROM ${BASE_IMAGE}\nCOPY version /\n")
            docker_command("tag", Images(print).for_host("base", {"context": str(base)}, ImageChanges()), nightly)
            assert version_in() == version
        assert [version_in(package(version)) for version in ("first", "second")] == ["first", "second"]
    finally:
        connect().images.remove(nightly)
