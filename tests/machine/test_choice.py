"""Which device a run gets, on stand-ins for other people's machines."""

import subprocess
import sys

import pytest
import torch

from irm_core import InputError, RunConfig, train
from irm_core.common import devices, gpus
from irm_core.training.placing import device_for
from tests.machine.stand_ins import FULL, FULL_FOR_CUBLAS, NO_KERNELS, OLD_DRIVER


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(1, True, "cuda"), (0, True, "mps"), (0, False, "cpu")]
)
def test_auto_prefers_cuda_then_mps(cuda, mps, expected, machine):
    machine.with_cuda(cuda).with_mps(mps)
    choice = devices.decide()
    assert (choice.device.type, choice.problems) == (expected, ())
    assert devices.available()[0] == expected


def test_auto_passes_over_a_card_that_fails_and_naming_it_is_refused(machine):
    machine.with_cuda(2).faults["cuda:0"] = NO_KERNELS
    assert str(devices.choose("auto")) == str(devices.choose("cuda")) == "cuda:1"
    with pytest.raises(InputError, match=r"'cuda:0' is not available.*no kernels for cuda:0"):
        devices.choose("cuda:0")


def test_a_run_falls_back_to_the_cpu_says_why_once_and_records_it(machine, caplog):
    machine.with_cuda(1).faults["cuda:0"] = NO_KERNELS
    runs = [train(RunConfig(hidden=4, steps=2, seed=seed)) for seed in range(2)]
    assert [run.machine["device"] for run in runs] == ["cpu", "cpu"]
    assert "has no kernels for cuda:0" in runs[1].machine["reason"]
    assert runs[1].machine["tf32"] is False
    assert caplog.text.count("Using cpu. This PyTorch") == 1


def test_a_card_that_gives_a_wrong_answer_is_not_used(machine, monkeypatch):
    right = gpus.tiny_step
    monkeypatch.setattr(gpus, "tiny_step", lambda name: right(name) * (1 if name == "cpu" else 1.1))
    machine.with_mps()
    assert (
        devices.decide().reason == "A tiny step on mps failed: its result differs from the CPU's."
    )


@pytest.mark.parametrize("said", [FULL, FULL_FOR_CUBLAS, "cuDNN error: CUDNN_STATUS_ALLOC_FAILED"])
def test_a_full_card_is_called_full_and_the_next_becomes_the_current_one(said, machine):
    machine.with_cuda(2).faults["cuda:0"] = said
    assert [problem.kind for problem in devices.prepare().problems] == ["busy"]
    assert machine.current == "cuda:1"
    assert devices.is_out_of_memory(RuntimeError(said))


def test_a_full_card_is_tried_again(machine):
    machine.with_cuda(1).faults["cuda:0"] = FULL
    assert devices.decide().problems[0].kind == "busy"
    machine.faults.clear()
    assert devices.decide().device.type == "cuda"


def test_the_trial_works_wherever_it_is_called_and_draws_no_random_numbers():
    state = torch.get_rng_state()
    with torch.inference_mode():
        assert gpus.tiny_step("cpu").abs().min() > 0.1
    assert torch.get_rng_state().equal(state)


@pytest.mark.parametrize("name", ["cuda:63", "tpu"])
def test_an_absent_device_is_refused_by_name(name):
    with pytest.raises(InputError, match=f"'{name}'.*Choose from: auto, .*cpu"):
        train(RunConfig(), device=name)


def test_only_a_large_step_goes_to_mps_unless_it_is_asked_for(machine):
    machine.with_mps()
    quick, large = RunConfig().resolve(), RunConfig(hidden=390, batch_size="full").resolve()
    assert device_for(quick).device.type == "cpu"
    assert device_for(large).device.type == device_for(quick, "mps").device.type == "mps"


def test_tf32_is_turned_off_and_recorded(machine):
    machine.with_cuda(1)
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = True
    assert devices.describe(torch.device("cuda"))["tf32"] is True
    assert devices.prepare().describe()["tf32"] is False
    assert not torch.backends.cudnn.allow_tf32


def test_workers_take_the_working_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(devices, "usable_gpus", lambda: ("cuda:0", "cuda:2"))
    assert [devices.for_worker(slot, "auto") for slot in range(3)] == ["cuda:0", "cuda:2", "cuda:0"]
    assert [devices.for_worker(1, name) for name in ("cpu", "cuda:0")] == ["cpu", "cuda:0"]


@pytest.mark.parametrize(("fault", "expected"), [("card", ("cuda:0", "cuda:2")), ("driver", ())])
def test_workers_get_no_gpu_that_is_only_counted(fault, expected, machine, monkeypatch, capsys):
    def run_here(command, **options):
        exec(command[-1], {})
        return subprocess.CompletedProcess(command, 0, capsys.readouterr().out.encode())

    machine.with_tool().with_cuda(3, start_error=OLD_DRIVER if fault == "driver" else None)
    machine.faults["cuda:1"] = NO_KERNELS
    monkeypatch.setattr(subprocess, "run", run_here)
    assert devices.usable_gpus() == expected
    assert devices.for_worker(1, "auto") == (expected[1] if expected else "auto")


def test_listing_the_gpus_keeps_torch_out_of_the_caller(machine):
    machine.with_tool()
    code = "import sys; from irm_core.common import devices; devices.usable_gpus(); "
    said = subprocess.check_output([sys.executable, "-c", code + "print('torch' in sys.modules)"])
    assert said.strip() == b"False"
