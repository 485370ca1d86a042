"""Builds images on first use. The tag is a hash of the contents, so a change makes a new image."""

import hashlib
import os
import subprocess
import tempfile
from collections import deque
from collections.abc import Mapping
from pathlib import Path

from docker.errors import ImageNotFound
from filelock import FileLock

from gridquake.runtimes.docker.engine import connect
from gridquake.runtimes.protocol import HarnessError, Progress

# For machines that cannot pull: each names an image that a Dockerfile may take as an argument.
_IMAGE_VARIABLES = {"BASE_IMAGE": "GRIDQUAKE_BASE_IMAGE", "TOXIPROXY_IMAGE": "GRIDQUAKE_TOXIPROXY_IMAGE"}
# These describe a cluster and are no part of its image.
_NOT_CONTENT = ("compose.yaml", "scheduler.yaml")


def ensure_image(name: str, context: Path, dockerfile: Path, arguments: Mapping[str, str], progress: Progress) -> str:
    recipe = dockerfile.read_text(encoding="utf-8-sig")
    overrides = {
        argument: os.environ[variable]
        for argument, variable in _IMAGE_VARIABLES.items()
        if variable in os.environ and argument in recipe
    }
    arguments = {**overrides, **arguments}
    digest = _digest(context, recipe, arguments)
    tag = f"gridquake/{name}:{digest}"
    # Runs side by side would otherwise each build it.
    with FileLock(Path(tempfile.gettempdir(), f"gridquake-{digest}.lock"), mode=0o666):
        try:
            connect().images.get(tag)
        except ImageNotFound:
            progress(f"building {tag} (only on first use)")
            _build(tag, context, dockerfile, arguments, progress)
    return tag


def _digest(context: Path, recipe: str, arguments: Mapping[str, str]) -> str:
    digest = hashlib.sha256(repr((recipe, sorted(arguments.items()))).encode())
    for path in sorted(context.rglob("*")):
        relative = path.relative_to(context)
        if path.is_file() and "__pycache__" not in relative.parts and str(relative) not in _NOT_CONTENT:
            with path.open("rb") as file:
                digest.update(repr((str(relative), hashlib.file_digest(file, "sha256").digest())).encode())
    return digest.hexdigest()[:16]


def _build(tag: str, context: Path, dockerfile: Path, arguments: Mapping[str, str], progress: Progress) -> None:
    # The command line rather than the SDK, which cannot use BuildKit.
    command = ["docker", "build", "--force-rm", "--tag", tag, "--file", str(dockerfile)]
    command += [f"--build-arg={name}={value}" for name, value in arguments.items()]
    if network := os.environ.get("GRIDQUAKE_BUILD_NETWORK"):
        command.append(f"--network={network}")
    tail: deque[str] = deque(maxlen=20)
    with subprocess.Popen(
        [*command, str(context)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as build:
        assert build.stdout
        for line in build.stdout:
            tail.append(line)
            # A new step, as the classic builder and BuildKit print it.
            if line.startswith("Step ") or (line.startswith("#") and " [" in line[:6]):
                progress(f"  {line.strip()[:100]}")
    if build.returncode:
        raise HarnessError(f"building {dockerfile} failed:\n{''.join(tail)}")
