import importlib
import shutil
from types import SimpleNamespace

import pytest

import irm_core
from irm_core.training import checkup
from tests.commands import irm_lab
from tests.machine.stand_ins import NO_KERNELS, OLD_DRIVER

real_step_ms = checkup._step_ms


@pytest.fixture(autouse=True)
def quick_and_roomy(monkeypatch):
    importlib.import_module("torchvision")  # it inspects what the stand-ins replace
    monkeypatch.setattr(checkup, "_step_ms", lambda name: 1.0)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=5e10))


def only_problem(status=0):
    result = irm_lab("doctor", "--json")
    assert (result.status, result.err) == (status, "")
    (problem,) = result.json["problems"]
    return SimpleNamespace(**problem, device=result.json["device"])


def test_no_gpu_is_no_problem(machine, cache, store, monkeypatch):
    monkeypatch.setattr(checkup, "_step_ms", real_step_ms)
    found = irm_core.doctor()
    assert (found.device, found.reason, found.problems) == ("cpu", "No GPU was found.", ())
    assert (found.cache, found.free_gb) == (str(cache), 50)
    assert found.versions["irm-lab"] == irm_core.__version__
    assert found.step_ms["cpu"] > 0
    assert store.runs() == []


def test_a_working_gpu_is_named_and_timed_beside_the_cpu(machine):
    machine.with_tool().with_cuda(1)
    out = " ".join(irm_lab("doctor").out.split())
    assert "cuda:0 (Stand-in card). It is the first GPU that works." in out
    assert "1.0 ms on cuda:0, 1.0 ms on cpu" in out
    assert "nvidia-driver 550.54" in out
    assert out.endswith("No problems found.")


def test_a_cpu_only_build_beside_a_card(machine):
    machine.with_tool().with_cuda(0, build=None)
    assert only_problem().kind == "cpu-build"
    out = " ".join(irm_lab("doctor").out.split())
    assert "NVIDIA GPU here (NVIDIA GeForce RTX 4060), but this PyTorch is the CPU build" in out
    assert "To do Run `pip uninstall torch torchvision`, and install a CUDA build" in out


def test_a_cpu_only_build_alone_is_no_problem(machine):
    machine.with_cuda(0, build=None, start_error="Torch not compiled with CUDA enabled")
    assert irm_core.doctor().problems == ()


@pytest.mark.filterwarnings("error:CUDA initialization")
def test_an_old_driver(machine):
    machine.with_tool().with_cuda(1, start_error=OLD_DRIVER)
    problem = only_problem()
    assert (problem.kind, problem.device) == ("old-driver", "cpu")
    assert "CUDA 13.0, and NVIDIA's driver 550.54 is too old" in problem.cause
    assert problem.remedy.startswith("Update the driver")


@pytest.mark.parametrize(("capability", "age"), [((6, 1), "an older"), ((12, 0), "a newer")])
def test_an_unsupported_card(capability, age, machine):
    machine.with_tool().with_cuda(1, capability=capability).faults["cuda:0"] = NO_KERNELS
    problem = only_problem()
    assert (problem.kind, problem.device) == ("unsupported-card", "cpu")
    assert "The card is sm_{}{}, and the build serves sm_75".format(*capability) in problem.cause
    assert f"{age} version of CUDA" in problem.remedy


def test_a_driver_that_does_not_answer(machine):
    machine.with_tool("Failed to initialize NVML: Driver/library version mismatch", status=18)
    assert "version mismatch" in only_problem().cause


def test_hidden_gpus_are_no_problem(machine, monkeypatch):
    machine.with_tool()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    found = irm_core.doctor()
    assert (found.reason, found.problems) == ("CUDA_VISIBLE_DEVICES hides every GPU.", ())


@pytest.mark.parametrize(("library", "status"), [("torch", 1), ("torchvision", 0)])
def test_a_library_that_does_not_load(library, status, machine, monkeypatch):
    def load(name, real=importlib.import_module):
        if name == library:
            raise OSError("[WinError 126] The specified module could not be found.")
        return real(name)

    monkeypatch.setattr(checkup, "importlib", SimpleNamespace(import_module=load))
    assert only_problem(status).cause.startswith(f"{library} does not load: OSError: [WinError")
    assert "Problem" in irm_lab("doctor").out


def test_a_cache_that_cannot_be_written_or_is_nearly_full(machine, cache, monkeypatch):
    cache.write_text("a file, where a folder should be", encoding="utf-8")
    assert "IRM_LAB_CACHE" in only_problem(status=1).remedy
    cache.unlink()
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=3e8))
    assert "only 0.3 GB free" in only_problem().cause
