"""Interrupts in virtual time, where the loop and the signal share one thread."""

import asyncio
import json
import signal
import subprocess
import time

import pytest
from live_runs import GRIDQUAKE

from gridquake.runner import interrupts
from gridquake.runner.clusters.driver import Driver
from gridquake.runner.interrupts import interruptible, uninterrupted
from gridquake.runtimes.sim.runtime import SimRuntime


class TimedOut(BaseException):
    pass


@pytest.fixture(autouse=True)
def alarm_as_with_pytest_timeout():
    def ring(*_):
        raise TimedOut

    before = signal.signal(signal.SIGALRM, ring)
    yield
    assert (signal.alarm(0), signal.signal(signal.SIGALRM, before)) == (0, ring)


each_interrupt = pytest.mark.parametrize(("how", "raised"), [("SIGTERM", KeyboardInterrupt), ("SIGALRM", TimedOut)])


async def be_signalled(how, done):
    signal.raise_signal(signal.Signals[how])
    done.append("its turn")
    await asyncio.sleep(60)
    done.append("all")


@each_interrupt
def test_an_interrupt_lets_a_task_end_its_turn_and_leaves_the_loop_fit_for_cleaning_up(how, raised):
    driver, done = Driver(SimRuntime), []
    with pytest.raises(raised), interruptible():
        driver.call(be_signalled(how, done))
    assert (driver.call(asyncio.sleep(120, "cleaned")), done) == ("cleaned", ["its turn"])
    driver.close()


@each_interrupt
def test_an_interrupt_does_not_cancel_the_cleaning_up(how, raised):
    driver, done = Driver(SimRuntime), []
    with pytest.raises(raised), interruptible(), uninterrupted():
        driver.call(be_signalled(how, done))
    assert done == ["its turn", "all"]
    driver.close()


def test_a_time_out_ends_even_a_turn_that_is_stuck(monkeypatch):
    async def be_stuck():
        signal.raise_signal(signal.SIGALRM)
        time.sleep(20)
        done.append("its turn")

    monkeypatch.setattr(interrupts, "_LONGEST_TURN_S", 1)
    driver, done = Driver(SimRuntime), []
    with pytest.raises(TimedOut):
        driver.call(be_stuck())
    assert not done
    driver.close()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_simulations_side_by_side_end_quietly(tmp_path, how):
    argv = [*GRIDQUAKE, "run", "lost-host", "--repeat=500", "--jobs=2"]
    with subprocess.Popen(argv, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            run.stdout.readline()
            run.send_signal(how)
            said = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert (run.returncode, "Traceback" in said) == (130, False)
    results = [json.loads(path.read_text()) for path in tmp_path.glob("gridquake-out/*/result.json")]
    assert {it["reason"] for it in results} - {"the run was interrupted"} == {""}
