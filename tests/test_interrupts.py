"""Interrupts in virtual time, where the loop and the signal share one thread."""

import asyncio
import json
import signal
import subprocess

import pytest
from live_runs import GRIDQUAKE

from gridquake.runner.driver import Driver
from gridquake.runner.interrupts import interruptible, uninterrupted
from gridquake.runtimes.sim.runtime import SimRuntime


async def be_signalled(done):
    signal.raise_signal(signal.SIGTERM)
    done.append("its turn")
    await asyncio.sleep(60)
    done.append("all")


def test_an_interrupt_lets_a_task_end_its_turn_and_leaves_the_loop_fit_for_cleaning_up():
    driver, done = Driver(SimRuntime), []
    with pytest.raises(KeyboardInterrupt), interruptible():
        driver.call(be_signalled(done))
    assert (driver.call(asyncio.sleep(120, "cleaned")), done) == ("cleaned", ["its turn"])
    driver.close()


def test_an_interrupt_does_not_cancel_the_cleaning_up():
    driver, done = Driver(SimRuntime), []
    with pytest.raises(KeyboardInterrupt), interruptible(), uninterrupted():
        driver.call(be_signalled(done))
    assert done == ["its turn", "all"]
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
