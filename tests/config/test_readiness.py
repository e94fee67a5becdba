"""A run that would fail is refused while it is planned, with a way out."""

import numpy as np
import pytest

from irm_core import InputError, methods, train
from irm_core.experiments.grid import plan_sweep
from tests.commands import irm_lab
from tests.pages import open_page, words
from tests.tabular.patients import ROLES, frame

ON_ONE = {"erm", "rebalance", "xrm", "jtt", "dfr", "reweight", "logistic", "majority", "boosting"}


@pytest.fixture
def table(cache):
    def saved(*hospitals, **more):
        (folder := cache / "data").mkdir(parents=True, exist_ok=True)
        frame(hospital=np.resize(hospitals, 120), **more).to_csv(folder / "t.csv", index=False)
        return {"dataset": "table", "data": str(folder / "t.csv"), "steps": 2} | ROLES

    return saved


def planned(fields, method):
    short = {n: 2 for n in ("probe_steps", "twin_steps") if hasattr(methods.get(method), n)}
    (config,) = plan_sweep({"settings": short} | fields, {"method": [method]}).configs.values()
    return config


@pytest.mark.parametrize("name", sorted(methods.with_baselines().keys() - {"grayscale"}))
def test_with_one_of_two_sites_held_out_a_method_trains_or_is_not_offered(name, table):
    fields = table("north", "south")
    if name not in ON_ONE:
        with pytest.raises(InputError, match=r"one of 2 held out\. Choose .* \(--held-out none\)"):
            planned(fields, name)
        planned(fields | {"held_out": "none"}, name)
    else:
        assert train(planned(fields, name)).status == "finished"


def test_holding_none_out_is_advised_only_if_that_gives_another_environment(table):
    fields = table("north", "south", part=np.resize(["train", "test"], 120)) | {"split": "part"}
    with pytest.raises(InputError, match=r"one of 2 held out\. Choose .* such as ERM\.$"):
        planned(fields, "rex")


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("bloc-irm", {"network": "linear"}, "linear has no weights to train"),
        ("irm-game", {"network": "linear", "settings": {"features": "learned"}}, "no weights"),
        ("coral", {}, "at least 2 examples in each training environment; the smallest has 1"),
        ("rex", {"estimator": "unbiased"}, "at least 2 examples in each"),
    ],
)
def test_a_bare_network_and_a_tiny_site_are_refused_while_planning(name, changes, cause, table):
    fields = table(*["east"] * 3, *["north"] * 60, *["south"] * 57)
    with pytest.raises(InputError, match=cause):
        planned(fields | changes, name)
    planned(fields | {"network": "linear"}, "irm-game")


def test_the_train_page_says_why_in_place_of_its_button(table):
    table("north", "south")
    page = open_page("train", dataset="table", data="t.csv", method="rex", **ROLES)
    assert "got 1, with one of 2 held out. Choose a method" in words(page)
    assert "Train" not in [button.label for button in page.button]


def test_a_sweep_is_refused_before_it_trains_anything(table, store):
    path, roles = table("north", "south")["data"], ("--label", "disease", "--environment")
    options = ("--dataset", "table", "--data", path, *roles, "hospital", "--methods", "erm,rex")
    result = irm_lab("sweep", *options)
    assert (result.status, store.runs()) == (2, []) and "one of 2 held out" in result.err
