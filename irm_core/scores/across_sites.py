"""A method's score at sites that it never saw, and whether it is above another method's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata, t

from irm_core.common.lazy import Floats
from irm_core.scores.intervals import TAIL, Interval


@dataclass(frozen=True, eq=False)
class SiteScore:
    """Of one site. To first order, its error is the sum of the rows' influences."""

    by_seed: Floats
    influences: Floats
    """Of each row, as a mean over the seeds."""
    units: NDArray[np.int64] | None

    @property
    def mean(self) -> float:
        return float(self.by_seed.mean())

    @classmethod
    def of_answers(
        cls, right: NDArray[np.bool_], strata: NDArray[np.int64], units: NDArray[np.int64] | None
    ) -> Self:
        """The mean of the strata's accuracies. `right` has a row for each seed."""
        strata = np.unique(strata, return_inverse=True)[1]
        sizes, each = np.bincount(strata), right.mean(axis=0)
        weights = 1 / (len(sizes) * sizes[strata])
        centred = each - (np.bincount(strata, each) / sizes)[strata]
        return cls(right @ weights, weights * centred, units)

    @classmethod
    def of_ranking(
        cls, logits: Floats, is_second: NDArray[np.bool_], units: NDArray[np.int64] | None
    ) -> Self:
        """The AUC, from each row's place among those of the other label (DeLong et al., 1988)."""
        places, sizes = rankdata(logits, axis=1), np.bincount(is_second)[is_second.astype(int)]
        for side in (is_second, ~is_second):
            places[:, side] = (places[:, side] - rankdata(logits[:, side], axis=1)) / (~side).sum()
        in_order = np.where(is_second, places, 1 - places)
        by_seed = in_order[:, is_second].mean(axis=1)
        return cls(by_seed, (in_order.mean(axis=0) - by_seed.mean()) / sizes, units)


def difference(
    ours: Sequence[SiteScore], theirs: Sequence[SiteScore], comparisons: int = 1
) -> tuple[float, Interval]:
    """Of the means over these sites. Its 95% interval holds for so many comparisons at once."""
    first, second = (np.mean([site.by_seed for site in side], axis=0) for side in (ours, theirs))
    rows = np.concatenate([a.influences - b.influences for a, b in zip(ours, theirs, strict=True)])
    known = [site.units for site in ours if site.units is not None]
    by_unit = np.bincount(np.concatenate(known), rows) if known else rows
    people = len(np.unique(np.concatenate(known))) if known else len(rows)
    # Two more rows a site on which they differ, or a tiny site could look certain.
    padding = sum(2 / len(site.influences) ** 2 for site in ours)
    parts = [((by_unit @ by_unit + padding) / len(ours) ** 2, max(people - len(ours), 1))]

    # A seed gives two networks the same start and batches. A baseline has one fit.
    seeds = [first - second] if len(first) == len(second) else [first, second]
    parts += [(own.var(ddof=1) / len(own), len(own) - 1) for own in seeds if len(own) > 1]
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / own for part, own in parts)  # Welch and Satterthwaite
    mean, reach = float(first.mean() - second.mean()), t.isf(TAIL / comparisons, freedom)
    reach = float(reach * np.sqrt(variance))
    return mean, Interval(mean - reach, mean + reach).within(-1, 1)
