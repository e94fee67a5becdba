"""What reaches sbatch. These need no cluster."""

import pytest

from irm_core.execution.slurm import SlurmOptions
from tests.commands import irm_lab


def test_any_option_is_passed_on_and_wins_over_ours():
    others = ("--gres=gpu:a100:2", "exclusive", "export=ALL,A=b")
    options = SlurmOptions(gpus=1, mem="8G", qos="long", constraint="a|b", sbatch=others)
    assert options.directives() == {
        "job-name": "irm-lab",
        "time": "60",
        "cpus-per-task": "1",
        "gres": "gpu:a100:2",
        "mem": "8G",
        "qos": "long",
        "constraint": "a|b",
        "exclusive": True,
        "export": "ALL,A=b",
    }


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--mem", "8G"], "need --slurm"),
        (["--sbatch", "nice"], "need --slurm"),
        (["--slurm", "--workers", "2"], "not both"),
        (["--slurm", "--sbatch", "-p gpu"], "NAME or NAME=VALUE"),
        (["--slurm", "--sbatch", "mem 8G"], "NAME or NAME=VALUE"),
        (["--slurm", "--sbatch", "comment="], "NAME or NAME=VALUE"),
        (["--slurm", "--sbatch", "array=0-3"], "cannot set array"),
        (["--slurm", "--sbatch", "comment=a\necho b"], "one line"),
        (["--slurm", "--partition", "a\necho b"], "one line"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_sent(words, cause):
    result = irm_lab("sweep", "--dry-run", *words)
    assert result.status == 2
    assert cause in result.err
