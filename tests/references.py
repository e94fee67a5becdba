"""Each objective the slow, obvious way: nested autograd and a loop over examples."""

import itertools

import torch
from torch.nn import functional


def loss(logits, labels):
    if logits.shape[1] == 1:
        return functional.binary_cross_entropy_with_logits(logits[:, 0], labels.to(logits.dtype))
    return functional.cross_entropy(logits, labels)


def risk(features, labels, weight, bias):
    return loss(features @ weight.T + bias, labels)


def head_gradient(features, labels, weight, bias):
    weight, bias = (p if p.requires_grad else p.clone().requires_grad_() for p in (weight, bias))
    gradients = torch.autograd.grad(
        risk(features, labels, weight, bias), [weight, bias], create_graph=True
    )
    return torch.cat([gradients[0], gradients[1][:, None]], dim=1)


def scale_gradient(features, labels, weight, bias, at=1.0):
    scale = torch.tensor(float(at), dtype=features.dtype, requires_grad=True)
    scaled = loss(scale * (features @ weight.T + bias), labels)
    return torch.autograd.grad(scaled, scale, create_graph=True)[0]


def per_example(statistic, features, labels, *rest):
    return [statistic(features[[i]], labels[[i]], *rest) for i in range(len(labels))]


def squared(statistic, batch, *rest, unbiased):
    if not unbiased:
        return statistic(*batch, *rest).square().sum()
    pairs = itertools.combinations(per_example(statistic, *batch, *rest), 2)
    return mean((a * b).sum() for a, b in pairs)


def mean(values):
    return torch.stack(list(values)).mean(dim=0)


def irmv1(batches, head, unbiased):
    return mean(squared(scale_gradient, batch, *head, unbiased=unbiased) for batch in batches)


def irmv0(batches, head, unbiased):
    return mean(squared(head_gradient, batch, *head, unbiased=unbiased) for batch in batches)


def rex(batches, head, unbiased):
    """The variance is the mean square less the square of the mean, written out term by term."""
    risks = [risk(*batch, *head) for batch in batches]
    squares = [squared(risk, batch, *head, unbiased=unbiased) for batch in batches]
    products = sum(a * b for a, b in itertools.permutations(risks, 2))
    return mean(squares) - (sum(squares) + products) / len(batches) ** 2


def birm(batches, head, unbiased, multipliers):
    return mean(
        squared(scale_gradient, batch, *head, at, unbiased=unbiased)
        for batch, draws in zip(batches, multipliers, strict=True)
        for at in draws.flatten()
    )


def gradient_variance(batch, head, correction=0):
    return torch.stack(per_example(head_gradient, *batch, *head)).var(dim=0, correction=correction)


def fishr(batches, head, unbiased, orders):
    if unbiased:
        halves = [
            [gradient_variance((h[rows], y[rows]), head, 1) for rows in order.tensor_split(2)]
            for (h, y), order in zip(batches, orders, strict=True)
        ]
        first, second = zip(*halves, strict=True)
    else:
        first = second = [gradient_variance(batch, head) for batch in batches]
    return sum(
        ((a - mean(first)) * (b - mean(second))).sum() for a, b in zip(first, second, strict=True)
    )


def consensus(batches, head, rate, steps, decay=0.0):
    heads = []
    for batch in batches:
        weight, bias = head
        for _ in range(steps):
            gradient = head_gradient(*batch, weight, bias)
            gradient = gradient + decay * torch.cat([weight, bias[:, None]], dim=1)
            weight, bias = weight - rate * gradient[:, :-1], bias - rate * gradient[:, -1]
        heads.append((weight, bias))
    return mean(weight for weight, _ in heads), mean(bias for _, bias in heads)
