"""Invariance penalties for your own training loop, and the formulas that our methods share.

`irmv1`, `vrex`, `irmv0`, `fishr` and `coral` each take one batch of N rows and return a
differentiable scalar. `logits` is N×C, or N or N×1 for two classes; `labels` holds class numbers;
`environments` has a whole number for each row; `features` is the N×d input of the last layer.

Squaring a batch mean adds variance / B on average. With `unbiased`, the products of all pairs of
different examples are averaged instead, which can give a negative value. With `running`, the mean
is steadied by those of earlier batches, which suits small batches best.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from irm_core.common import InputError, checks
from irm_core.common.lazy import Tensor, torch

__all__ = ["Running", "coral", "fishr", "irmv0", "irmv1", "vrex"]

MOST_MEMORY = 0.999

Steady = Callable[[Tensor], Tensor]
"""From a batch mean to what a penalty takes in its place."""


class Running:
    """Moving averages of batch means. Make one for a training run, and pass it at every step.

    A penalty then has the value that the averages give, and the gradient of this batch's means.
    So the square of a mean g with the average m is m², and its gradient is that of 2·m·g.
    """

    def __init__(self, memory: float = 0.9) -> None:
        self.memory = checks.number("memory", memory, 0, MOST_MEMORY)
        self.averages: dict[Hashable, Tensor] = {}

    def steadied(self, mean: Tensor, key: Hashable) -> Tensor:
        """Advance the average under this key. The first starts as the mean itself."""
        fixed = mean.detach()
        self.averages[key] = fixed.lerp(self.averages.get(key, fixed), self.memory)
        return self.averages[key] + (mean - fixed)

    def in_turn(self) -> Steady:
        """For one step: the first mean that it is given has the first average, and so on."""
        places = itertools.count()
        return lambda mean: self.steadied(mean, next(places))

    def copy(self) -> Running:
        other = Running(self.memory)
        other.averages = dict(self.averages)
        return other


def irmv1(
    logits: Tensor,
    labels: Any,
    environments: Any,
    *,
    unbiased: bool = False,
    running: Running | None = None,
) -> Tensor:
    """The mean over environments of the risk's squared derivative by a scale on the logits."""
    (logits, targets), steady = _checked(logits, labels), _steadier(running, unbiased)
    slopes = scale_gradients(residuals(logits, targets), logits)
    parts = _by_environment(environments, slopes, least=1 + unbiased).items()
    terms = [squared_mean(own, unbiased, steady("irmv1", name)) for name, (own,) in parts]
    return _mean(terms, logits)


def vrex(
    logits: Tensor,
    labels: Any,
    environments: Any,
    *,
    unbiased: bool = False,
    running: Running | None = None,
) -> Tensor:
    """The variance of the environments' risks, with their number as its divisor."""
    (logits, targets), steady = _checked(logits, labels), _steadier(running, unbiased)
    parts = _by_environment(environments, losses(logits, targets), least=1 + unbiased)
    if not parts:
        return _mean([], logits)
    risks = torch.stack([steady("vrex", name)(own.mean()) for name, (own,) in parts.items()])
    return risk_variance(risks, [own for (own,) in parts.values()] if unbiased else ())


def irmv0(
    features: Tensor,
    logits: Tensor,
    labels: Any,
    environments: Any,
    *,
    unbiased: bool = False,
    running: Running | None = None,
) -> Tensor:
    """The mean over environments of the risk's squared gradient by the last layer and its bias."""
    steady = _steadier(running, unbiased)
    parts = _head_inputs(features, logits, labels, environments, least=1 + unbiased)
    terms = [
        squared_gradient(steady("irmv0", name)(mean_outer_product(*part)), *part, unbiased)
        for name, part in parts.items()
    ]
    return _mean(terms, logits)


def fishr(
    features: Tensor,
    logits: Tensor,
    labels: Any,
    environments: Any,
    *,
    running: Running | None = None,
) -> Tensor:
    """How far each environment's variance of the last layer's gradients is from their mean."""
    steady = _steadier(running, unbiased=False)
    parts = _head_inputs(features, logits, labels, environments, least=2)
    if not parts:
        return _mean([], logits)
    variances = [steady("fishr", name)(gradient_variance(*part)) for name, part in parts.items()]
    return variance_mismatch(torch.stack(variances)[:, None])


def coral(features: Tensor, environments: Any) -> Tensor:
    """How much the features' means and covariances differ, averaged over pairs of environments."""
    parts = _by_environment(environments, _checked_features(features), least=2).values()
    return moment_mismatch([own for (own,) in parts]) if len(parts) > 1 else _mean([], features)


# The formulas. B is one environment's batch size, and `…` stands for any leading dimensions.


def targets_of(labels: Tensor, logits: Tensor) -> Tensor:
    """…×B×C: the label itself for one logit, else one-hot."""
    column, count = labels.unsqueeze(-1), logits.shape[-1]
    if count > 1:
        column = column == torch.arange(count, device=column.device)
    return column.to(logits.dtype)


def losses(logits: Tensor, targets: Tensor) -> Tensor:
    """…×B: the cross-entropy of each example."""
    if logits.shape[-1] > 1:
        return -(logits.log_softmax(dim=-1) * targets).sum(dim=-1)
    functional = torch.nn.functional
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")[..., 0]


def residuals(logits: Tensor, targets: Tensor) -> Tensor:
    """…×B×C: the derivative of each example's loss by its logits."""
    return (logits.sigmoid() if logits.shape[-1] == 1 else logits.softmax(dim=-1)) - targets


def scale_gradients(residuals: Tensor, logits: Tensor) -> Tensor:
    """…×B: the derivative of each example's loss by a multiplier on its logits."""
    return (residuals * logits).sum(dim=-1)


def as_it_is(mean: Tensor) -> Tensor:
    return mean


def squared_mean(values: Tensor, unbiased: bool, steady: Steady = as_it_is) -> Tensor:
    """Of the last dimension."""
    mean = steady(values.mean(dim=-1))
    plain = mean * mean
    return plain - values.var(dim=-1) / values.shape[-1] if unbiased else plain


def mean_outer_product(residuals: Tensor, features: Tensor) -> Tensor:
    """C×(d+1): the mean over examples of r·(h, 1)ᵀ, without building one for each."""
    totals = torch.cat([residuals.T @ features, residuals.sum(dim=0)[:, None]], dim=1)
    return totals / residuals.shape[0]


def squared_gradient(mean: Tensor, residuals: Tensor, features: Tensor, unbiased: bool) -> Tensor:
    """The squared norm of the head's gradient `mean`, which the other two gave."""
    plain, count = mean.square().sum(), residuals.shape[0]
    if not unbiased:
        return plain
    own = residuals.square().sum(dim=1) * (features.square().sum(dim=1) + 1)
    return (count * plain - own.mean()) / (count - 1)


def risk_variance(risks: Tensor, losses: Sequence[Tensor] = ()) -> Tensor:
    """Given each environment's losses too, it is free of what sampling them adds."""
    variance = risks.var(correction=0)
    if not losses:
        return variance
    sampling_noise = torch.stack([own.var() / len(own) for own in losses]).mean(dim=0)
    return variance - (1 - 1 / len(losses)) * sampling_noise


def gradient_variance(residuals: Tensor, features: Tensor) -> Tensor:
    """C×(d+1), with divisor B."""
    second_moment = mean_outer_product(residuals * residuals, features * features)
    return second_moment - mean_outer_product(residuals, features).square()


def variance_mismatch(variances: Tensor) -> Tensor:
    """From environments × (1, or 2 independent halves) × C × (d+1)."""
    deviations = variances - variances.mean(dim=0)
    return (deviations[:, 0] * deviations[:, -1]).sum()


def moment_mismatch(features: Sequence[Tensor]) -> Tensor:
    """From each environment's B×d features. Covariances have divisor B − 1."""
    moments = []
    for own in features:  # `cov` would wait for the device, to check its arguments
        centred = own - (mean := own.mean(dim=0))
        moments.append((mean, centred.T @ centred / (len(own) - 1)))
    distances = [
        (first[0] - second[0]).square().mean() + (first[1] - second[1]).square().mean()
        for first, second in itertools.combinations(moments, 2)
    ]
    return torch.stack(distances).mean()


# A user's batch.


def _steadier(running: Running | None, unbiased: bool) -> Callable[[str, int], Steady]:
    """Each penalty and each environment has an average of its own."""
    if running is None:
        return lambda *_: as_it_is
    if not isinstance(running, Running):
        raise InputError(f"running must be a penalties.Running; got {checks.shown(running)}.")
    if unbiased:
        raise InputError("Choose the unbiased estimator or the running one, not both.")
    return lambda *key: partial(running.steadied, key=key)


def _checked(logits: Tensor, labels: Any) -> tuple[Tensor, Tensor]:
    """N×C logits, and their targets."""
    logits = _real("logits", logits)
    if logits.dim() not in (1, 2):
        raise InputError(f"logits must be N×C, or N for two classes; got {tuple(logits.shape)}.")
    logits = logits[:, None] if logits.dim() == 1 else logits
    labels, classes = _column("labels", labels, logits), max(logits.shape[1], 2)
    if (wrong := (labels < 0) | (labels >= classes)).any():
        raise InputError(f"labels must be from 0 to {classes - 1}; got {labels[wrong][0].item()}.")
    return logits, targets_of(labels, logits)


def _checked_features(features: Tensor) -> Tensor:
    if (features := _real("features", features)).dim() != 2:
        raise InputError(f"features must be N×d; got {tuple(features.shape)}.")
    return features


def _real(name: str, values: Tensor) -> Tensor:
    """Penalties are small differences, so half precision is widened."""
    if not (torch.is_tensor(values) and values.is_floating_point()):
        kind = getattr(values, "dtype", type(values).__name__)
        raise InputError(f"{name} must be a torch tensor of real numbers; got {kind}.")
    return values.to(torch.promote_types(values.dtype, torch.float32))


def _column(name: str, values: Any, beside: Tensor) -> Tensor:
    try:
        column = torch.as_tensor(getattr(values, "to_list", lambda: values)())
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must be whole numbers, one for each row: {error}") from error
    if tuple(column.shape) not in ((len(beside),), (len(beside), 1)):
        raise InputError(
            f"{name} must have one value for each of the {len(beside):,} rows; got shape "
            f"{tuple(column.shape)}."
        )
    if column.is_floating_point() and (wrong := column.frac() != 0).any():
        raise InputError(f"{name} must be whole numbers; got {column[wrong][0].item():g}.")
    return column.flatten().long().to(beside.device)


def _head_inputs(
    features: Tensor, logits: Tensor, labels: Any, environments: Any, least: int
) -> dict[int, tuple[Tensor, Tensor]]:
    """Each environment's residuals and features."""
    features, (logits, targets) = _checked_features(features), _checked(logits, labels)
    if len(features) != len(logits):
        raise InputError(f"features has {len(features):,} rows, and logits has {len(logits):,}.")
    parts = _by_environment(environments, residuals(logits, targets), features, least=least)
    return {name: (own, inputs) for name, (own, inputs) in parts.items()}


def _by_environment(environments: Any, *values: Tensor, least: int) -> dict[int, list[Tensor]]:
    """A shuffled batch may hold too few rows of a rare environment. It then sits this one out."""
    index = _column("environments", environments, values[0])
    names, sizes = (own.tolist() for own in index.unique(return_counts=True))
    parts = zip(names, index.argsort(stable=True).split(sizes), strict=True)
    return {name: [each[rows] for each in values] for name, rows in parts if len(rows) >= least}


def _mean(terms: Sequence[Tensor], origin: Tensor) -> Tensor:
    """With no terms, a zero that `backward` still accepts."""
    return torch.stack(list(terms)).mean() if terms else origin[:0].sum()
