"""Sweeps on a real one-node cluster. It has no authentication, so it runs only with --slurm."""

import getpass
import ipaddress
import shutil
import socket
import subprocess

import psutil
import pytest

from tests.commands import IRM_LAB, TINY, irm_lab, wait_for
from tests.experiments.test_sweep import trouble  # noqa: F401

pytestmark = pytest.mark.slurm

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000 Features=fast
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=paused Nodes=ALL State=DOWN
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.split()


def queued():
    return slurm("squeue", "--noheader", "--array", "--format=%i")


def listening(daemon):
    assert daemon.poll() is None, f"{daemon.args[0]} stopped"
    sockets = psutil.Process(daemon.pid).net_connections()
    return [entry.laddr.ip for entry in sockets if entry.status == psutil.CONN_LISTEN]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    assert shutil.which("slurmctld"), "install slurmctld, slurmd and slurm-client"
    # The daemons bind to the address of the host's name.
    address = socket.gethostbyname(socket.gethostname())
    assert ipaddress.ip_address(address).is_loopback, f"this host's name resolves to {address}"
    folder = tmp_path_factory.mktemp("slurm")
    (folder / "slurm.conf").write_text(
        CONFIGURATION.format(
            host=socket.gethostname().split(".")[0],
            controller_port=free_port(),
            node_port=free_port(),
            user=getpass.getuser(),
            folder=folder,
        )
    )
    with pytest.MonkeyPatch.context() as patch, (folder / "log").open("w") as log:
        patch.setattr("irm_core.execution.slurm.SECONDS_FOR_A_RESULT", 1.5)  # the disk is local
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        daemons = []
        try:
            for name in ("slurmctld", "slurmd"):
                daemons.append(subprocess.Popen([name, "-D"], stdout=log, stderr=log))
                addresses = wait_for(lambda: listening(daemons[-1]))
                assert all(ipaddress.ip_address(each).is_loopback for each in addresses), addresses
            wait_for(lambda: slurm("sinfo", "--noheader", "-p", "main", "--format=%t") == ["idle"])
            yield
            slurm("scancel", f"--user={getpass.getuser()}")
            wait_for(lambda: not queued())
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait(60)


def test_an_array_fills_the_store_and_lists_failures(cluster, trouble, store):  # noqa: F811
    irm_lab("train", *TINY, "--method", "erm")
    methods = ["--plugin", trouble, "--methods", "erm,rex,raises,dies"]
    result = irm_lab("sweep", *TINY, *methods, "--slurm", "--time-limit", 5, "--json")
    assert result.status == 1
    assert [(run["status"], run["cached"]) for run in result.json] == [
        ("finished", True),
        ("finished", False),
        ("failed", False),
        ("failed", False),
    ]
    assert "no such thing" in result.json[2]["message"]
    assert "ended with no result" in result.json[3]["message"]
    assert len(store.runs()) == 2


def test_a_killed_sweep_picks_up_its_jobs_without_submitting_them_again(cluster, cache, store):
    sweep = [
        "sweep",
        *TINY,
        "--seeds",
        "0,1",
        "--slurm",
        "--partition",
        "paused",
        "--time-limit",
        "7",
        *("--mem", "1500M", "--constraint", "fast|fast"),
        *("--sbatch", "comment=two words", "--sbatch", "no-requeue"),
    ]
    process = subprocess.Popen([*IRM_LAB, *sweep], stderr=subprocess.DEVNULL)
    try:
        wait_for(lambda: len(list(cache.glob("slurm/*.task"))) == 2)
    finally:
        process.kill()
        process.wait()
    tasks = {path.read_text() for path in cache.glob("slurm/*.task")}
    assert slurm("squeue", "-h", "-r", "-p", "paused", "--format=%l") == ["7:00", "7:00"]
    job = " ".join(slurm("scontrol", "show", "job", min(tasks)))
    for setting in ("MinMemoryNode=1500M", "Features=fast|fast", "Comment=two words", "Requeue=0"):
        assert setting in job

    slurm("scontrol", "update", "PartitionName=paused", "State=UP")
    assert irm_lab(*sweep).status == 0
    assert {path.read_text() for path in cache.glob("slurm/*.task")} == tasks
    assert len(store.runs()) == 2


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--partition=absent", "partition"), ("--gpus=1", "gres"), ("--sbatch=absent=1", "absent")],
)
def test_what_the_cluster_refuses_is_bad_input(cluster, option, cause):
    result = irm_lab("sweep", *TINY, "--slurm", option)
    assert result.status == 2
    assert "SLURM refused" in result.err
    assert cause in result.err.split("sbatch:", 1)[1]


def test_a_comparison_tunes_and_trains_on_the_cluster(cluster, cache):
    budget = ["--seeds", 0, "--trials", 1, "--repeats", 1]
    (erm,) = irm_lab("compare", *TINY, "--methods", "erm", *budget, "--slurm", "--json").json
    assert (erm["tuning"]["trials"], erm["seeds"], erm["problems"]) == (1, 1, [])
    assert len(list(cache.glob("slurm/*.task"))) == 2
