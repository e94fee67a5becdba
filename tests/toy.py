"""Small made-up data, for tests that need other shapes than Colored-MNIST's."""

import torch

from irm_core import RunConfig
from irm_core.datasets.environments import Data, DomainSet, TensorEnvironment
from irm_core.training.trainer import Trainer

CPU = torch.device("cpu")
FEATURES = 6


def environment(size, classes, seed, device=CPU):
    """The label shows in one input, more clearly in some environments than in others."""
    source = torch.Generator().manual_seed(seed)
    labels = torch.randint(classes, (size,), generator=source)
    inputs = torch.randn(size, FEATURES, generator=source)
    inputs[torch.arange(size), labels] += 3 + seed % 3
    return TensorEnvironment(inputs.view(size, 2, 3).to(device), labels.to(device))


def data(classes=2, sizes=(12, 12), device=CPU):
    train = [environment(size, classes, seed, device) for seed, size in enumerate(sizes)]
    validation = DomainSet({"validation": environment(200, classes, 100, device)})
    test = DomainSet({"test": environment(200, classes, 200, device)})
    return Data(train, validation, test, (2, 3), classes)


def config(method, **fields):
    """Independent of the tuned presets, which may change."""
    usual = {"hidden": 5, "batch_size": "full", "steps": 10, "lr": 0.01, "l2": 1e-3}
    penalty = {"penalty_weight": 10.0, "warmup": 0.3, "loss_gain": 1.0}
    return RunConfig(method=method, **usual | penalty | fields).resolve()


def trainer(method, classes=2, sizes=(12, 12), device=CPU, **fields):
    return Trainer(config(method, **fields), data(classes, sizes, device), device)
