"""From pictures and their arrangement to environments: cached features, or streamed pixels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from irm_core.datasets.base import AGREE, DISAGREE, Task
from irm_core.datasets.environments import (
    Data,
    DomainSet,
    Environment,
    EvaluationSet,
    ShiftSet,
    TensorEnvironment,
)
from irm_core.datasets.images.arrangement import Arrangement, Examples
from irm_core.datasets.images.features import features_of
from irm_core.datasets.images.pictures import Pictures
from irm_core.datasets.images.streaming import Stream, StreamedEnvironment
from irm_core.models.backbones import weights_notes
from irm_core.models.kinds import Kind
from irm_core.progress import Observer

# Standardised features would start the MLP with large logits; this spread suits its usual rates.
FEATURE_SPREAD = 0.2
# Some features hardly ever fire in training. Dividing by their own spread would blow them up.
LEAST_RELATIVE_SPREAD = 0.1


def assemble(
    config: Task,
    kind: Kind,
    pictures: Pictures,
    arrangement: Arrangement,
    device: torch.device,
    observer: Observer,
) -> Data:
    inputs_of, scaling = None, None
    if kind.frozen:
        inputs_of, scaling = _scaled_features(
            pictures, arrangement, config.backbone, device, observer
        )

    parts = [*arrangement.train, *arrangement.test.values()]
    stream = Stream(pictures, sum(map(len, parts)), device)

    def environment(examples: Examples) -> Environment:
        rows = [row for row, _ in examples]
        labels = torch.tensor([label for _, label in examples], device=device)
        if inputs_of is None:
            return StreamedEnvironment(
                stream, rows, labels, config.seed if config.augment else None
            )
        return TensorEnvironment(inputs_of(rows).to(device), labels)

    data = data_of(config, arrangement, environment, (3, *pictures.size))
    notes = data.notes + (weights_notes(config.backbone) if kind.pretrained else ())
    return replace(data, notes=notes, scaling=scaling, pixel_range=pictures.pixel_range)


def data_of(
    config: Task,
    arrangement: Arrangement,
    environment: Callable[[Examples], Environment],
    input_shape: tuple[int, ...],
) -> Data:
    def attributes(examples: Examples) -> Tensor:
        return torch.tensor([arrangement.attributes[row] for row, _ in examples])

    def with_units(examples: Examples) -> Environment:
        made = environment(examples)
        if arrangement.units:
            made.units = torch.tensor([arrangement.units[row] for row, _ in examples])
        return made

    def for_training(examples: Examples) -> Environment:
        made = with_units(examples)
        if arrangement.attributes:
            made.attributes = attributes(examples).to(made.labels.device)
        return made

    def evaluation_set(parts: Mapping[str, Examples]) -> EvaluationSet:
        environments = {name: with_units(examples) for name, examples in parts.items()}
        if config.train_betas is None:
            return DomainSet(environments, config.held_out, arrangement.label_names)
        order = torch.arange(len(parts[AGREE]))
        pairing = (order, order) if arrangement.repainted else None
        noise = config.label_noise or 0.0
        return ShiftSet(
            environments[AGREE],
            environments[DISAGREE],
            noise,
            pairing,
            arrangement.label_names,
            arrangement.attribute_names,
            (attributes(parts[AGREE]), attributes(parts[DISAGREE]))
            if arrangement.attributes
            else None,
        )

    return Data(
        train=[for_training(examples) for examples in arrangement.train],
        validation=evaluation_set(arrangement.validation),
        test=evaluation_set(arrangement.test),
        input_shape=input_shape,
        classes=len(arrangement.label_names),
        notes=arrangement.notes,
        drawn_betas=arrangement.drawn_betas,
    )


def _scaled_features(
    pictures: Pictures,
    arrangement: Arrangement,
    backbone: str | None,
    device: torch.device,
    observer: Observer,
) -> tuple[Callable[[Sequence[int]], Tensor], Tensor]:
    """A function from rows to their features, and the scaling, which only training rows decide."""
    parts = [*arrangement.train, *arrangement.validation.values(), *arrangement.test.values()]
    used = {row for examples in parts for row, _ in examples}
    if arrangement.repainted:
        # Rows 2i and 2i + 1 are one image's two versions. With both, no seed or β waits again.
        used |= {row ^ 1 for row in used}
    place = {row: index for index, row in enumerate(sorted(used))}
    features = features_of(pictures, list(place), device, observer, backbone)

    trained_on = features[[place[row] for examples in arrangement.train for row, _ in examples]]
    spread = trained_on.std(dim=0, correction=0)
    spread = spread.clamp(min=LEAST_RELATIVE_SPREAD * float(spread.mean()) or 1.0)
    scaling = torch.stack([trained_on.mean(dim=0), FEATURE_SPREAD / spread])
    features.sub_(scaling[0]).mul_(scaling[1])
    return lambda rows: features[[place[row] for row in rows]], scaling
