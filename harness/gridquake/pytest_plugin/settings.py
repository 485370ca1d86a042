"""pytest's options and ini settings, as the harness's own choices."""

from dataclasses import replace

import pytest

from gridquake.history.errors import InputError
from gridquake.runner.setup import Setup, choose
from gridquake.scenario.yaml_file import parse_text
from gridquake.schedulers.folder import built_in_folders


def runtimes(config: pytest.Config) -> list[str | None]:
    names = _setting(config, "runtime")
    return [name.strip() for name in names.split(",")] if names else [None]


def setup_for(config: pytest.Config, runtime: str | None) -> Setup:
    if not (scheduler := _setting(config, "scheduler")):
        raise InputError(
            "name the scheduler under test, with --gridquake-scheduler or the setting gridquake_scheduler; "
            "`reference` is gridquake's own"
        )
    if scheduler not in built_in_folders() and not config.getoption("gridquake_scheduler"):
        scheduler = str(config.rootpath / scheduler)
    given_out = config.getoption("gridquake_out")
    base = config.invocation_params.dir if given_out else config.rootpath
    out = base / (_setting(config, "out") or "gridquake-out")
    numbers = {"hosts": _number(config, "hosts"), "seed": _number(config, "seed") or 0}
    return replace(choose(scheduler, runtime), defect=_setting(config, "defect"), out=out, **numbers)  # type: ignore[arg-type]


def _setting(config: pytest.Config, name: str) -> str | None:
    value = config.getoption(f"gridquake_{name}") or config.getini(f"gridquake_{name}")
    return str(value) if value else None


def _number(config: pytest.Config, name: str) -> int | None:
    text = _setting(config, name)
    try:
        return None if text is None else int(parse_text(text, int))
    except ValueError as error:
        raise InputError(f"gridquake_{name}: {error}") from None
