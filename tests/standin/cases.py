"""Runs on the stand-in. `python -m tests.standin.cases FILE [PATTERN]` writes how they went."""

import fnmatch
import json
import os
import sys
import tempfile
import traceback
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from unittest import mock

import torch

import irm_core
from irm_core import RunConfig, methods
from irm_core.common import gpus
from irm_core.datasets import folder
from irm_core.experiments.validating import attempt
from irm_core.methods import dfr, recipes
from irm_core.methods.baselines import BASELINES
from irm_core.methods.erm import Erm
from irm_core.training.trainer import Trainer
from tests.datasets import made_up
from tests.standin import device
from tests.tabular import patients, test_text


@cache
def table(kind="two labels"):
    rows = test_text.reviews(120) if kind == "text" else patients.frame()
    if kind == "three labels":
        rows.loc[::4, "disease"] = "maybe"
    rows.to_csv(path := Path(os.environ["IRM_LAB_CACHE"], f"{kind}.csv"), index=False)
    roles = {"label": "disease", "attribute": "sex"} if kind == "an attribute" else patients.ROLES
    return {"dataset": "table", "data": str(path), **roles}


@cache
def photographs():
    root = made_up.tree(Path(os.environ["IRM_LAB_CACHE"], "photographs"))
    return {"dataset": "folder", "data": root, "batch_size": 2, "steps": 2}


def digits(dataset="colored-mnist"):
    return {"dataset": dataset}


def brief(method, data, **fields):
    """Three steps reach the warm-up, the penalty and every player's turn."""
    usual = {"steps": 3, "batch_size": 8, "preset": "quick"}
    config = RunConfig(method=method, **usual | data() | fields)
    if methods.is_baseline(method):
        return config
    declared = config.declared_settings()
    settings = {name: 2 for name in declared if name.endswith(("steps", "heads", "tries"))}
    settings |= {"stop_after": 0.9} if "stop_after" in declared else {}
    narrow = {} if "network" in fields else {"hidden": 4}
    return config.with_values(warmup=0.3, settings=settings | config.settings, **narrow)


def trained(method, data, **fields):
    store = irm_core.Store(tempfile.mkdtemp(dir=os.environ["IRM_LAB_CACHE"]))  # so none is reused
    run = irm_core.train(brief(method, data, **fields), store=store)
    assert (run.status, run.machine["device"]) == ("finished", "standin"), run.message
    for name, kind in (("cpu", "cpu"), ("auto", "standin")):
        assert {own.device.type for own in run.load_model(name).state_dict().values()} == {kind}
    return run


def on_tables_or_digits(method):
    """Digits take longer, so they are for a method that no table suits."""
    suited = []
    for data in (partial(table, "three labels"), partial(table, "an attribute")):
        with suppress(irm_core.InputError):
            brief(method, data).resolve()
            suited.append(data)
    for data in suited or [digits]:
        trained(method, data)


def explained(method, kind):
    run = trained(method, partial(table, kind))
    assert len(irm_core.explain(run)) > 0


def examined(data, **fields):
    run = trained("erm", data, **fields)
    assert len(irm_core.stress(run, sample=10)) > 1
    assert irm_core.audit(run.load_model("auto"), dataset=run.config).headline


def tuned():
    found = attempt(brief("irmv1", table, held_out="none"), "worst-case", turn=0)
    assert found.held_out and found.replicates


def compared():
    names = ["logistic", "irmv1"]
    result = irm_core.compare(names, leave_one_out=True, **table(), steps=2, hidden=4, seeds=[2])
    assert not result.problems and result.model.machine["device"] == "standin"


def tried():
    assert gpus.trial("standin:0") is None


def planted(name, mistake):
    class Faulty(Erm):
        def objective(self, step):
            mistake((found := super().objective(step)).risks)
            return found

    Faulty.name = f"planted-{name}"
    irm_core.register(Faulty)
    trained(Faulty.name, table)


MISTAKES = {
    "device": lambda risks: risks * torch.ones(len(risks)),
    "float64": lambda risks: risks.double(),
    "numpy": lambda risks: risks.detach().numpy(),
    "generator": lambda risks: torch.rand(1, device=risks.device, generator=torch.Generator()),
    "item": lambda risks: risks[0].item(),
    "mask": lambda risks: risks[risks > 0],
    "upload": lambda risks: torch.tensor([1.0], device=risks.device),
}
PLANTED = {f"planted {name}": partial(planted, name, own) for name, own in MISTAKES.items()}

SOUND = {
    **{f"method {name}": partial(on_tables_or_digits, name) for name in methods.BUILT_IN},
    **{f"{name} explained": partial(explained, name, "three labels") for name in BASELINES},
    **{f"recipe {name}": partial(trained, "irmv1", table, recipe=name) for name in recipes.RECIPES},
    **{
        f"{name} with running estimates": partial(trained, name, table, estimator="running")
        for name in methods.BUILT_IN
        if RunConfig(method=name, estimator="running").resolve().estimator == "running"
    },
    "groups from cells": partial(trained, "groupdro", table, settings={"groups": "cells"}),
    "a linear network": partial(trained, "irmv1", table, network="linear"),
    "a table with text": partial(explained, "erm", "text"),
    "two shortcuts": partial(trained, "irmv1", partial(digits, "marked-mnist")),
    "digits stressed and audited": partial(examined, digits),
    "photographs stressed and audited": partial(examined, photographs, network="convnet"),
    "a tuning attempt": tuned,
    "a comparison over sites": compared,
    "the trial of a GPU": tried,
}


def outcome(case):
    steps, step = [], Trainer.step

    def watched(trainer):
        device.waits.clear()
        result = step(trainer)
        steps.append({"first": trainer.steps_done == 1, "waits": list(device.waits)})
        return result

    try:
        with mock.patch.object(Trainer, "step", watched), device.as_the_gpu():
            case()
    except (Exception, device.BrokenRule):
        return {"error": traceback.format_exc(), "steps": steps}
    return {"error": "", "steps": steps}


def main(file, pattern="*"):
    folder._OwnImages.image_size = (16, 16)
    dfr.INVERSE_STRENGTHS = dfr.INVERSE_STRENGTHS[:1]  # each is thousands of operators
    cases = SOUND | PLANTED
    with tempfile.TemporaryDirectory() as os.environ["IRM_LAB_CACHE"]:
        found = {name: outcome(cases[name]) for name in fnmatch.filter(cases, pattern)}
    Path(file).write_text(json.dumps(found), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
