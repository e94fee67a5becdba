"""The audit of a PyTorch model on the test images of a built-in dataset."""

import numpy as np
import pandas as pd
import torch
from torch import nn

from irm_core import datasets
from irm_core.auditing import counting
from irm_core.auditing.result import Audit
from irm_core.batches.predicting import predict
from irm_core.common import InputError, describe
from irm_core.config import DATA_FIELDS, RunConfig
from irm_core.config.run_config import DATASET_OPTIONS
from irm_core.datasets.environments import Data, DomainSet
from irm_core.progress import ignore
from irm_core.training import scoring


def audit_model(model: nn.Module, dataset: str | RunConfig | None) -> Audit:
    config = _config(dataset)
    data, source = _load(model, config), f"{type(model).__name__} on {config.dataset}"
    return counting.audit_of(source, scoring.score(_Checked(model, data.classes), data.test))


def predictions_of(model: nn.Module, dataset: str | RunConfig | None) -> pd.DataFrame:
    """Labels are clean. The attribute is the label where it agrees, and else the next class."""
    data = _load(model, _config(dataset))
    test, checked = data.test, _Checked(model, data.classes)
    parts = scoring.parts_of(test)
    labels = torch.cat([part.labels for part in parts]).cpu().numpy()
    answers = torch.cat([predict(checked, part) for part in parts]).cpu().numpy()
    places = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    found = pd.DataFrame({"label": labels, "prediction": answers})
    if isinstance(test, DomainSet):
        return found.assign(environment=np.array(list(test.domains))[places])
    return found.assign(attribute=(labels + places) % data.classes)


def _config(dataset: str | RunConfig | None) -> RunConfig:
    if not isinstance(dataset, RunConfig):
        dataset = RunConfig.of_dataset(dataset or RunConfig.dataset)
    # Only the task counts: the model may come from a plugin that is not loaded.
    task = ("dataset", *DATA_FIELDS, "train_betas", "label_noise", "held_out", "environment_size")
    kept = {name: getattr(dataset, name) for name in (*task, *DATASET_OPTIONS, "seed", "network")}
    if datasets.get(dataset.dataset).network_of(dataset).frozen:
        kept["network"] = "resnet18"  # the same images, and not their cached features
    return RunConfig(**kept, method="erm").resolve()


def _load(model: nn.Module, config: RunConfig) -> Data:
    device = next((weight.device for weight in model.parameters()), torch.device("cpu"))
    return datasets.get(config.dataset).load(config, device, ignore)


class _Checked(nn.Module):
    """Says what is wrong with a model that does not turn these images into logits."""

    def __init__(self, model: nn.Module, classes: int) -> None:
        super().__init__()
        self.model, self.classes = model, classes

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        count, shape = len(images), "×".join(map(str, images.shape[1:]))
        try:
            logits = self.model(images)
        except RuntimeError as error:
            raise InputError(
                f"The model failed on images of shape N×{shape}. {describe(error)}"
            ) from error
        allowed = [(count, self.classes), *([(count,), (count, 1)] * (self.classes == 2))]
        got = tuple(logits.shape) if isinstance(logits, torch.Tensor) else type(logits).__name__
        if got not in allowed:
            raise InputError(
                f"For {count} images the model must return logits of shape "
                f"{' or '.join(map(str, allowed))}; got {got}."
            )
        if logits.isnan().any():
            raise InputError("The model returned NaN for some images.")
        return logits.reshape(count, -1)
