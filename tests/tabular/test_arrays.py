"""from_arrays: NumPy, torch and pandas."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch

from irm_core import InputError, RunConfig, from_arrays, train
from irm_core.results.groups import group_by_seed
from tests.commands import irm_lab
from tests.tabular.patients import contents, frame, load

X = np.random.default_rng(0).normal(5, 3, (90, 4)).astype(np.float32)
Y, SITE = (X[:, 0] > 5).astype(int), np.arange(90) % 3


def config(data, **fields):
    return RunConfig(dataset="table", data=data, **{"method": "erm", "steps": 20} | fields)


def test_equal_contents_are_kept_once_and_later_changes_do_not_reach_them():
    x = X.copy()
    data = from_arrays(x, Y, environment=SITE)
    tensors = torch.tensor(X, requires_grad=True), torch.tensor(Y)[:, None]
    assert from_arrays(*tensors, environment=SITE.tolist()) == data
    x[0, 0] += 1
    assert from_arrays(x, Y, environment=SITE) != data
    assert np.load(f"{data}/x.npy")[0, 0] == X[0, 0]


def test_a_run_takes_new_rows_as_they_were_given_and_opens_without_its_arrays(store):
    run = train(config(data := from_arrays(X, Y, environment=SITE), held_out=1))
    shutil.rmtree(data)
    x, y = X[SITE == 1], Y[SITE == 1]
    assert (run.predict(x).prediction == y).mean() == run.held_out_acc > 0.8
    logits = run.load_model()(torch.tensor(x))[:, 0].detach()
    assert logits.sigmoid().numpy() == pytest.approx(run.predict(x).probability_1, abs=1e-5)
    assert "1 held out" in group_by_seed(store.runs())[0].title
    with pytest.raises(InputError, match=r"shape \(4,\); got \(3,\)"):
        run.predict(x[:, :3])


def test_a_data_frame_may_hold_words_and_its_label_is_no_feature():
    rows = frame(attribute=np.arange(120) % 2)
    asked = config(from_arrays(rows, rows.disease, environment=rows.hospital))
    assert load(asked).input_shape == (3,)
    assert "Environments: north" in contents(asked).summary
    assert set(train(asked).predict(rows).prediction) == {"no", "yes"}


def test_images_take_a_convolutional_network_and_a_split():
    pixels = np.random.default_rng(0).integers(256, size=(90, 1, 8, 8), dtype=np.uint8)
    split = np.where(np.arange(90) < 60, "train", "test")
    data = from_arrays(pixels, Y, attribute=SITE > 0, split=split)
    asked = config(data, network="convnet", steps=1)
    tested = load(asked).test
    assert len(tested.agree) + len(tested.disagree) == 30
    assert 0.9 < tested.agree.inputs(tested.agree.all_indices()).max() <= 1
    assert len(train(asked).predict(pixels)) == 90


def with_nan(values):
    changed = values.astype(float)
    changed[7] = np.nan
    return changed


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"x": with_nan(X)}, "x holds NaN.* row 7, column 0"),
        ({"x": pd.DataFrame(with_nan(X)).add_prefix("c")}, "x holds NaN.* row 7, column 'c0'"),
        ({"x": X.astype(float) * 1e300}, "infinite"),
        ({"y": with_nan(Y)}, "y holds NaN.* row 7"),
        ({"environment": ["a", np.nan] * 45}, "environment holds NaN.* row 1"),
        ({"y": Y[1:]}, "x has 90 rows, but y has 89"),
        ({"split": ["train"]}, "x has 90 rows, but split has 1"),
        ({"y": 0 * Y}, "single class"),
        ({"y": X[:, 0]}, "classes, not measurements"),
        ({"y": X[:, 0].tolist()}, "classes, not measurements"),
        ({"y": np.eye(2)[Y]}, "one value for each row"),
        ({"x": X[:, 0]}, "N×d or N×C×H×W"),
        ({"x": np.zeros((90, 8, 8, 3))}, "channels first"),
        ({"x": [["a"]] * 90}, "array of numbers"),
        ({"x": pd.DataFrame(X), "y": pd.Series(Y)[::-1]}, "different orders"),
        ({"environment": None}, "either environment or attribute"),
        ({"attribute": Y}, "either environment or attribute"),
    ],
)
def test_bad_arrays_are_refused_by_name_and_nothing_is_kept(cache, changes, cause):
    with pytest.raises(InputError, match=cause):
        from_arrays(**{"x": X, "y": Y, "environment": SITE} | changes)
    assert not (cache / "arrays").exists()


def test_arrays_and_a_users_network_reach_a_sweeps_workers(tmp_path):
    (plugin := tmp_path / "net.py").write_text(
        "import irm_core, torch\n"
        "@irm_core.register_network('mine')\n"
        "def mine(shape):\n"
        "    return torch.nn.Linear(shape[0], 3)\n",
        encoding="utf-8",
    )
    data = from_arrays(X, Y, environment=SITE)
    flags = ["--dataset", "table", "--data", data, "--plugin", plugin, "--network", "mine"]
    runs = irm_lab("sweep", *flags, "--steps", 2, "--seeds", "0,1", "--workers", 2, "--json").json
    assert [run["status"] for run in runs] == ["finished"] * 2
    assert train(RunConfig(**runs[0]["config"])).cached


def test_the_oracle_refuses_a_whole_split_on_which_it_would_be_erm():
    data = from_arrays(X, Y, attribute=np.arange(90) % 2)
    with pytest.raises(InputError, match="--whole-split false"):
        train(config(data, method="grayscale"))
    assert train(config(data, method="grayscale", whole_split=False)).status == "finished"
