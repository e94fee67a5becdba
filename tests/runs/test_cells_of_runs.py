import json
import shutil
from dataclasses import replace

import pytest
import torch
from sklearn.metrics import balanced_accuracy_score

from irm_core import RunConfig, Store, datasets, train
from irm_core.common import IrmLabError
from irm_core.datasets import DATASETS
from irm_core.experiments.grid import plan_sweep
from irm_core.experiments.validating import attempt
from irm_core.scores.catalogue import WORST_GROUP
from irm_core.training.loop import fit, load_data
from irm_core.training.recounting import with_cells
from irm_core.training.scoring import score
from tests.commands import ROOT, irm_lab
from tests.datasets import made_up
from tests.runs.test_edited_records import edits, show_summary

CONFIG = RunConfig(
    method="erm", hidden=8, steps=40, batch_size=64, lr=0.01, train_betas=(0.4, 0.45)
)
CPU = torch.device("cpu")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def answers_by_colour(run):
    images, labels = datasets.get("colored-mnist").images("test")
    grey = torch.tensor(images)[:, None] / 255
    model = run.load_model()
    painted = [grey * channel[:, None, None] for channel in torch.eye(2)]
    return [(model(inputs)[:, 0] > 0).long() for inputs in painted], torch.tensor(labels)


@pytest.mark.parametrize("noise", [0.0, 0.25])
def test_cells_equal_a_count_made_from_the_loaded_model(noise, store):
    run = store.get(train(CONFIG.with_values(label_noise=noise)).id)
    answers, labels = answers_by_colour(run)
    expected = {}
    for label, name in enumerate(["5 to 9", "0 to 4"]):
        chance = torch.where(labels == label, 1 - noise, noise).double()
        for colour, said in zip(["blue", "yellow"], answers, strict=True):
            expected[name, colour] = float(chance[said == label].sum() / chance.sum())
            assert round(float(chance.sum())) in [cell["rows"] for cell in run.cells]
    assert {(c["label"], c["group"]): c["acc"] for c in run.cells} == pytest.approx(expected)
    assert run.worst_group_acc == pytest.approx(min(expected.values()))
    assert run.flip_rate == pytest.approx(float((answers[0] != answers[1]).double().mean()))
    assert 0 < run.flip_rate < 1
    if not noise:
        pooled = balanced_accuracy_score(labels.repeat(2), torch.cat(answers))
        assert run.balanced_acc == pytest.approx(pooled)


def test_an_older_run_is_scored_again_and_its_files_stay(store):
    new = train(CONFIG)
    summary = json.loads((new.folder / "run.json").read_text())
    older = {k: v for k, v in summary.items() if k not in ("counts", "digests", "drawn_betas")}
    (new.folder / "run.json").write_text(json.dumps(older))
    before = contents(new.folder)
    listed = irm_lab("runs", "--json").json[0]
    assert (listed["cells"], listed["flip_rate"], listed["avg_acc"]) == (None, None, new.avg_acc)
    for _ in ("from the weights", "from what that left in the cache"):
        reused = train(CONFIG)
        assert reused.to_json() == new.to_json() | {"cached": True}
    assert contents(new.folder) == before


def test_released_runs_get_cells_where_their_data_is_there():
    runs = {run.config.method: run for run in Store(ROOT / "tests/stores/format-1").runs()}
    assert len(with_cells(runs["bloc-irm"]).cells) == 4
    assert with_cells(runs["erm"]).cells is None


def test_no_edit_of_the_new_keys_breaks_a_listing(store):
    run = train(CONFIG)
    summary = json.loads((run.folder / "run.json").read_text())
    new = {"counts": summary.pop("counts"), "digests": summary.pop("digests"), "drawn_betas": [0]}
    new["pixel_range"] = [0, 4095]
    del summary["drawn_betas"]
    for edited in edits(new):
        (run.folder / "run.json").write_text(json.dumps(summary | edited))
        for found in Store(store.folder).runs():
            show_summary(found, run)


def test_another_runs_files_are_never_served_as_this_one(store):
    ours, theirs = train(CONFIG), train(CONFIG.with_values(seed=1))
    for name, read in (("history.json", ours.history), ("weights.safetensors", ours.load_model)):
        shutil.copy(theirs.folder / name, ours.folder)
        with pytest.raises(IrmLabError, match="belongs to another run"):
            read()
    assert store.reusable(ours.id) is None
    shutil.copy(theirs.folder / "run.json", ours.folder)
    assert store.get(ours.id) is None
    again = train(CONFIG)
    assert (again.id, again.cached, again.avg_acc) == (ours.id, False, ours.avg_acc)


@pytest.mark.parametrize("name", ["history.json", "weights.safetensors"])
def test_a_run_that_lost_a_file_is_shown_but_trained_again(name, store):
    run = train(CONFIG)
    store.rename([run.id], "mine")
    (run.folder / name).unlink()
    assert store.get(run.id) == run
    assert list(plan_sweep(CONFIG.to_dict(), {"seed": [0]}).missing(store)) == [run.id]
    again = train(CONFIG)
    assert (again.cached, again.is_whole, again.name) == (False, True, "mine")


def test_a_number_too_large_for_a_float_is_refused(store):
    summary = train(CONFIG).folder / "run.json"
    summary.write_text(summary.read_text().replace('"machine": {', '"machine": {"x": [1e999],'))
    assert store.runs() == []
    assert "no finite number" in store.damaged[summary.parent.name]


def test_selection_and_tuning_can_aim_at_the_worst_group():
    config = CONFIG.with_values(selection="worst-group", seed=9000).resolve()
    data = load_data(config, CPU)
    result = fit(config, data, CPU, scored_on=data.validation)
    merits = [WORST_GROUP.of(checkpoint.score) for checkpoint in result.history[1:]]
    assert WORST_GROUP.of(score(result.model, data.validation)) == max(merits) > merits[-1]
    assert attempt(config, "worst-group", "cpu").score == max(merits)


@pytest.mark.parametrize("domains", [("art", "photo"), ("test", "train")])
def test_an_older_run_on_a_folder_is_scored_again(domains, tmp_path):
    root = made_up.tree(tmp_path / "set", domains, count=10)
    config = RunConfig(dataset="folder", data=str(root), network="mlp", method="erm", steps=2)
    new = train(config.with_values(levels="domain/class"))
    older = replace(
        new,
        config=new.config.with_values(levels=None),
        score=replace(new.score, counts=None),
        revisions={
            **new.revisions,
            "data": DATASETS["folder"].found(new.config).stamped_fingerprint,
        },
    )
    assert with_cells(older).cells == new.cells
