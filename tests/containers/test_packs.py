"""More agents than containers."""

import pytest

from gridquake.runtimes.docker.runtime import DockerRuntime

SMALL_PACKS = """
extends: reference
packs: {size: 30, config: {heartbeat_s: 1, lease_s: 8}}
"""


@pytest.fixture
def packed(cli, tmp_path):
    (tmp_path / "scheduler.yaml").write_text(SMALL_PACKS)
    return lambda *arguments: cli("run", *arguments, "--scheduler=.", "--runtime=docker", "--hosts=60", "--json")


@pytest.mark.alone
@pytest.mark.long
def test_agents_are_cut_off_one_by_one(packed, engine):
    ran = packed("unreachable-hosts")
    assert ran.status == 0, ran.err
    assert packed("unreachable-hosts", "--defect=blocking-dispatch").accused == {"no-hung-listener"}


@pytest.mark.needs_quiet
@pytest.mark.long
def test_a_cut_that_does_nothing_is_inconclusive(packed, engine, monkeypatch):
    async def do_nothing(*_):
        pass

    monkeypatch.setattr(DockerRuntime, "inject", do_nothing)
    monkeypatch.setattr(DockerRuntime, "heal", do_nothing)
    monkeypatch.setattr("gridquake.runner.steps.faults.CONFIRM_S", 0.1)
    assert "not seen to take effect" in packed("unreachable-hosts").results[0]["reason"]


@pytest.mark.parametrize("scenario", ["restart-agent", "lost-reply", "broken-host"])
def test_what_would_strike_a_whole_pack_is_unsupported(packed, scenario):
    assert all(result["verdict"] == "unsupported" and "pack" in result["reason"] for result in packed(scenario).results)
