"""Pulls and builds images. A built image's tag is a hash of its ingredients, so a change makes a new image."""

import hashlib
import os
import shutil
import subprocess
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any

from docker.errors import APIError
from filelock import FileLock, Timeout

from gridquake.runtimes import scratch
from gridquake.runtimes.docker.engine import connect, is_podman
from gridquake.runtimes.docker.ingredients import context_files, parents
from gridquake.runtimes.protocol import HarnessError, ImageChanges, Progress
from gridquake.scenario.catalogue import PACKAGE, TOPOLOGIES

_BASE = "BASE_IMAGE"
# Tells a Dockerfile that the folder's packages will be installed over its image.
_PACKAGES_FOLLOW = "PACKAGES_FOLLOW"
# On a machine that cannot pull, these variables name the images that a Dockerfile takes as arguments.
_IMAGE_VARIABLES = {_BASE: "GRIDQUAKE_BASE_IMAGE", "TOXIPROXY_IMAGE": "GRIDQUAKE_TOXIPROXY_IMAGE"}
_PACKAGES_RECIPE = Path(__file__).with_name("packages.Dockerfile")
_BUILD_TIMEOUT_S, _POLL_S, _SILENT_POLLS = 2 * 3600, 0.2, 25

# These two last as long as the process, so that a suite pulls an image once, and tries a failing build once.
_refreshed: set[tuple[str, str | None]] = set()
_failures: dict[object, str] = {}


class _Failed(HarnessError):
    """A build or a pull has failed."""


class Images:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._given_up = threading.Event()

    def give_up(self) -> None:
        """Ends the build that is under way, and prevents new builds. Any thread may call this."""
        self._given_up.set()

    def for_host(
        self, name: str, source: str | dict[str, Any], changes: ImageChanges, platform: str | None = None
    ) -> str:
        """Returns the image for a host. `source` is the `image` or the `build` of its Compose service."""
        base = changes.base
        if isinstance(base, Path):
            base = self._build(f"{name}-base", {"context": base}, platform)
        elif base:
            self._refresh(base, platform)
        if isinstance(source, str):
            self._refresh(image := base or source, platform)
        else:
            image = self._build(name, source, platform, base, bool(changes.packages))
        if not changes.packages:
            return image
        with scratch.live_folder(scratch.new_name()) as folder:
            for package in changes.packages:
                shutil.copy(package, folder)
            return self.ensure(name, folder, _PACKAGES_RECIPE, {_BASE: image}, _platform_option(platform))

    def ensure(
        self, name: str, context: Path, dockerfile: Path, arguments: Mapping[str, str], options: Sequence[str] = ()
    ) -> str:
        """Builds the image unless the engine has it, and returns its tag."""
        recipe = dockerfile.read_text(encoding="utf-8-sig")
        arguments = _with_overrides(recipe, arguments)
        digest = _digest(context, dockerfile, "\n".join([recipe, *options]), arguments)
        if image_id(tag := f"gridquake/{name}:{digest}"):
            return tag
        with self._turn(f"build-{name}", f"build {tag}"):
            if not image_id(tag):
                given = [f"--build-arg={key}={value}" for key, value in arguments.items()]
                given += [f"--network={it}"] if (it := os.environ.get("GRIDQUAKE_BUILD_NETWORK")) else []
                # This uses the command line, because the SDK cannot use BuildKit.
                build = ["build", "--force-rm", f"--tag={tag}", f"--file={dockerfile}", *given, *options, str(context)]
                self._run(tag, f"building {tag} (only on first use)", f"building {dockerfile}", build)
        return tag

    def _build(
        self,
        name: str,
        build: dict[str, Any],
        platform: str | None,
        base: str | None = None,
        packages_follow: bool = False,
    ) -> str:
        context = Path(build["context"])
        dockerfile = (context / build.get("dockerfile", "Dockerfile")).resolve()
        # A Compose file may name one of our Dockerfiles by its place in the installed package.
        if dockerfile.is_relative_to(installed := PACKAGE.resolve() / "topologies"):
            dockerfile = TOPOLOGIES / dockerfile.relative_to(installed)
        recipe = dockerfile.read_text(encoding="utf-8-sig")
        if base and _BASE not in recipe:
            # The verdict would be about another build than the one asked for.
            raise HarnessError(f"{dockerfile} has no `ARG {_BASE}`, so its image cannot be changed")
        if unknown_keys := sorted(build.keys() - {"context", "dockerfile", "args", "target", "network"}):
            raise HarnessError(f"gridquake cannot build with `{unknown_keys[0]}`; build first, and give `image`")
        arguments = build.get("args", {}) | ({_BASE: base} if base else {})
        if base and packages_follow and _PACKAGES_FOLLOW in recipe:
            arguments[_PACKAGES_FOLLOW] = "yes"
        # The default base of a built-in Dockerfile is not part of the build under test, so it is not pulled again.
        for parent in (
            () if dockerfile.is_relative_to(TOPOLOGIES) else parents(recipe, _with_overrides(recipe, arguments))
        ):
            # The build may not need this image. If it does, the build's own message says so.
            with suppress(_Failed):
                self._refresh(parent, platform)
        options = [f"--{key}={build[key]}" for key in ("target", "network") if key in build]
        return self.ensure(name, context, dockerfile, arguments, [*options, *_platform_option(platform)])

    def _refresh(self, image: str, platform: str | None) -> None:
        """Pulls an image that is missing or may be out of date. An image that was made on this engine is left alone."""
        key = image, platform

        def is_current() -> bool:
            return bool(image_id(image)) and (key in _refreshed or "@" in image or not _was_pulled(image))

        if is_current():
            return
        with self._turn(f"pull-{_short_hash(image)}", f"pull {image}"):
            if is_current():
                return
            try:
                self._run(key, f"pulling {image}", f"pulling {image}", ["pull", *_platform_option(platform), image])
                connect().images.get(image).tag(*_mark_of(image).split(":"))
            except _Failed as error:
                if not image_id(image):
                    raise
                cause = str(error).strip().splitlines()[-1]
                self._progress(
                    f"{image} could not be pulled again, so the copy that was pulled earlier is used: {cause}"
                )
            _refreshed.add(key)

    @contextmanager
    def _turn(self, name: str, purpose: str) -> Iterator[None]:
        """Takes a lock, so that runs that go on at the same time do not all do the same work."""
        lock, give_up_at = FileLock(scratch.home() / f"{name}.lock"), time.monotonic() + _BUILD_TIMEOUT_S
        waiting = f"waiting for another run, in order to {purpose}"
        for polls in count(1):
            self._check_patience(waiting, give_up_at)
            with suppress(Timeout):
                lock.acquire(_POLL_S)
                break
            if polls == _SILENT_POLLS:
                self._progress(waiting)
        try:
            yield
        finally:
            lock.release()

    def _check_patience(self, doing: str, give_up_at: float) -> None:
        if self._given_up.is_set():
            raise HarnessError(f"{doing} was called off")
        if time.monotonic() > give_up_at:
            raise _Failed(f"{doing} took over {_BUILD_TIMEOUT_S // 3600} hours; do that first yourself")

    def _run(self, key: object, announcement: str, doing: str, arguments: list[str]) -> None:
        """Runs a `docker` command. If a command has already failed under this key, raises that failure again."""
        if key not in _failures:
            self._progress(announcement)
            try:
                return self._run_docker(doing, arguments)
            except _Failed as error:
                _failures[key] = str(error)
        raise _Failed(_failures[key])

    def _run_docker(self, doing: str, arguments: list[str]) -> None:
        argv, give_up_at = ["docker", *arguments], time.monotonic() + _BUILD_TIMEOUT_S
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
            raise _Failed(f"{doing} failed:\n{''.join(tail)}")

    def _follow(self, build: "subprocess.Popen[str]", tail: deque[str]) -> None:
        with build:
            for line in build.stdout or ():
                tail.append(line)
                # The classic builder and BuildKit each begin a step with such a line.
                if line.startswith("Step ") or (line.startswith("#") and " [" in line[:6]):
                    self._progress(f"  {line.strip()[:100]}")


def image_id(name: str) -> str | None:
    try:
        return connect().images.get(name).id
    except APIError:
        return None


def _was_pulled(image: str) -> bool:
    """Tells whether the name still stands for a pulled image, and not for one that was built or tagged here."""
    found = connect().images.get(image)
    # Only Docker's classic image store keeps these facts, so our own pulls also leave a mark.
    was_never_tagged = found.attrs.get("Metadata", {}).get("LastTagTime", "").startswith("0001")
    engine_says_so = bool(found.attrs.get("RepoDigests")) and was_never_tagged and not is_podman()
    return engine_says_so or found.id == image_id(_mark_of(image))


def _mark_of(image: str) -> str:
    """Returns the second tag that marks the image that was last pulled under this name."""
    return f"gridquake/pulled:{_short_hash(image)}"


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _platform_option(platform: str | None) -> list[str]:
    return [f"--platform={platform}"] if platform else []


def _with_overrides(recipe: str, arguments: Mapping[str, str]) -> dict[str, str]:
    variables = {argument: os.environ.get(name) for argument, name in _IMAGE_VARIABLES.items() if argument in recipe}
    return {argument: value for argument, value in variables.items() if value} | dict(arguments)


def _digest(context: Path, dockerfile: Path, recipe: str, arguments: Mapping[str, str]) -> str:
    # A tag such as `nightly` names another image each day.
    parent_ids = [image_id(name) for name in parents(recipe, arguments)]
    digest = hashlib.sha256(repr((recipe, sorted(arguments.items()), parent_ids)).encode())
    for path in context_files(context, dockerfile, recipe):
        with (context / path).open("rb") as file:
            digest.update(repr((str(path), hashlib.file_digest(file, "sha256").digest())).encode())
    return digest.hexdigest()[:16]
