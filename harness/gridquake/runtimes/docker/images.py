"""Builds images on first use. The tag is a hash of the contents, so a change makes a new image."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

from docker.errors import APIError
from filelock import FileLock

from gridquake.runtimes.docker.engine import connect
from gridquake.runtimes.protocol import HarnessError, ImageChanges, Progress
from gridquake.scenario.findings import KNOWN_FILE
from gridquake.scenario.site import SITE_FILE

_BASE = "BASE_IMAGE"
# For machines that cannot pull: each names an image that a Dockerfile may take as an argument.
_IMAGE_VARIABLES = {_BASE: "GRIDQUAKE_BASE_IMAGE", "TOXIPROXY_IMAGE": "GRIDQUAKE_TOXIPROXY_IMAGE"}
# These describe a cluster and are no part of its image.
_NOT_CONTENT = {"compose.yaml", "scheduler.yaml", KNOWN_FILE, SITE_FILE, "gridquake-out", ".git", "__pycache__"}
_PACKAGES_RECIPE = Path(__file__).with_name("packages.Dockerfile")


def host_image(name: str, source: str | dict[str, Any], changes: ImageChanges, progress: Progress) -> str:
    """Takes a Compose service's `image` or `build`."""
    base = changes.base
    if isinstance(base, Path):
        base = ensure_image(f"{name}-base", base, base / "Dockerfile", {}, progress)
    if isinstance(source, str):
        image = base or source
    else:
        context = Path(source["context"])
        dockerfile = (context / source.get("dockerfile", "Dockerfile")).resolve()
        if base and _BASE not in dockerfile.read_text(encoding="utf-8-sig"):
            # The verdict would be about another build than the one asked for.
            raise HarnessError(f"{dockerfile} has no `ARG {_BASE}`, so its image cannot be changed")
        arguments = source.get("args", {}) | ({_BASE: base} if base else {})
        image = ensure_image(name, context, dockerfile, arguments, progress)
    if not changes.packages:
        return image
    with tempfile.TemporaryDirectory(prefix="gridquake-") as folder:
        for package in changes.packages:
            shutil.copy(package, folder)
        return ensure_image(name, Path(folder), _PACKAGES_RECIPE, {_BASE: image}, progress)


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
        if not _image_id(tag):
            progress(f"building {tag} (only on first use)")
            _build(tag, context, dockerfile, arguments, progress)
    return tag


def _image_id(name: str) -> str | None:
    try:
        return connect().images.get(name).id
    except APIError:
        return None


def _parents(recipe: str, arguments: Mapping[str, str]) -> list[str]:
    defaults = dict(re.findall(r"""^\s*ARG\s+(\w+)=["']?([^\s"']+)""", recipe, re.MULTILINE | re.IGNORECASE))
    named = re.findall(r"^\s*FROM\s+(?:--\S+\s+)*(\S+)", recipe, re.MULTILINE | re.IGNORECASE)
    return [Template(name).safe_substitute({**defaults, **arguments}) for name in named]


def _digest(context: Path, recipe: str, arguments: Mapping[str, str]) -> str:
    # A tag such as `nightly` names another image each day.
    parents = [_image_id(name) for name in _parents(recipe, arguments)]
    digest = hashlib.sha256(repr((recipe, sorted(arguments.items()), parents)).encode())
    for path in sorted(context.rglob("*")):
        relative = path.relative_to(context)
        if path.is_file() and _NOT_CONTENT.isdisjoint(relative.parts):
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
