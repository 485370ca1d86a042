"""`check --config` with the configs that sites have."""

from pathlib import Path

import pytest
from made_up_logs import attempts, sched_log, slurmctld

from gridquake.check.site_promises import SitePromises


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Writes the files, and reads the first. Returns the cap of each scheduler that has one, and the notes."""
    monkeypatch.chdir(tmp_path)

    def read(files, config=None):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text.encode("latin-1"))
        notes = []
        promises = SitePromises([Path(config or next(iter(files)))], [], notes.append)
        caps = {it: promises.of(it).get("retry_cap") for it in ("slurm", "htcondor", "arvados")}
        return {name: cap.value for name, cap in caps.items() if cap}, notes

    return read


def test_a_config_applies_only_to_its_own_scheduler(cli, tmp_path):
    (tmp_path / "slurm.conf").write_text("MaxBatchRequeue=20\n")
    for write in (slurmctld, sched_log):
        (tmp_path / write.__name__).write_text("\n".join(write(attempts(7, 5))))
    results = cli("check", "slurmctld", "sched_log", "--config=slurm.conf", "--json").results
    assert {it["scheduler"]: it["verdict"] for it in results} == {"slurm": "passed", "htcondor": "violated"}


def test_arvadoss_cap(read):
    assert read({"config.yml": "Clusters:\n  x:\n    Containers:\n      MaxDispatchAttempts: 9"}) == (
        {"arvados": 9},
        [],
    )


def test_a_schedulers_folder_applies_only_to_its_base(read):
    assert read({"scheduler.yaml": "extends: slurm\npromises:\n  retry_cap: 9\n"}) == ({"slurm": 9}, [])


@pytest.mark.parametrize("name", ["more/lab.conf", "more/%c.conf", "more/*.conf", "/nowhere/slurm/more/lab.conf"])
def test_slurms_include_is_followed(read, name):
    main = f"ClusterName=Lab # caf\xe9\nMaxBatchRequeue=2\nINCLUDE {name} # ours\n#MaxBatchRequeue=3\n"
    files = {"etc/slurm.conf": main, "etc/more/lab.conf": "Include slurm.conf\nMaxBatchRequeue=12"}
    assert read(files) == read(files, "etc") == ({"slurm": 12}, [])


def test_a_missing_include_is_named(read):
    caps, (note,) = read({"slurm.conf": "Include nodes.conf\nMaxBatchRequeue=8"})
    assert (caps, "'nodes.conf' is not read" in note) == ({"slurm": 8}, True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "SlurmctldHost=head\n" + "NodeName=n1 CPUs=64 RealMemory=256000 Sockets=2 State=UNKNOWN Weight=1\n" * 15_000,
        "use ROLE: Submit\nA = $(A) $(B)\nB = $(B:x)$(A)$(A)\nSYSTEM_PERIODIC_HOLD = $(A)",
        "#global:\nexecd_spool_dir   /var/spool\n",
        "promises:\n  retry_cap: {setting: Cap}",
        "Clusters:\n  x:\n    Containers:\n      MaxRetryAttempts: 3",
    ],
    ids=range(6),
)
def test_a_config_that_sets_no_limit_is_taken(read, text):
    assert read({"config": text}) == ({}, ["config: sets no limit that gridquake knows, so the defaults apply"])


HOLD = "SYSTEM_PERIODIC_HOLD"


@pytest.mark.parametrize(
    "files",
    [
        {"condor_config": "ETC = sub\ninclude : $(ETC)/a\ninclude ifexist : b", "sub/a": f"{HOLD} = NumJobStarts > 11"},
        {
            "condor_config": f"LOCAL_CONFIG_DIR = /nowhere/condor/config.d\n{HOLD} = NumJobStarts > 1",
            "config.d/10-a": f"{HOLD} = NumJobStarts > 2",
            "config.d/20-b": "system_periodic_hold = NumJobStarts > $(MOST)\nMOST = 11",
            "config.d/20-b.rpmsave": "MOST = 3",
        },
        {
            "condor_config": "LOCAL_CONFIG_FILE = a, b",
            "a": f"{HOLD} = JobRunCount > 11",
            "b": f"{HOLD} = $({HOLD}) || X",
        },
        {"c": f"{HOLD} @=end\n  X ||\n  JobRunCount > 11\n@end\nSYSTEM_PERIODIC_REMOVE = JobRunCount > 50"},
        {"c": f"{HOLD}_NAMES = Loop\n{HOLD}_Loop = NumJobStarts > 11\n{HOLD}_Unused = NumJobStarts > 1"},
        {"c": f"if defined X\n{HOLD} = JobRunCount > 1\nelse\n{HOLD} = JobRunCount > 11\nendif\ninclude : c"},
    ],
)
def test_htcondors_config_is_read_as_htcondor_reads_it(read, files):
    assert read(files) == ({"htcondor": 11}, [])


def test_a_folder_of_parts_is_read_in_order(read):
    files = {"d/2": f"{HOLD} = NumJobStarts > 11", "d/1": f"{HOLD} = NumJobStarts > 1"}
    assert read(files, "d") == ({"htcondor": 11}, [])


@pytest.mark.parametrize(
    "line", ["include command : touch ran", "include : touch ran |", "LOCAL_CONFIG_FILE = touch ran |"]
)
def test_a_command_is_named_and_not_run(read, line):
    _, notes = read({"condor_config": line})
    assert "'touch ran' is not read, because gridquake runs no command" in notes[0]
    assert not Path("ran").exists()


def test_a_condition_that_only_htcondor_knows_is_named(read):
    caps, notes = read({"c": f"if version > 9.0\n{HOLD} = NumJobStarts > 1\nendif"})
    assert (caps, "only HTCondor can tell" in notes[0]) == ({}, True)
