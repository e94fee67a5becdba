"""Machines that we do not have, as PyTorch and nvidia-smi would present them."""

import sys
import warnings

import pytest
import torch

from irm_core.common import devices, gpus

# PyTorch's own words.
NO_DRIVER = "Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU"
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12040). Please update"
NO_KERNELS = "CUDA error: no kernel image is available for execution on the device\nFor debugging"
FULL = "CUDA error: out of memory"
FULL_FOR_CUBLAS = "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"


class Machine:
    def __init__(self, patch, folder):
        self.patch, self.folder = patch, folder
        self.faults = {}
        """What a step on each device raises."""
        self.current = "cuda:0"
        real_step = gpus.tiny_step

        def step(name):
            if name in self.faults:
                raise RuntimeError(self.faults[name])
            return real_step("cpu")

        patch.setattr(gpus, "tiny_step", step)
        patch.setattr(gpus, "_passed", set())
        patch.setenv("PATH", str(folder))
        patch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        self.with_mps(False).with_cuda(0, start_error=NO_DRIVER)

    def with_tool(self, says="NVIDIA GeForce RTX 4060, 550.54", status=0):
        if sys.platform == "win32":
            pytest.skip("the stand-in for nvidia-smi is a shell script")
        tool = self.folder / "nvidia-smi"
        tool.write_text(f'#!/bin/sh\necho "{says}"\nexit {status}\n', encoding="utf-8")
        tool.chmod(0o755)
        return self

    def with_cuda(self, count, *, build="13.0", start_error=None, capability=(8, 9)):
        def start():
            if start_error:
                raise RuntimeError(start_error)

        def is_available():
            if start_error == OLD_DRIVER:
                warnings.warn(f"CUDA initialization: {OLD_DRIVER}", stacklevel=1)
            return bool(count and not start_error)

        self.patch.setattr(torch.version, "cuda", build)
        for name, value in {
            "init": start,
            "set_device": lambda device: setattr(self, "current", str(device)),
            "is_available": is_available,
            "is_initialized": lambda: False,
            "device_count": lambda: count,  # it asks the driver, however old
            "get_device_name": lambda device: "Stand-in card",
            "get_device_capability": lambda device: capability,
            "get_arch_list": lambda: ["sm_75", "sm_90", "sm_100"],
        }.items():
            self.patch.setattr(torch.cuda, name, value)
        return self

    def with_mps(self, present=True):
        self.patch.setattr(torch.backends.mps, "is_available", lambda: present)
        return self


def forget():
    for remembering in (gpus.nvidia_driver, devices._tried_elsewhere, devices.warn_once):
        remembering.cache_clear()
