"""Colored-MNIST with a second shortcut: a bright block in one of the two top corners."""

from __future__ import annotations

from statistics import fmean
from typing import Any

from irm_core.common import InputError, plurals
from irm_core.common.lazy import NDArray, np, torch
from irm_core.common.randomness import generator
from irm_core.datasets.base import Task
from irm_core.datasets.colored_mnist import ColoredMnist
from irm_core.datasets.environments import Environment, ShiftSet, TwoShortcutSet
from irm_core.datasets.shifts.bundled import PROBE_LABELS, Sheet
from irm_core.datasets.shifts.colouring import ColouredEnvironment, dealt_environments, flipped

USUAL_MARK_BETA = 0.15
MARK_NAMES = ("mark left", "mark right")
_MARK_SIDE = 2


class MarkedMnist(ColoredMnist):
    name = "marked-mnist"
    title = "Marked-MNIST"
    spurious_feature = "its colour, and a mark in a top corner"
    options = ("second_betas",)
    borrows_presets_of = ColoredMnist.name

    def defaults(self, config: Task) -> dict[str, Any]:
        usual = super().defaults(config)
        environments = len(config.train_betas or usual["train_betas"])
        return usual | {"second_betas": (USUAL_MARK_BETA,) * environments}

    def check(self, config: Task) -> None:
        super().check(config)
        environments = len(self.defaults(config)["second_betas"])
        if config.second_betas and len(config.second_betas) != environments:
            raise InputError(
                f"The mark needs one β for each training environment. There "
                f"{'is' if environments == 1 else 'are'} "
                f"{plurals.count(environments, 'environment')}, and the second shortcut's β has "
                f"{plurals.count(len(config.second_betas), 'value')}."
            )

    def with_marks(self, images: NDArray[Any], corners: NDArray[Any]) -> NDArray[Any]:
        marked = images.copy()
        marked[corners == 0, :_MARK_SIDE, :_MARK_SIDE] = 255
        marked[corners == 1, :_MARK_SIDE, -_MARK_SIDE:] = 255
        return marked

    def probe_sheets(self) -> list[Sheet]:
        wrong = tuple(1 - label for label in PROBE_LABELS)
        moved = self.with_marks(self.probe_images(), np.array(wrong))
        return [*super().probe_sheets(), Sheet("Both wrong", moved, wrong)]

    def training_environments(self, config: Task, device: torch.device) -> list[Environment]:
        """The digits, labels and colours are those of Colored-MNIST with the same seed."""
        images, clean = self.images("train")
        dealt = dealt_environments(torch.from_numpy(clean), config)
        source, environments = generator(config.seed, "marks"), list[Environment]()
        for (rows, colours, labels), beta in zip(dealt, config.second_betas or (), strict=True):
            corners = flipped(labels, beta, source)
            grey = torch.from_numpy(self.with_marks(images[rows.numpy()], corners.numpy()))
            made = ColouredEnvironment(grey, colours, labels, device)
            made.attributes = (2 * colours + corners)[made.order].to(device)
            environments.append(made)
        return environments

    def evaluation_set(
        self, images: NDArray[Any], clean: NDArray[Any], config: Task, device: torch.device
    ) -> ShiftSet:
        """Every image in both colours, with its mark in both corners."""

        def in_both_colours(corners: NDArray[Any]) -> ShiftSet:
            marked = self.with_marks(images, corners)
            return ColoredMnist.evaluation_set(self, marked, clean, config, device)

        betas = fmean(config.train_betas or ()), fmean(config.second_betas or ())
        source = generator(0, "evaluated marks")
        noisy = flipped(torch.from_numpy(clean), config.label_noise or 0.0, source)
        return TwoShortcutSet(
            **vars(in_both_colours(flipped(noisy, betas[1], source).numpy())),
            by_second=(in_both_colours(clean), in_both_colours(1 - clean)),
            names=("colour", "mark"),
            second_names=MARK_NAMES,
            betas=betas,
        )
