"""Builds images on first use. The tag is a hash of the contents, so a change makes a new image."""

import hashlib
import os
import re
import shutil
import subprocess
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from string import Template
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any

from docker.errors import APIError
from filelock import FileLock, Timeout

from gridquake.runtimes import scratch
from gridquake.runtimes.docker.engine import connect
from gridquake.runtimes.protocol import HarnessError, ImageChanges, Progress
from gridquake.scenario.findings import KNOWN_FILE
from gridquake.scenario.site import SITE_FILE

_BASE = "BASE_IMAGE"
# For machines that cannot pull: each names an image that a Dockerfile may take as an argument.
_IMAGE_VARIABLES = {_BASE: "GRIDQUAKE_BASE_IMAGE", "TOXIPROXY_IMAGE": "GRIDQUAKE_TOXIPROXY_IMAGE"}
# These describe a cluster and are no part of its image.
_DESCRIPTIONS = {"compose.yaml", "scheduler.yaml", KNOWN_FILE, SITE_FILE}
_NOT_CONTENT = {"gridquake-out", ".git", "__pycache__"}
_PACKAGES_RECIPE = Path(__file__).with_name("packages.Dockerfile")
_BUILD_TIMEOUT_S, _POLL_S = 2 * 3600, 0.2


class Images:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._given_up = threading.Event()

    def give_up(self) -> None:
        """From any thread: ends the build that is under way, and begins no other."""
        self._given_up.set()

    def for_host(self, name: str, source: str | dict[str, Any], changes: ImageChanges) -> str:
        """Takes a Compose service's `image` or `build`."""
        base = changes.base
        if isinstance(base, Path):
            base = self.ensure(f"{name}-base", base, base / "Dockerfile", {})
        if isinstance(source, str):
            if not image_id(image := base or source):
                self._progress(f"pulling {image}")
                self._run(f"pulling {image}", ["pull", image], time.monotonic() + _BUILD_TIMEOUT_S)
        else:
            context = Path(source["context"])
            dockerfile = (context / source.get("dockerfile", "Dockerfile")).resolve()
            if base and _BASE not in dockerfile.read_text(encoding="utf-8-sig"):
                # The verdict would be about another build than the one asked for.
                raise HarnessError(f"{dockerfile} has no `ARG {_BASE}`, so its image cannot be changed")
            if unknown_keys := sorted(source.keys() - {"context", "dockerfile", "args", "target", "network"}):
                raise HarnessError(f"gridquake cannot build with `{unknown_keys[0]}`; build first, and give `image`")
            arguments = source.get("args", {}) | ({_BASE: base} if base else {})
            options = [f"--{key}={source[key]}" for key in ("target", "network") if key in source]
            image = self.ensure(name, context, dockerfile, arguments, options)
        if not changes.packages:
            return image
        with scratch.live_folder(scratch.new_name()) as folder:
            for package in changes.packages:
                shutil.copy(package, folder)
            return self.ensure(name, folder, _PACKAGES_RECIPE, {_BASE: image})

    def ensure(
        self, name: str, context: Path, dockerfile: Path, arguments: Mapping[str, str], options: Sequence[str] = ()
    ) -> str:
        recipe = dockerfile.read_text(encoding="utf-8-sig")
        overrides = {
            argument: os.environ[variable]
            for argument, variable in _IMAGE_VARIABLES.items()
            if variable in os.environ and argument in recipe
        }
        arguments = {**overrides, **arguments}
        digest = _digest(context, "\n".join([recipe, *options]), arguments)
        if image_id(tag := f"gridquake/{name}:{digest}"):
            return tag
        # Runs side by side would otherwise each build it.
        lock, give_up_at = FileLock(scratch.home() / f"build-{name}.lock"), time.monotonic() + _BUILD_TIMEOUT_S
        while not lock.is_locked:
            self._check_patience(f"waiting for another run to build {tag}", give_up_at)
            with suppress(Timeout):
                lock.acquire(_POLL_S)
        try:
            if not image_id(tag):
                self._progress(f"building {tag} (only on first use)")
                given = [f"--build-arg={key}={value}" for key, value in arguments.items()]
                given += [f"--network={it}"] if (it := os.environ.get("GRIDQUAKE_BUILD_NETWORK")) else []
                # The command line rather than the SDK, which cannot use BuildKit.
                build = ["build", "--force-rm", f"--tag={tag}", f"--file={dockerfile}", *given, *options, str(context)]
                self._run(f"building {dockerfile}", build, give_up_at)
        finally:
            lock.release()
        return tag

    def _check_patience(self, doing: str, give_up_at: float) -> None:
        if self._given_up.is_set():
            raise HarnessError(f"{doing} was called off")
        if time.monotonic() > give_up_at:
            raise HarnessError(f"{doing} took over {_BUILD_TIMEOUT_S // 3600} hours; do that first yourself")

    def _run(self, doing: str, arguments: list[str], give_up_at: float) -> None:
        argv = ["docker", *arguments]
        build = subprocess.Popen(argv, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, text=True, errors="replace")
        tail: deque[str] = deque(maxlen=20)
        (reader := threading.Thread(target=self._follow, args=(build, tail), daemon=True)).start()
        try:
            while reader.is_alive():
                self._check_patience(doing, give_up_at)
                reader.join(_POLL_S)
        finally:
            build.terminate()
        if build.returncode:
            raise HarnessError(f"{doing} failed:\n{''.join(tail)}")

    def _follow(self, build: "subprocess.Popen[str]", tail: deque[str]) -> None:
        with build:
            for line in build.stdout or ():
                tail.append(line)
                # A new step, as the classic builder and BuildKit print it.
                if line.startswith("Step ") or (line.startswith("#") and " [" in line[:6]):
                    self._progress(f"  {line.strip()[:100]}")


def image_id(name: str) -> str | None:
    try:
        return connect().images.get(name).id
    except APIError:
        return None


def _parents(recipe: str, arguments: Mapping[str, str]) -> list[str]:
    defaults = dict(re.findall(r"""^\s*ARG\s+(\w+)=["']?([^\s"']+)""", recipe, re.MULTILINE | re.IGNORECASE))
    named = re.findall(r"^\s*FROM\s+(?:--\S+\s+)*(\S+)", recipe, re.MULTILINE | re.IGNORECASE)
    named += re.findall(r"[-,=]from=([^\s,]+)", recipe)
    return [Template(name).safe_substitute({**defaults, **arguments}) for name in named]


def _digest(context: Path, recipe: str, arguments: Mapping[str, str]) -> str:
    # A tag such as `nightly` names another image each day.
    parents = [image_id(name) for name in _parents(recipe, arguments)]
    digest = hashlib.sha256(repr((recipe, sorted(arguments.items()), parents)).encode())
    for path in sorted(context.rglob("*")):
        relative = path.relative_to(context)
        is_description = str(relative) in _DESCRIPTIONS and str(relative) not in recipe
        if path.is_file() and not is_description and _NOT_CONTENT.isdisjoint(relative.parts):
            with path.open("rb") as file:
                digest.update(repr((str(relative), hashlib.file_digest(file, "sha256").digest())).encode())
    return digest.hexdigest()[:16]
