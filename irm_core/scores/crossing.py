"""Test images that were scored with each of two shortcuts agreeing and disagreeing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from irm_core.common import InputError, checks
from irm_core.scores import intervals
from irm_core.scores.intervals import Interval
from irm_core.scores.uncertainty import LineUncertainty

CORNERS = tuple(product((0, 1), repeat=2))
"""The β of the first shortcut and of the second, in each of the four passes."""
PATTERNS = tuple(product((0, 1), repeat=len(CORNERS)))
"""The ways in which an image can be wrong (0) or right (1) in those passes."""


@dataclass(frozen=True)
class Crossing:
    names: tuple[str, str]
    betas: tuple[float, float]
    """The mean training β of each shortcut."""
    patterns: tuple[int, ...]
    """How many images had each of PATTERNS, by their clean labels."""

    def outcomes(self, varied: int) -> Iterator[tuple[tuple[int, int], tuple[int, int], int]]:
        """Whether images were right with this shortcut agreeing and disagreeing, and how many.

        The first pair is with the other shortcut agreeing, and the second with it disagreeing.
        """
        for (both, first, second, neither), images in zip(PATTERNS, self.patterns, strict=True):
            if varied == 0:
                yield (both, second), (first, neither), images
            else:
                yield (both, first), (second, neither), images

    def pairs(self, varied: int, label_noise: float) -> dict[tuple[int, int], int]:
        """The expected number of images with each pair, if the other shortcut is as in training."""
        beta = self.betas[1 - varied]
        against_clean = beta + label_noise - 2 * beta * label_noise
        expected = defaultdict[tuple[int, int], float](float)
        for helped, misled, images in self.outcomes(varied):
            expected[helped] += (1 - against_clean) * images
            expected[misled] += against_clean * images
        return {pair: round(images) for pair, images in expected.items()}

    def to_dict(self) -> dict[str, Any]:
        return {name: list(values) for name, values in vars(self).items()}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Crossing:
        first, second = values["names"]
        if not (isinstance(first, str) and isinstance(second, str)):
            raise InputError("the names of its shortcuts must be text")
        one, other = (checks.number("Each mean β", beta, 0, 1) for beta in values["betas"])
        patterns = tuple(checks.whole("Each pattern", n, 0, 10**12) for n in values["patterns"])
        if len(patterns) != len(PATTERNS) or not any(patterns):
            raise InputError("its patterns are no counts of test images")
        return cls((first, second), (one, other), patterns)


@dataclass(frozen=True)
class CrossedLine(LineUncertainty):
    """Accuracy as one shortcut's β varies, while the other's is `held_at`."""

    crossing: Crossing
    varied: int
    held_at: float
    noise: float
    """The labels'. It is applied to each image here, so the base class sees none."""

    def value(self, plus: float, minus: float) -> float:
        """plus · A₊ + minus · A₋."""
        total = sum(own * images for own, images in self._by_image(plus, minus))
        return total / sum(self.crossing.patterns)

    def _sum(self, plus: float, minus: float) -> Interval:
        return intervals.mean_of_outcomes(self._by_image(plus, minus))

    def _least_error(self, beta: float) -> float:
        return 1 - max(own for own, _ in self._by_image(1 - beta, beta))

    def _by_image(self, plus: float, minus: float) -> list[tuple[float, int]]:
        def mixed(helped: tuple[int, int], misled: tuple[int, int]) -> float:
            # A flipped label turns both shortcuts round, and a right answer into a wrong one.
            def side(own: int) -> float:
                kept = (1 - self.held_at) * helped[own] + self.held_at * misled[own]
                turned = (1 - self.held_at) * misled[1 - own] + self.held_at * helped[1 - own]
                return (1 - self.noise) * kept + self.noise * (1 - turned)

            return plus * side(0) + minus * side(1)

        return [(mixed(a, b), images) for a, b, images in self.crossing.outcomes(self.varied)]
