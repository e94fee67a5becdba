import csv
import io
import shlex

import pytest
import torch

from irm_core import RunConfig, train
from irm_core.common.spreadsheet import to_csv
from irm_core.config import FIELDS
from irm_core.config.command import train_command
from tests.commands import TINY, irm_lab, irm_lab_process

PUBLIC_KEYS = {
    *("id", "status", "config", "cached", "steps", "train_seconds"),
    *("avg_acc", "acc_gap", "signed_gap", "worst_acc", "verdict", "curve"),
}


def test_train_prints_json_alone_and_reuses_the_run_for_another_range():
    first = irm_lab_process("train", "--method", "erm", *TINY, "--penalty-weight", 5, "--json")
    assert first.status == 0
    assert "erm has no use for --penalty-weight" in first.err
    assert set(first.json) >= PUBLIC_KEYS
    assert (first.json["status"], first.json["cached"], first.json["steps"]) == (
        "finished",
        False,
        10,
    )
    assert len(first.json["curve"]) == 19

    second = irm_lab("train", "--method", "erm", *TINY, "--test-betas", "0.5:0.95:0.45", "--json")
    assert (second.json["id"], second.json["cached"]) == (first.json["id"], True)
    assert second.json["curve"] == [first.json["curve"][9], first.json["curve"][18]]
    assert second.json["acc_gap"] == pytest.approx(first.json["acc_gap"] / 2)


def test_train_shows_percentages_a_verdict_and_an_oracle_selection():
    result = irm_lab("train", "--method", "erm", "--steps", 60, "--selection", "oracle")
    assert "Follows the shortcut" in result.out
    assert "oracle selection" in result.out
    assert "β = 0.95" in result.out


def test_the_printed_command_reproduces_its_run():
    config = RunConfig(hidden=8, steps=5, recipe="sam", train_betas=[0.1, 0.15], rescale_loss=False)
    run = train(config)
    again = irm_lab(*shlex.split(train_command(run.config))[1:], "--json").json
    assert (again["id"], again["cached"]) == (run.id, True)


def test_every_field_of_a_config_has_a_flag():
    """A run's page prints a command with all of them."""
    flags = irm_lab("train", "--help").out.split()
    assert [name for name in FIELDS if "--" + name.replace("_", "-") not in flags] == []


def test_a_diverged_run_exits_with_1():
    result = irm_lab("train", *TINY, "--lr", "1e30", "--json")
    assert (result.status, result.json["status"], result.json["curve"]) == (1, "diverged", [])
    assert "Diverged at step" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --train-betas 0.1,1.2", "from 0 to 1; got 1.2"),
        ("train --train-betas 0.1,nan", "got nan"),
        ("train --train-betas 0.1,high", "got 'high'"),
        ("train --train-betas 0.1", "at least 2 training environments; got 1"),
        ("train --test-betas 0:2:0.1", "from 0 to 1; got 2"),
        ("train --batch-size 0", "from 1 to 1,000,000; got 0"),
        ("train --batch-size 1 --epochs 9999", "the limit is 2,000,000"),
        ("train --hidden 99999", "from 1 to 2,048; got 99999"),
        ("train --method irm", "Unknown method 'irm'. Choose from: erm"),
        ("train --set lower_steps", "NAME=VALUE; got 'lower_steps'"),
        ("train --plugin absent.py", "absent.py"),
        ("sweep --methods erm,nope", "Unknown method 'nope'"),
        ("sweep --batch-sizes 64,0", "got 0"),
        (
            "sweep --seeds 0-999 --vary lr=1,2,3,4,5,6,7,8,9,10,11",
            "10,000 runs; this one has 11,000",
        ),
        ("sweep --method erm --methods rex", "both as one value and as the list rex"),
        ("sweep --vary speed=1,2", "Unknown setting 'speed'"),
        ("sweep --hold time", "Unknown hold 'time'. Choose from: epochs, steps"),
        ("sweep --workers 0", "got 0"),
        ("sweep --gpus 1", "need --slurm"),
        ("tune --trials 0", "got 0"),
        ("tune --selection oracle", "never reads test data"),
        ("runs --json --csv", "not both"),
    ],
)
def test_bad_input_exits_with_2_before_any_training(arguments, message, store):
    result = irm_lab(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert store.runs() == []


@pytest.mark.skipif(torch.cuda.is_available(), reason="has a GPU")
@pytest.mark.parametrize("command", ["train", "sweep", "tune", "app"])
def test_cuda_without_a_gpu_is_refused(command):
    result = irm_lab(command, "--device", "cuda")
    assert result.status == 2
    assert "'cuda' is not available" in result.err


def test_runs_lists_as_a_table_json_and_csv():
    assert irm_lab("runs", "--json").json == []
    assert "No runs" in irm_lab("runs").out
    runs = [train(RunConfig(hidden=8, steps=2, seed=seed)) for seed in range(2)]
    assert [run["id"] for run in irm_lab("runs", "--json").json] == [runs[1].id, runs[0].id]
    rows = list(csv.DictReader(io.StringIO(irm_lab("runs", "--csv").out)))
    assert (float(rows[1]["avg_acc"]), rows[1]["seed"]) == (runs[0].avg_acc, "0")
    assert f"{100 * runs[0].avg_acc:.1f}" in irm_lab("runs").out


def test_csv_keeps_text_from_becoming_a_formula():
    assert to_csv([{"name": "=1+1", "gap": -0.5}]) == "name,gap\n'=1+1,-0.5\n"


def test_methods_shows_only_the_settings_that_apply():
    assert "rebalance" in irm_lab("methods").out
    bloc, erm = irm_lab("methods", "bloc-irm").out, irm_lab("methods", "erm").out
    assert "--penalty-weight" in bloc
    assert "lower_steps" in bloc
    assert "penalty" not in erm
    assert "radius" in irm_lab("methods", "sam").out
