"""The baselines answer as scikit-learn does, and are stored like any run."""

import numpy as np
import pytest
import torch
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from irm_core import InputError, Method, RunConfig, Store, methods, register, train
from irm_core.config.command import train_command
from irm_core.experiments.tuning import tune
from irm_core.runs import run_id
from irm_core.training.pooled import Pooled
from irm_core.training.recounting import network_of
from tests.tabular.patients import config, frame, load

THEIRS = {
    "logistic": LogisticRegression(max_iter=1000),
    "majority": DummyClassifier(),
    "boosting": HistGradientBoostingClassifier(random_state=0),
}


@pytest.mark.parametrize("name", THEIRS)
@pytest.mark.parametrize("labels", ["two", "three", "one only at the held-out site"])
def test_a_baseline_equals_scikit_learns_on_the_same_rows(tmp_path, name, labels):
    table = frame(300, noise=np.random.default_rng(1).normal(size=300))
    is_third = (table.noise > 0.5) & ((labels == "three") | (table.hospital == "west"))
    table.loc[is_third & (labels != "two"), "disease"] = "maybe"
    table.to_csv(path := tmp_path / "patients.csv", index=False)
    run = Store().get(train(config(path, method=name)).id)

    data = load(config(path))
    rows = Pooled.of(data.train)
    theirs = THEIRS[name].fit(rows.inputs.astype(float), rows.labels)
    inputs = np.vstack([rows.inputs, Pooled.of([data.test.domains["west"]]).inputs])
    logits = network_of(run)(torch.from_numpy(inputs)).detach()
    logits = torch.cat([0 * logits, logits], dim=1) if labels == "two" else logits
    ours = logits.softmax(dim=1).numpy()[:, theirs.classes_]
    np.testing.assert_allclose(ours, theirs.predict_proba(inputs.astype(float)), atol=1e-5)


def test_a_networks_settings_do_not_touch_a_baseline(tmp_path):
    frame().to_csv(path := tmp_path / "patients.csv", index=False)
    plain = config(path, method="logistic", steps=None, hidden=None)
    changed = plain.with_values(lr=1, network="linear", batch_size=8, recipe="sam", preset="paper")
    assert run_id(changed) == run_id(plain) == run_id(plain.resolve())
    assert "--lr" not in (command := train_command(changed.resolve())) and "plugin" not in command
    with pytest.raises(InputError, match="no settings to tune"):
        tune(plain)


@pytest.mark.parametrize(("name", "dataset"), [("logistic", "colored-mnist"), ("stable", "pacs")])
def test_a_baseline_needs_columns_or_features(name, dataset):
    with pytest.raises(InputError, match="fitted on a table's columns"):
        RunConfig(method=name, dataset=dataset)


def test_a_plugin_keeps_a_name_that_a_baseline_has_too():
    @register
    class Mine(Method):
        name = "stable"

    assert methods.get("stable") is Mine and not methods.is_baseline("stable")
    assert methods.title_of("stable", 1) == "Stable logistic"
