"""Times the reference in containers, beside what plain Docker and Compose would take for the same work."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import grpc
from catalogue import compare, one_after_another, ours
from yaml import safe_dump, safe_load

from gridquake import Cluster
from gridquake.history import events
from gridquake.planning.plan import Plan
from gridquake.planning.setup import choose
from gridquake.runner.clusters.supply import ClusterSupply
from gridquake.runner.experiment import Experiment
from gridquake.runner.run import Run
from gridquake.runtimes.protocol import Fault
from gridquake.scenario.faults import find_fault
from gridquake.scenario.model import Needs, Scenario

FOUNDING = ["retry-loop", "stale-claim", "suspend-local-job", "drain-by-address"]
ROUNDS = 5
RULE = "table ip timed {{ chain input {{ type filter hook input priority 0; ip saddr {} counter drop; }}; }}"


def new_run(folder: Path, supply: ClusterSupply | None = None) -> Run:
    return Run(choose("reference", "docker", out=folder), Scenario("timed", Needs()), print, supply=supply)


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def row(what: str, took_s: list[float], target: str, baseline: str = "", baseline_s: list[float] | None = None) -> None:
    median_s = statistics.median(took_s)
    beside = ""
    if baseline_s:
        beside = f"; {baseline}: {1000 * (its := statistics.median(baseline_s)):.1f} ms, or {its / median_s:.1f}x"
    print(f"{what}: {1000 * median_s:.1f} ms, at worst {1000 * max(took_s):.1f}{beside} (target {target})", flush=True)


def docker(*arguments: object) -> str:
    return subprocess.run(["docker", *map(str, arguments)], check=True, capture_output=True, text=True).stdout.strip()


def compose_down_and_up(folder: Path, image: str) -> list[float]:
    """The same five hosts with no sidecars and no stop grace, only until the master's port answers."""
    file = safe_load(choose("reference", "docker").folder.topology.compose_file.read_text(encoding="utf-8"))
    for service in file["services"].values():
        service |= {"image": image, "dns": ["127.0.0.1"]}
        del service["build"]
    (folder / "compose.yaml").write_text(safe_dump(file), encoding="utf-8")
    compose = partial(docker, "compose", "-f", folder / "compose.yaml", "-p", f"timed-{os.getpid()}")
    down = partial(compose, "down", "--volumes", "--timeout=0")

    def down_and_up() -> None:
        down()
        compose("up", "--detach")
        quickly = [("grpc.initial_reconnect_backoff_ms", 100), ("grpc.max_reconnect_backoff_ms", 100)]
        with grpc.insecure_channel(compose("port", "master", 7000), [*quickly, ("grpc.enable_http_proxy", 0)]) as it:
            grpc.channel_ready_future(it).result(60)

    try:
        return [timed(down_and_up) for _ in range(ROUNDS + 1)][1:]
    finally:
        down()


def between_scenarios(folder: Path) -> None:
    """From one run's last event, through its logs and verdict, until the next cluster is watched and takes a step."""
    gaps_s, ended_at = [], 0.0
    with ClusterSupply(print) as supply:
        supply.expect(Plan(choose("reference", "docker"), Needs()) for _ in range(ROUNDS + 1))
        for _ in range(ROUNDS + 1):
            run = new_run(folder, supply)
            run.call(lambda _: None)
            gaps_s.append(time.time() - ended_at)
            last: list[events.Ended] = []
            run.call(partial(listen, events.Ended, last.append))
            # As long as the catalogue's median scenario.
            (cluster := Cluster(run)).submit("succeed").wait("succeeded")
            cluster.pause("6s")
            zero = time.time() - run.call(lambda experiment: experiment.parts.journal.recorder.now())
            result = run.conclude()
            ended_at = zero + last[0].latest
    baseline_s = compose_down_and_up(folder, result.images["master"].partition("@")[0])
    row("a clean cluster between scenarios", gaps_s[1:], "5x", "Compose down and up", baseline_s)


def listen(kind: type[events.Event], listener: Callable[..., None], experiment: Experiment) -> None:
    experiment.parts.journal.judge.subscribe({kind: listener})


def network_fault(folder: Path) -> None:
    """A partition puts a rule on both hosts. The baseline puts it on one."""

    async def inject(number: int, experiment: Experiment) -> float:
        fault = Fault(1000 + number, find_fault(Needs(), "name", "black-hole"), ["agent-1"], ["agent-2"], None)
        began = time.perf_counter()
        await experiment.cluster.runtime.inject(fault)
        took_s = time.perf_counter() - began
        assert await experiment.cluster.runtime.confirm(fault)
        await experiment.cluster.runtime.heal(fault)
        return took_s

    run, took_s, baseline_s = new_run(folder), [], []
    try:
        runtime = run.call(lambda experiment: experiment.cluster.runtime)
        nft = partial(docker, "exec", runtime.containers["agent-1-sidecar"].id, "nft")
        for number in range(4 * ROUNDS):
            took_s.append(run.consult(partial(inject, number)))
            baseline_s.append(timed(partial(nft, RULE.format(runtime.ip("agent-2")))))
            nft("delete table ip timed")
    finally:
        run.conclude()
    row("applying a network fault", took_s, "10x", "docker exec", baseline_s)


def trigger_to_fault(folder: Path) -> None:
    """From the earliest that the event can have happened, until the fault is in force."""
    run, seen, made_at = new_run(folder), [], []

    def spy(experiment: Experiment) -> None:
        inject = experiment.cluster.runtime.inject

        async def noting(fault: Fault) -> None:
            await inject(fault)
            made_at.append(experiment.parts.journal.recorder.now())

        experiment.cluster.runtime.inject = noting
        for kind in (events.Witnessed, events.JobSeen, events.Answer):
            listen(kind, seen.append, experiment)

    def cut() -> None:
        with cluster.partition("agent-2", "agent-3"):
            pass

    def lag_s(arm: Callable[..., None], is_it: Callable[[events.Event], bool]) -> float:
        (job := cluster.submit(host="agent-1")).wait("running")
        arm(job)
        cluster.pause("100ms")
        seen.clear()
        job.cancel() if arm is on_answer else job.finish()
        job.witness.wait("gone")
        cluster.pause("500ms")
        return made_at.pop() - next(filter(is_it, seen)).earliest

    def on_answer(_: object) -> None:
        cluster.when_acknowledged("cancel", cut)

    triggers = {
        "a command's answer": (on_answer, lambda it: isinstance(it, events.Answer)),
        "a job's real exit": (lambda job: job.witness.when("gone", cut), lambda it: getattr(it, "did", "") == "exit"),
        "a job's change of state": (
            lambda job: job.when("succeeded", cut),
            lambda it: getattr(it, "state", "") == "succeeded",
        ),
    }
    try:
        cluster = Cluster(run)
        run.call(spy)
        for title, how in triggers.items():
            row(f"from {title} to its fault", [lag_s(*how) for _ in range(2 * ROUNDS)], "50 ms")
    finally:
        run.conclude()


def main(folder: Path) -> None:
    network_fault(folder)
    trigger_to_fault(folder)
    between_scenarios(folder)
    baseline = one_after_another("reference", FOUNDING)
    compare("the founding scenarios", baseline, ours("reference", FOUNDING), "2x, and 45 s")
    print(f"huge-dependency-list: {ours('reference', ['huge-dependency-list'])[0]:.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
