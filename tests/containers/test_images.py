"""Which image a folder gets: pulled again, built for a platform, refused, or not built twice."""

import gzip
import hashlib
import io
import json
import secrets
import shutil
import subprocess
import tarfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from docker.errors import APIError

from gridquake.runtimes.docker import images
from gridquake.runtimes.docker.composition import compose
from gridquake.runtimes.docker.engine import connect, docker_command, is_on_this_machine
from gridquake.runtimes.docker.images import Images
from gridquake.runtimes.protocol import Deployment, HarnessError, ImageChanges
from gridquake.schedulers.folder import load_folder

DOCKER = "application/vnd.docker."


class Registry(BaseHTTPRequestHandler):
    """Serves `base:nightly` for two platforms."""

    def do_HEAD(self):
        kind, body = self.server.files.get(self.path.rpartition("/")[2], ("application/json", b"{}"))
        self.send_response(200)
        for header in ("Content-Type", kind), ("Content-Length", len(body)), ("Docker-Content-Digest", digest(body)):
            self.send_header(*header)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


def digest(body):
    return f"sha256:{hashlib.sha256(body).hexdigest()}"


def publish(server, day):
    def add(kind, content, **more):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        server.files[digest(body)] = DOCKER + kind, body
        return {"mediaType": DOCKER + kind, "digest": digest(body), "size": len(body), **more}

    with tarfile.open(fileobj=(layer := io.BytesIO()), mode="w") as tar:
        tar.addfile(tarfile.TarInfo(secrets.token_hex(4)))
    layers = [add("image.rootfs.diff.tar.gzip", gzip.compress(layer.getvalue()))]
    facts = {"config": {"Labels": {"day": day}}, "rootfs": {"type": "layers", "diff_ids": [digest(layer.getvalue())]}}
    manifests = []
    for platform in ({"os": "linux", "architecture": it} for it in ("amd64", "arm64", "s390x")):
        config = add("container.image.v1+json", platform | facts)
        kind = "distribution.manifest.v2+json"
        manifest = {"schemaVersion": 2, "mediaType": DOCKER + kind, "config": config, "layers": layers}
        manifests.append(add(kind, manifest, platform=platform))
    kind = "distribution.manifest.list.v2+json"
    index = add(kind, {"schemaVersion": 2, "mediaType": DOCKER + kind, "manifests": manifests})
    server.files["nightly"] = server.files[index["digest"]]


@pytest.fixture
def registry(engine):
    if not is_on_this_machine():
        pytest.skip("the engine must reach a registry on this machine's loopback")
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        server.files, server.image = {}, f"127.0.0.1:{server.server_port}/base:nightly"
        publish(server, "monday")
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
    for name in server.image, images._mark_of(server.image):
        with suppress(APIError):
            connect().images.remove(name)


def in_a_new_command(source, changes=None):
    """Returns the label `day` of the image that a host gets."""
    images._refreshed.clear()
    images._failures.clear()
    return connect().images.get(Images(print).for_host("test", source, changes or ImageChanges())).labels["day"]


def context(folder, recipe):
    folder.mkdir(exist_ok=True)
    (folder / "Dockerfile").write_text(recipe)
    return {"context": str(folder)}


@pytest.mark.parametrize("named_in", ["compose.yaml", "scheduler.yaml", "Dockerfile"])
def test_a_remote_image_is_pulled_again_by_each_command(registry, tmp_path, named_in):
    how = {
        "compose.yaml": [registry.image],
        "scheduler.yaml": [context(tmp_path / "a", "ARG BASE_IMAGE\nFROM $BASE_IMAGE"), ImageChanges(registry.image)],
        "Dockerfile": [context(tmp_path / "b", f"FROM {registry.image}")],
    }[named_in]
    assert in_a_new_command(*how) == "monday"
    publish(registry, "tuesday")
    assert in_a_new_command(*how) == "tuesday"


def test_a_pulled_image_serves_while_its_registry_is_down_and_an_own_one_is_never_replaced(registry, tmp_path, capsys):
    in_a_new_command(registry.image)
    registry.files.clear()
    assert (in_a_new_command(registry.image), "pulled earlier is used" in capsys.readouterr().out) == ("monday", True)
    publish(registry, "tuesday")
    own = Images(print).for_host("test", context(tmp_path, "FROM scratch\nLABEL day=mine"), ImageChanges())
    docker_command("tag", own, registry.image)
    assert in_a_new_command(registry.image) == "mine"


@pytest.mark.parametrize("source", ["image: {}", "build: ."])
def test_a_services_platform_is_pulled_and_built(registry, cli, tmp_path, source):
    cli("init", "toy")
    file, lines = tmp_path / "toy/compose.yaml", f"{source.format(registry.image)}\n    platform: linux/s390x"
    file.write_text(file.read_text().replace("build: .", lines))
    context(file.parent, f"FROM {registry.image}\nCOPY toy.sh /")
    made = compose(Deployment(load_folder("toy").topology, {}, {"host": {}}), Images(print)).file["services"]["host"]
    assert connect().images.get(made["image"]).attrs["Architecture"] == "s390x"


def test_a_build_that_fails_is_made_once_for_a_suite_and_again_once_it_is_changed(cli, engine, tmp_path):
    cli("init", "toy")
    recipe = (file := tmp_path / "toy/Dockerfile").read_text()
    file.write_text(f"{recipe}COPY missing-{secrets.token_hex(4)} /\n")
    ran = cli("run", "healthy", "--scheduler=toy", "--repeat=3", "--json")
    assert [("missing-" in it["reason"], it["verdict"]) for it in ran.results] == [(True, "error")] * 3
    assert ran.err.count("building gridquake/toy") == 1
    file.write_text(recipe)
    assert Images(print).for_host("toy", {"context": str(file.parent)}, ImageChanges())


@pytest.mark.parametrize(
    ("scheduler", "own", "lacking"),
    [
        ("htcondor", "/usr/bin/condor_q", "condor_master"),
        ("slurm", "/opt/slurm/sbin/slurmctld", "slurmctld"),
        ("gridengine", "/usr/bin/qconf", "sge_qmaster"),
    ],
)
def test_an_image_with_a_part_of_a_scheduler_does_not_get_debians(engine, tmp_path, scheduler, own, lacking):
    context(tmp_path, f"ARG BASE_IMAGE=debian:trixie-slim\nFROM $BASE_IMAGE\nRUN install -D /bin/true {own}")
    theirs = {"context": str(load_folder(scheduler).path)}
    with pytest.raises(HarnessError, match=f"The image has {own}, but .* not on its PATH: {lacking}"):
        Images(print).for_host("test", theirs, ImageChanges(tmp_path))


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="it makes a Debian package")
def test_packages_with_only_the_clients_do_not_get_debians_daemons(engine, tmp_path):
    for path in ("DEBIAN/control", "opt/bin/sbatch", "opt/bin/scontrol", "etc/init.d/slurmd"):
        (file := tmp_path / "root" / path).parent.mkdir(parents=True, exist_ok=True, mode=0o755)
        file.write_text("Package: clients\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: clients\n")
        file.chmod(0o755)
    subprocess.run(["dpkg-deb", "--build", tmp_path / "root", package := tmp_path / "clients.deb"], check=True)
    with pytest.raises(HarnessError, match=r"The packages hold sbatch scontrol, but not .*: slurmctld slurmd\."):
        Images(print).for_host("slurm", {"context": str(load_folder("slurm").path)}, ImageChanges(None, [package]))


def test_a_copied_compose_file_may_name_our_dockerfile_by_its_place_in_the_package(engine, tmp_path):
    (tmp_path / "scheduler.yaml").write_text("extends: reference")
    ours = load_folder("reference").topology
    text, folder = ours.compose_file.read_text(), "${GRIDQUAKE_TOPOLOGIES:-../../../topologies}"
    assert folder in text
    (tmp_path / "compose.yaml").write_text(text.replace(folder, "../topologies"))

    def image_of(topology):
        made = compose(Deployment(topology, {}, {it: {} for it in topology.places}), Images(print))
        return made.file["services"]["master"]["image"].partition(":")[2]

    assert image_of(load_folder(str(tmp_path)).topology) == image_of(ours)


def test_the_hosts_of_a_large_cluster_do_not_depend_on_the_engines_limit_on_descriptors(engine):
    topology = load_folder("reference").packed(2500).topology
    services = compose(Deployment(topology, {}, {it: {} for it in topology.places}), Images(print)).file["services"]
    assert min(services[place]["ulimits"]["nofile"] for place in topology.places) > 2500
