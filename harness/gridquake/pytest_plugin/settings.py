"""Reads the harness's choices from pytest's options, else from pytest's ini settings, else from `[tool.gridquake]`."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest

from gridquake.history.errors import InputError
from gridquake.planning.setup import Setup, choose
from gridquake.pytest_plugin.state import settings_file
from gridquake.scenario.findings import KnownFinding, load_known
from gridquake.scenario.yaml_file import parse_text
from gridquake.settings.reading import read_settings, scheduler_from

_PROJECT = pytest.StashKey[dict[str, Any]]()
_KNOWN = pytest.StashKey[list[KnownFinding]]()
_PATH_OPTIONS = {f"--gridquake-{name}" for name in ("scheduler", "out", "site", "known")}
_PYTESTS_FILES = "pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"


def check_root(config: pytest.Config) -> None:
    """Raises UsageError if pytest has mistaken the path after one of gridquake's options for a folder of tests.

    pytest picks its root folder before it knows the plugin's options, so `--option PATH` can move the root.
    """
    here = config.invocation_params.dir
    project = next((it for it in (here, *here.parents) if any((it / name).exists() for name in _PYTESTS_FILES)), None)
    if project and not config.rootpath.is_relative_to(project):
        for option, value in pairwise(config.invocation_params.args):
            if option in _PATH_OPTIONS and (here / value).exists():
                cause = f"pytest takes {value} for a folder of tests, and so overlooks the settings in {project}"
                raise pytest.UsageError(f"{cause}; write {option}={value}")


def runtimes(config: pytest.Config) -> list[str | None]:
    names = setting(config, "runtime")
    return [name.strip() for name in names.split(",")] if names else [None]


def setup_for(config: pytest.Config, runtime: str | None) -> Setup:
    if not (scheduler := setting(config, "scheduler")):
        raise InputError(
            "name the scheduler under test, with --gridquake-scheduler or as `scheduler` in [tool.gridquake]; "
            "`reference` is gridquake's own"
        )
    # The file is read once for all tests, because the file may be a pipe.
    if (known_file := _path(config, "known")) and _KNOWN not in config.stash:
        config.stash[_KNOWN] = load_known(known_file)
    return choose(
        scheduler_from(_base(config, "scheduler"), scheduler),
        runtime,
        defect=setting(config, "defect"),
        hosts=_number(config, "hosts"),
        seed=_number(config, "seed") or 0,
        out=out(config),
        site_file=_path(config, "site") if runtime == "attach" else None,
        known_file=known_file,
        known=config.stash.get(_KNOWN, None),
        keep_failed=bool(setting(config, "keep_failed")) and (runtime == "docker" or len(runtimes(config)) == 1),
        keep_cores=bool(setting(config, "keep_cores")),
        shard=setting(config, "shard"),
    )


def passes_over_builtin(config: pytest.Config) -> bool:
    """Returns whether to leave out the built-in scenarios although the `builtin` setting is on.

    They are left out if pytest was asked for only some tests, such as one file, without --gridquake-builtin. A folder
    stands for all the tests if it is the project's root, lies directly in the root, or is in `testpaths`.
    """
    if config.args_source != config.ArgsSource.ARGS or config.getoption("gridquake_builtin"):
        return False
    root = config.rootpath.resolve()
    whole = {root, *(root / path for path in config.getini("testpaths"))}
    folders = filter(os.path.isdir, ((config.invocation_params.dir / path).resolve() for path in config.args))
    return bool(setting(config, "builtin")) and not any(it in whole or it.parent == root for it in folders)


def out(config: pytest.Config) -> Path:
    return _path(config, "out") or config.rootpath / "gridquake-out"


def setting(config: pytest.Config, name: str) -> str | None:
    if _PROJECT not in config.stash:
        config.stash[_PROJECT] = read_settings(path) if (path := settings_file(config)) else {}
    value = config.getoption(key := f"gridquake_{name}") or config.getini(key) or config.stash[_PROJECT].get(name)
    return str(value) if value else None


def _base(config: pytest.Config, name: str) -> Path:
    """Returns the base of a relative path: the working folder for an option, the project's root for a setting."""
    return config.invocation_params.dir if config.getoption(f"gridquake_{name}") else config.rootpath


def _path(config: pytest.Config, name: str) -> Path | None:
    return _base(config, name) / given if (given := setting(config, name)) else None


def _number(config: pytest.Config, name: str) -> int | None:
    text = setting(config, name)
    try:
        return None if text is None else int(parse_text(text, int))
    except ValueError as error:
        raise InputError(f"gridquake_{name}: {error}") from None
