"""Times virtual time: a long wait, a large cluster, and generated runs."""

import tempfile
from pathlib import Path

from timing import GRIDQUAKE, cost_of, row

LONG_WAIT = """
config: {heartbeat_s: 5, lease_s: 40}
steps:
  - submit: {as: job, payload: succeed}
  - expect: {host: master, stays: up, for: 1h}
"""
_EXPLORED = 500


def main(folder: Path) -> None:
    (folder / "hour.yaml").write_text(LONG_WAIT)
    hour = cost_of(folder, *GRIDQUAKE, "run", "hour.yaml", "--hosts=5")
    speed = 3600 / hour.seconds
    row("an hour in sim: 5 hosts, 5 s heartbeats", hour, f"{speed:.0f}x real time", "2,000x", is_met=speed >= 2000)
    small, large = (cost_of(folder, *GRIDQUAKE, "run", "unreachable-hosts", f"--hosts={n}") for n in (250, 2500))
    row("unreachable-hosts in sim, 250 hosts", small)
    times = large.seconds / small.seconds
    is_met = large.seconds < 20 and large.megabytes < 1000 and times <= 12
    row("the same, 2,500 hosts", large, f"{times:.1f}x the time", "20 s, 1 GB and 12x", is_met=is_met)
    hunt = cost_of(folder, *GRIDQUAKE, "explore", f"--runs={_EXPLORED}", "--jobs=1", runs=1)
    rate = _EXPLORED / hunt.seconds
    row(f"explore, {_EXPLORED} runs on one core", hunt, f"{rate:.1f} runs a second", "20", is_met=rate >= 20)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
