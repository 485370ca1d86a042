from gridquake.runtimes.sidecar.processes import Process
from gridquake.runtimes.sidecar.tracker import Tracker


class Table:
    def __init__(self, *processes):
        self._processes = {
            pid: Process(pid, False, started_at, 1, 0, 0, parent) for pid, parent, started_at in processes
        }

    def look_at(self, pid):
        return self._processes.get(pid)

    def matching(self, pattern):
        return self._processes.values()


def changes(*looks):
    tracker = Tracker({"agent": ""})
    return [event.get("pid", "exit") for now, table in looks for event in tracker.look(table, now)]


def test_what_a_daemon_forks_as_it_dies_is_not_taken_for_the_next_one():
    daemon, fork, restarted = (10, 5, 1.0), (11, 1, 2.01), (12, 5, 2.5)
    looks = (1.5, Table(daemon)), (2, Table(daemon)), (2.05, Table(fork)), (2.55, Table(restarted))
    assert changes(*looks) == [10, "exit", 12]


def test_a_daemon_that_is_back_between_two_looks_is_found():
    first = (1.5, Table((10, 5, 1.0))), (2, Table((10, 5, 1.0)))
    assert changes(*first, (2.05, Table((11, 5, 2.01)))) == [10, "exit", 11]
    assert changes(*first, (2.05, other_parent := Table((11, 7, 2.01))), (3.1, other_parent)) == [10, "exit", 11]
