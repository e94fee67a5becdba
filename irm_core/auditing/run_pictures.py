"""A stored run's test pictures with its answers, as a table that can be scanned."""

import hashlib

import numpy as np
import pandas as pd
import torch

from irm_core import datasets
from irm_core.auditing import stressing
from irm_core.auditing.albums import Album
from irm_core.batches.predicting import predict
from irm_core.common import InputError
from irm_core.datasets.base import Pixels
from irm_core.datasets.domains.tree import Tree
from irm_core.datasets.environments import Data, ShiftSet
from irm_core.datasets.images.arrangement import TEST, TRAIN, VALIDATION, Arrangement
from irm_core.datasets.images.assembly import assemble
from irm_core.datasets.images.photographs import Photographs
from irm_core.datasets.images.pictures import Pictures
from irm_core.datasets.shifts.bundled import INKS
from irm_core.progress import Observer, reported
from irm_core.runs import Run
from irm_core.tables import Table, read_table
from irm_core.training.placing import device_for
from irm_core.training.recounting import check_data, network_of
from irm_core.training.scoring import parts_of

# A name that audits and training take as the unit.
_UNIT = "case_id"


def tested(run: Run, device_name: str, observer: Observer) -> tuple[Table, Album]:
    if reason := stressing.why_not(run, "scan"):
        raise InputError(reason)
    check_data(run)
    config, dataset = run.config, datasets.get(run.config.dataset)
    device, kind = device_for(config, device_name).device, dataset.network_of(config)
    if isinstance(dataset, Photographs):
        size = kind.input_size(dataset.image_size)
        pictures, arrangement = dataset.arrange(config, size, observer)
        data = assemble(config, kind, pictures, arrangement, device, observer)
        every = _listed(pictures, arrangement, dataset.found(config))
    else:
        data = dataset.load(config, device, observer)
        pictures, every = _drawn(data)
    network = network_of(run).to(device)
    parts = reported(parts_of(data.test), "Predicting", observer)
    answers = torch.cat([predict(network, part).cpu() for part in parts]).numpy()
    names = np.array(data.test.label_names or range(data.classes))
    every["label"] = names[every["label"]]
    frame = every[: len(answers)].drop(columns="split").assign(prediction=names[answers])
    source, places = f"run {run.id}", dict(zip(every["file"], every.pop("place"), strict=True))
    album = Album(source, pictures, places, read_table(every, name=source))
    return read_table(frame.drop(columns="place"), name=source), album


def _listed(pictures: Pictures, arrangement: Arrangement, files: object) -> pd.DataFrame:
    """The test pictures come first, in the order in which they are scored."""
    splits = {
        TEST: arrangement.test.values(),
        VALIDATION: arrangement.validation.values(),
        TRAIN: arrangement.train,
    }
    frame = pd.DataFrame(
        [
            (pictures.name(place), label, split, place)
            for split, parts in splits.items()
            for examples in parts
            for place, label in examples
        ],
        columns=["file", "label", "split", "place"],
    )
    places = frame["place"].to_numpy()
    if isinstance(files, Tree):
        domain_of = {file: name for name, own in files.domains.items() for file, _ in own}
        frame["environment"] = frame["file"].map(domain_of)
    if arrangement.attributes:
        codes = np.array(arrangement.attributes)[places]
        frame["attribute"] = np.array(arrangement.attribute_names)[codes]
    if arrangement.units or arrangement.repainted:
        frame[_UNIT] = np.array(arrangement.units)[places] if arrangement.units else places // 2
    return frame


def _drawn(data: Data) -> tuple[Pictures, pd.DataFrame]:
    """Of a bundled dataset, whose pictures are the network's inputs."""
    parts = parts_of(data.test)
    images = torch.cat([part.inputs(part.all_indices()).cpu() for part in parts])
    labels = torch.cat([part.labels.cpu() for part in parts]).numpy()
    places = np.arange(len(labels))
    frame = pd.DataFrame({"file": places.astype(str), "label": labels, "split": TEST})
    if isinstance(data.test, ShiftSet) and data.test.pairing:
        frame[_UNIT] = torch.cat([order.cpu().argsort() for order in data.test.pairing]).numpy()
    return _InMemory(images), frame.assign(place=places)


class _InMemory(Pictures):
    def __init__(self, images: torch.Tensor) -> None:
        """The two channels get the colours that every page gives them."""
        self.size = (images.shape[2], images.shape[3])
        self._pixels = (images.permute(0, 2, 3, 1) @ torch.tensor(INKS).float()).byte().numpy()

    def read(self, row: int) -> Pixels:
        return self._pixels[row]

    def key(self, row: int) -> str:
        return hashlib.sha256(self.read(row).tobytes()).hexdigest()[:16]
