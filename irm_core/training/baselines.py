"""Fitting a baseline with scikit-learn, and copying it into a network that answers alike."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from irm_core import methods
from irm_core.config import RunConfig
from irm_core.datasets.environments import Data
from irm_core.datasets.tabular.encoding import Encoder
from irm_core.methods.baselines import Boosting, Majority, Stable
from irm_core.models import building
from irm_core.models.kinds import Architecture
from irm_core.models.network import Network
from irm_core.models.trees import LEAVES, NODES, Trees
from irm_core.training import instability
from irm_core.training.pooled import Pooled

# On a smaller table, threads mostly wait for each other, and for minutes on a busy machine.
_SMALL = 5_000_000
_NEVER = -50.0
"""The logit of a label that no training row has."""


@torch.no_grad()
def fitted(config: RunConfig, data: Data, shape: Architecture) -> Network:
    """On the CPU, from the rows that any other method trains on."""
    method, rows = methods.get(config.method), Pooled.of(data.train)
    seen, counts = np.unique(rows.labels, return_counts=True)
    used = np.ones(rows.inputs.shape[1], bool)
    if method is Stable:
        columns = Encoder.from_json(data.encoder).spans(with_texts=False)
        found = instability.p_values(rows, columns)
        shape = replace(shape, left_out=tuple(n for n, p in found.items() if p < instability.LEVEL))
        used[[place for name in shape.left_out for place in columns[name]]] = False

    with threadpool_limits(torch.get_num_threads() if rows.inputs.size > _SMALL else 1):
        if method is Majority or len(seen) < 2 or not used.any():
            return _linear(shape, seen, np.zeros((len(seen), len(used))), np.log(counts))
        if method is Boosting:
            trees = HistGradientBoostingClassifier(max_leaf_nodes=LEAVES, random_state=config.seed)
            return _trees(shape, seen, trees.fit(rows.inputs, rows.labels))
        inputs = rows.inputs[:, used].astype(np.float64)
        model = LogisticRegression(max_iter=1000).fit(inputs, rows.labels)
    weights = np.zeros((len(model.coef_), len(used)))
    weights[:, used] = model.coef_
    return _linear(shape, seen, weights, model.intercept_)


def _linear(
    shape: Architecture, seen: NDArray[Any], weights: NDArray[Any], biases: NDArray[Any]
) -> Network:
    return _with_head(replace(shape, body="none"), seen, weights, biases)


def _with_head(
    shape: Architecture, seen: NDArray[Any], weights: NDArray[Any], biases: NDArray[Any]
) -> Network:
    """They have a row for each label that was seen, or of two labels only for the second."""
    every = np.zeros((shape.classes, weights.shape[1] + 1))
    every[:, -1] = _NEVER
    every[seen] = 0
    every[seen[-len(biases) :]] = np.column_stack([weights, biases])
    head = torch.from_numpy(every[1:] - every[:1] if shape.logits == 1 else every)
    network = building.build(shape, torch.Generator())
    network.head.weight.copy_(head[:, :-1])
    network.head.bias.copy_(head[:, -1])
    return network


def _trees(shape: Architecture, seen: NDArray[Any], model: Any) -> Network:
    """scikit-learn has no public view of these trees, so a test compares the answers."""
    each, shape = model.n_trees_per_iteration_, replace(shape, body="trees", hidden=model.n_iter_)
    network = _with_head(shape, seen, np.eye(each, shape.logits), model._baseline_prediction[0])
    body = network.body
    assert isinstance(body, Trees)
    for turn, trees in enumerate(model._predictors):
        for number, nodes in enumerate(tree.nodes for tree in trees):
            start = (turn * shape.logits + number) * NODES
            splits = np.flatnonzero(nodes["is_leaf"] == 0)
            body.values.numpy()[start : start + len(nodes)] = nodes["value"]
            body.inputs.numpy()[start + splits] = nodes["feature_idx"][splits]
            body.thresholds.numpy()[start + splits] = _rounded_down(nodes["num_threshold"][splits])
            for side, name in enumerate(("left", "right")):
                body.children_of.numpy()[side, start + splits] = start + nodes[name][splits]
    return network


def _rounded_down(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """Then every float32 input falls on the same side as before."""
    near = thresholds.astype(np.float32)
    return np.where(near > thresholds, np.nextafter(near, np.float32(-np.inf)), near)
