"""Shifts of photographs, by torchvision's transforms, on a sample of the test images."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional as transforms

from irm_core.auditing.stressing.result import UNSHIFTED
from irm_core.auditing.stressing.trial import PICTURES, Change, Trial, noise
from irm_core.common import plurals
from irm_core.datasets.base import AGREE, DISAGREE, Pixels, Task
from irm_core.datasets.caching import digest
from irm_core.datasets.environments import Environment
from irm_core.datasets.images.arrangement import Arrangement, Examples
from irm_core.datasets.images.assembly import data_of
from irm_core.datasets.images.photographs import Photographs
from irm_core.datasets.images.streaming import SCORED_PIXELS, as_images
from irm_core.progress import Observer
from irm_core.scores.evaluation import Score
from irm_core.training.scoring import score

DEGREES = (15, 30, 45)
DEVIATIONS = (0.05, 0.1, 0.2)
# In percent of the shorter side, since datasets differ in size.
BLURS = (1, 2, 4)
MOVES = (5, 10, 20)


def trials(
    dataset: Photographs,
    config: Task,
    model: nn.Module,
    device: torch.device,
    sample: int,
    observer: Observer,
) -> tuple[list[Trial], str]:
    """The trials, and a sentence on what they score."""
    size = dataset.network_of(config).input_size(dataset.image_size)
    pictures, arrangement = dataset.arrange(config, size, observer)
    tested = dict(arrangement.test)
    if config.held_out in tested:
        tested = {config.held_out: tested[config.held_out]}
    chosen = _sampled(arrangement, tested, sample)
    sampled = replace(arrangement, train=[], validation=chosen, test=chosen)
    pixels = {row: pictures.read(row) for examples in chosen.values() for row, _ in examples}
    shown = sorted(pixels, key=digest)[:PICTURES]

    def images(rows: Sequence[int]) -> Tensor:
        return as_images(torch.from_numpy(np.stack([pixels[row] for row in rows])))

    def measure(change: Change) -> tuple[Score, Sequence[Pixels]]:
        class Shifted(Environment):
            resident, rows_at_once = False, max(1, SCORED_PIXELS // (size[0] * size[1]))

            def __init__(self, examples: Examples) -> None:
                self.rows = [row for row, _ in examples]
                self.labels = torch.tensor([label for _, label in examples], device=device)

            def inputs(self, indices: Tensor) -> Tensor:
                return change(images([self.rows[index] for index in indices.tolist()])).to(device)

        found = score(model, data_of(config, sampled, Shifted, (3, *size)).test)
        return found, list((255 * change(images(shown))).round().byte().permute(0, 2, 3, 1).numpy())

    found = [
        Trial(shift, level, title, partial(measure, change))
        for shift, level, title, change in _shifts(min(size))
    ]
    return found, _scope(config, arrangement, tested, chosen)


def _shifts(side: int) -> list[tuple[str, float, str, Change]]:
    def rotated(degrees: float) -> Change:
        return partial(transforms.rotate, angle=degrees, interpolation=InterpolationMode.BILINEAR)

    def blurred(percent: float) -> Change:
        deviation = percent * side / 100
        width = 2 * max(1, round(3 * deviation)) + 1
        along, across = (
            partial(transforms.gaussian_blur, kernel_size=kernel, sigma=[deviation] * 2)
            for kernel in ([width, 1], [1, width])
        )
        return lambda images: across(along(images))  # far cheaper than one square kernel

    def moved(percent: float) -> Change:
        by = [round(percent * side / 100)] * 2
        return partial(transforms.affine, angle=0, translate=by, scale=1, shear=[0, 0])

    grey = partial(transforms.rgb_to_grayscale, num_output_channels=3)
    return [
        (UNSHIFTED, 0, "No shift", torch.clone),
        ("grey", 1, "Colour removed", grey),
        ("unseen", 180, "Opposite hues", partial(transforms.adjust_hue, hue_factor=0.5)),
        *(("rotation", n, f"Rotated by {n}°", rotated(n)) for n in DEGREES),
        *(("noise", n, f"Noise of {n:g}", noise(n)) for n in DEVIATIONS),
        *(("blur", n, f"Blur of {n}%", blurred(n)) for n in BLURS),
        *(("translation", n, f"Moved by {n}%", moved(n)) for n in MOVES),
    ]


def _sampled(
    arrangement: Arrangement, parts: dict[str, Examples], sample: int
) -> dict[str, Examples]:
    """The same for every run on this data. Labels keep their shares, and none is left out."""
    if arrangement.repainted:
        places = _places(parts[AGREE], sample / len(parts[AGREE]))
        return {name: [examples[place] for place in places] for name, examples in parts.items()}
    share = sample / sum(map(len, parts.values()))
    if parts.keys() != {AGREE, DISAGREE}:
        return {name: [own[n] for n in _places(own, share)] for name, own in parts.items()}
    # The two sides count equally at β = 0.5, so the rarer gets half of a label's images if it can.
    sides = {name: _by_label(examples) for name, examples in parts.items()}
    chosen: dict[str, Examples] = {name: [] for name in parts}
    for label in sorted({label for side in sides.values() for label in side}):
        rarer, commoner = sorted(parts, key=lambda name: len(sides[name][label]))
        wanted = max(2, round(share * sum(len(side[label]) for side in sides.values())))
        taken = len(sides[rarer][label]) if share >= 1 else wanted // 2
        few = sides[rarer][label][:taken]
        for name, places in ((rarer, few), (commoner, sides[commoner][label][: wanted - len(few)])):
            chosen[name] += [parts[name][place] for place in places]
    return chosen


def _by_label(examples: Examples) -> dict[int, list[int]]:
    """The places of each label's examples, in a random order that never changes."""
    places = defaultdict(list)
    for place in sorted(range(len(examples)), key=digest):
        places[examples[place][1]].append(place)
    return places


def _places(examples: Examples, share: float) -> list[int]:
    parts = _by_label(examples).values()
    return [place for part in parts for place in part[: max(1, round(share * len(part)))]]


def _scope(
    config: Task, arrangement: Arrangement, tested: dict[str, Examples], chosen: dict[str, Examples]
) -> str:
    copies = 2 if arrangement.repainted else 1
    used, total = (sum(map(len, parts.values())) // copies for parts in (chosen, tested))
    among = plurals.count(total, "test image")
    images = f"all {among}" if used == total else f"a fixed sample of {used:,} of the {among}"
    if config.train_betas:
        return f"Accuracy at β = 0.5, on {images}."
    if config.held_out in tested:
        return f"Accuracy on the held-out domain, {config.held_out}, on {images}."
    return f"No domain was held out, so this is the mean accuracy of the domains, on {images}."
