import pytest

from gridquake import Cluster


@pytest.mark.chaos(tests="honest-ack")
def test_cancel_survives_a_partition_and_a_crash(cluster: Cluster):
    job = cluster.submit("run-until-told", rerun=False)
    job.wait("running")
    with cluster.partition(job.host, cluster.master):
        job.cancel()
        cluster.master.crash_and_restart()
    job.witness.wait("gone")


@pytest.mark.chaos(tests="no-hung-listener")
def test_work_goes_on_after_bad_links(cluster: Cluster):
    for fault in ("slow-link", "stalled-link", "reset-link"):
        with cluster.fault(fault, "agent-1", cluster.master):
            job = cluster.submit("succeed", host="agent-1")
        job.wait("succeeded")
        assert job.witness.starts == 1
