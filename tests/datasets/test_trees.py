"""Folders of root/domain/class/image, and the mess that comes with them."""

import os
import shutil
import unicodedata

import pytest

from irm_core import RunConfig, datasets, train
from irm_core.common.errors import InputError
from irm_core.config.readiness import Readiness, readiness
from irm_core.datasets.images import listing
from irm_core.runs.run import run_id
from tests.commands import irm_lab
from tests.datasets import made_up
from tests.datasets.made_up import config, identities, load, numbers, picture


@pytest.fixture
def root(tmp_path):
    return made_up.tree(tmp_path / "my pictures")


def test_a_held_out_domain_is_only_tested_and_the_others_are_split(root):
    data = load(root=root, held_out="photo")
    assert [numbers(environment, 1).tolist() for environment in data.train] == [[0] * 7, [2] * 7]
    assert {name: len(part) for name, part in data.validation.domains.items()} == {
        "art": 1,
        "sketch": 1,
    }
    tested = data.test.domains
    assert {name: len(part) for name, part in tested.items()} == {
        "art": 2,
        "photo": 10,
        "sketch": 2,
    }
    parts = [*data.train, *data.validation.domains.values(), *tested.values()]
    assert len(set(identities(*parts))) == 30
    assert all(part.labels.equal(numbers(part, 0)) for part in parts)
    assert datasets.get("folder").environment_sizes(config(root=root, held_out="photo")) == [7, 7]


def test_no_seed_moves_an_image_between_training_and_testing(root):
    assert identities(*load(root=root).train) == identities(*load(root=root, seed=9000).train)


def test_a_run_has_a_bar_for_each_domain(root):
    run = train(config(root=root, steps=80, hidden=16, lr=0.003))
    curve = run.curve()
    assert list(zip(curve.environment, curve.held_out, strict=True)) == [
        ("art", False),
        ("photo", False),
        ("sketch", True),
    ]
    assert run.avg_acc == pytest.approx(curve.acc.mean())
    assert run.acc_gap == pytest.approx(curve.acc.max() - curve.acc.min())


def test_holding_out_none_trains_on_every_domain(root):
    assert len(load(root=root, held_out="none").train) == 3


def test_a_class_missing_from_a_domain_shifts_no_label(tmp_path):
    root = made_up.tree(tmp_path / "set", classes=("ant", "bee", "cat"))
    shutil.rmtree(root / "art" / "ant")
    data = load(root=root)
    assert data.classes == 3
    assert all(part.labels.equal(numbers(part, 0)) for part in data.train)
    assert "art has no images of ant." in data.notes


def test_hidden_files_system_folders_and_a_root_too_high_change_nothing(root, tmp_path):
    expected = run_id(config(root=root))
    high = tmp_path / "download"
    shutil.copytree(root, high / "set")
    picture(high / "__MACOSX" / "set" / "art" / "cat" / "0.png")
    picture(high / "set" / "art" / ".ipynb_checkpoints" / "0.png")
    for name in ("art/cat/._0.png", "art/.DS_Store", "art/cat/Thumbs.db", "README.txt"):
        (high / "set" / name).write_bytes(b"junk")
    (high / "set" / "art" / "empty").mkdir()
    (high / "set" / "art" / "cat" / "loop").symlink_to(high)
    assert run_id(config(root=high)) == expected
    assert load(root=high).notes == ()


def test_accents_spaces_and_cases_in_names_do_not_part_a_class(tmp_path):
    for domain, form in (("São Paulo", "NFC"), ("Zürich", "NFD")):
        for red, name in enumerate(("café", "thé vert" if form == "NFC" else "Thé Vert")):
            for number in range(3):
                path = unicodedata.normalize(form, f"{domain}/{name}/n° {number}.PNG")
                picture(tmp_path / "set" / path, red)
    data = load(root=tmp_path / "set", held_out="Zürich")
    tested = data.test.domains["Zürich"]
    assert (data.classes, len(tested)) == (2, 6)
    assert tested.labels.equal(numbers(tested, 0))


def test_skipped_files_are_counted_and_named_before_training(root, caplog):
    whole = (root / "art/cat/0.png").read_bytes()
    (root / "art/cat/cut.png").write_bytes(whole[: len(whole) // 2])
    (root / "photo/dog/page.jpg").write_text("<html>")
    (root / "photo/dog/gone.jpg").symlink_to(root / "nowhere")
    (root / "photo/dog/phone.heic").write_bytes(b"ftyp")
    picture(root / "art" / "loose.png")
    picture(root / "paper" / "figures" / "1.png")

    def before_training(progress):
        assert progress.stage != "Training" or "art/cat/cut.png" in caplog.text

    message = train(config(root=root), observer=before_training).message
    assert "3 files that cannot be read: art/cat/cut.png, " in message
    assert all(name in message for name in ("page.jpg", "gone.jpg", "phone.heic"))
    assert "2 files outside the domains' class folders: art/loose.png, paper/figures" in message


def test_vlcs_with_split_folders_counts_each_image_once(data):
    for domain in ("CALTECH", "LABELME"):
        made_up.tree(data / "VLCS" / domain, ("full", "train", "test"), ("0", "1"))
    found = readiness("vlcs")
    assert found.summary == (
        "20 images of 2 classes: 0 (10), 1 (10). 2 domains: CALTECH (10), LABELME (10)."
    )
    assert found.notes == (
        "A subset of VLCS: 20 of its 10,729 images.",
        "Left out 40 images that the folders full repeat.",
    )


def test_pacs_is_found_among_other_folders(data):
    made_up.tree(data / "downloads" / "kfold", ("art_painting", "cartoon", "photo", "sketch"))
    made_up.tree(data / "downloads" / "another")
    assert config("pacs", data / "downloads").held_out == "sketch"
    with pytest.raises(InputError, match=r"more levels.*another/, kfold/"):
        config("folder", data / "downloads")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([], "holds no images"),
        (["cat/1.png", "dog/1.png"], "no folders for both domain and class"),
        (["a/cat/1.png", "a/dog/1.png"], "1 domain folder with images"),
        (["a/cat/1.png", "b/cat/1.png"], "1 class folder with images"),
        (["a/cat/1.png", "b/chat/1.png"], "No class is in more than one domain"),
        (["a/cat/1.png", "a/dog/1.png", "b/cat/1.png"], r"'a' has too few usable images \(2\)"),
    ],
)
def test_a_tree_that_cannot_be_used_says_why(data, files, cause):
    (data / "folder").mkdir()
    for name in files:
        picture(data / "folder" / name)
    with pytest.raises(InputError, match=cause):
        config()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"held_out": "Sketch"}, "Did you mean sketch"),
        ({"train_betas": (0.1, 0.2)}, "takes no training β"),
        ({"label_noise": 0.1}, "no label noise"),
        ({"environment_size": 4}, "takes no environment size"),
        ({"method": "grayscale"}, "have none"),
    ],
)
def test_settings_that_domains_cannot_honour_are_refused(root, fields, cause):
    with pytest.raises(InputError, match=cause):
        config(root=root, **fields)


def test_an_archive_is_not_taken_for_the_folder_around_it(root):
    (root / "other.zip").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"other\.zip is a file"):
        config(root=root / "other.zip")


def test_too_many_files_are_refused(root, monkeypatch):
    monkeypatch.setattr(listing, "MAX_FILES", 20)
    with pytest.raises(InputError, match="more than 20 files"):
        config(root=root)


def test_changing_the_data_changes_the_run(root):
    seen = {run_id(config(root=root))}
    picture(root / "art/cat/0.png", red=3)
    os.utime(root / "art/cat/0.png", (1, 1))
    seen.add(run_id(config(root=root)))
    (root / "art/cat/1.png").rename(root / "art/dog/moved.png")
    seen.add(run_id(config(root=root)))
    assert len(seen) == 3


def test_a_long_listing_is_reused_until_a_folder_changes(root, monkeypatch):
    monkeypatch.setattr(listing, "ALWAYS_RELISTED", 0)
    monkeypatch.setattr(listing, "TRUSTED_SECONDS_PER_FILE", 100)
    os.utime(root / "art/cat", (1, 1))
    first = listing.list_files(root)
    assert listing.list_files(root) is first
    picture(root / "art/cat/new.png")
    assert "art/cat/new.png" in listing.list_files(root).marks


def test_leave_one_out_is_one_command(root):
    options = ["--dataset", "folder", "--data", root, "--method", "erm", "--network", "mlp"]
    command = ["sweep", *options, "--steps", 2, "--leave-one-out"]
    runs = irm_lab(*command, "--json").json
    assert [run["config"]["held_out"] for run in runs] == ["art", "photo", "sketch"]
    held = [100 * point["acc"] for run in runs for point in run["curve"] if point["held_out"]]
    last_line = irm_lab(*command).out.strip().splitlines()[-1]
    assert last_line.split() == ["ERM", *(f"{value:.1f}" for value in [*held, sum(held) / 3])]
    refusal = irm_lab("sweep", "--leave-one-out")
    assert (refusal.status, "has no domains" in refusal.err) == (2, True)


def test_each_held_out_domain_gets_the_values_tuned_without_it(data, monkeypatch):
    made_up.tree(data / "pacs", ("cartoon", "photo"))
    table = {
        f"quick without {domain}": {"erm": {"values": {"lr": rate}}}
        for domain, rate in (("cartoon", 0.11), ("photo", 0.22))
    }
    monkeypatch.setattr("irm_core.config.presets._tuned", lambda name: table)
    monkeypatch.setattr("irm_core.datasets.base.weights_hash", lambda _: "0")
    command = ["sweep", "--dataset", "pacs", "--method", "erm", "--dry-run", "--json"]
    for form in (["--leave-one-out"], ["--vary", "held_out=cartoon,photo"]):
        assert [run["config"]["lr"] for run in irm_lab(*command, *form).json] == [0.11, 0.22]
    assert RunConfig(dataset="pacs", method="erm", network="mlp").resolve().lr not in (0.11, 0.22)


def test_only_methods_that_can_train_are_called_untuned(data):
    made_up.tree(data / "pacs", ("art_painting", "cartoon", "photo", "sketch"))
    pacs = readiness("pacs")
    assert "grayscale" not in pacs.tuned
    assert set(pacs.untuned) == {"xrm", "jtt", "dfr", "reweight", "eqrm", "coral"}
    partly = Readiness(found=True, tuned=("erm", "irmv1"), untuned=("rex", "groupdro"))
    assert partly.tuning == "The quick preset is tuned for every method but REx, GroupDRO."
    barely = Readiness(found=True, tuned=("erm",), untuned=("rex", "groupdro"))
    assert barely.tuning == "The quick preset is tuned only for ERM."
