"""pytest's options and ini settings, as the harness's own choices."""

from pathlib import Path

import pytest

from gridquake.history.errors import InputError
from gridquake.runner.setup import Setup, choose
from gridquake.scenario.yaml_file import parse_text
from gridquake.schedulers.folder import named_folders


def runtimes(config: pytest.Config) -> list[str | None]:
    names = _setting(config, "runtime")
    return [name.strip() for name in names.split(",")] if names else [None]


def setup_for(config: pytest.Config, runtime: str | None) -> Setup:
    if not (scheduler := _setting(config, "scheduler")):
        raise InputError(
            "name the scheduler under test, with --gridquake-scheduler or the setting gridquake_scheduler; "
            "`reference` is gridquake's own"
        )
    if scheduler not in named_folders() and not config.getoption("gridquake_scheduler"):
        scheduler = str(config.rootpath / scheduler)
    return choose(
        scheduler,
        runtime,
        defect=_setting(config, "defect"),
        hosts=_number(config, "hosts"),
        seed=_number(config, "seed") or 0,
        out=_path(config, "out") or config.rootpath / "gridquake-out",
        site_file=_path(config, "site") if runtime == "attach" else None,
        known_file=_path(config, "known"),
    )


def _path(config: pytest.Config, name: str) -> Path | None:
    """An option is relative to where pytest was started, and a setting to the project's root."""
    base = config.invocation_params.dir if config.getoption(f"gridquake_{name}") else config.rootpath
    return base / given if (given := _setting(config, name)) else None


def _setting(config: pytest.Config, name: str) -> str | None:
    value = config.getoption(f"gridquake_{name}") or config.getini(f"gridquake_{name}")
    return str(value) if value else None


def _number(config: pytest.Config, name: str) -> int | None:
    text = _setting(config, name)
    try:
        return None if text is None else int(parse_text(text, int))
    except ValueError as error:
        raise InputError(f"gridquake_{name}: {error}") from None
