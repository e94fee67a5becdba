"""Image folders as they come: other orders of levels, other columns, lists, and equal stamps."""

import os
import re
import shutil
from itertools import product

import pytest
import torch

from irm_core import InputError, datasets, train
from irm_core.config.readiness import readiness
from irm_core.datasets.caching import digest
from irm_core.runs.run import run_id
from irm_core.training.loop import fit
from tests.commands import irm_lab
from tests.datasets import made_up
from tests.datasets.made_up import CPU, config, identities, load, numbers, picture, write_rows

FOUR_GROUPS = dict.fromkeys(product(range(2), range(2)), 10)


def found(root, *flags):
    (state,) = irm_lab("data", "--data", root, *flags, "--json").json
    return " ".join([state["summary"], *state["notes"]]) if state["found"] else state["problem"]


def test_vlcs_keeps_the_test_images_that_full_lacks(data):
    for domain, name in product(("CALTECH", "LABELME"), "01"):
        for split, file in (("train", "a"), ("crossval", "b"), ("full", "a"), ("full", "b")):
            picture(data / "VLCS" / domain / split / name / f"{file}.png")
        picture(data / "VLCS" / domain / "test" / name / "c.png")
    assert readiness("vlcs").summary == (
        "12 images of 2 classes: 0 (6), 1 (6). 2 domains: CALTECH (6), LABELME (6)."
    )


def test_splits_are_not_taken_for_domains_unless_the_user_says_so(tmp_path):
    root = made_up.tree(tmp_path / "set", ("train", "val", "test"))
    assert "are splits, not domains" in found(root)
    assert found(root, "--levels", "domain/class").startswith("30 images")


def test_numbered_folders_above_the_domains_are_merged(tmp_path):
    for name in "012":
        made_up.tree(tmp_path / "set" / name, count=2)
    assert found(tmp_path / "set").startswith(
        "36 images of 2 classes: cat (18), dog (18). 3 domains: art (12), photo (12), sk"
    )
    data = load(root=tmp_path / "set")
    assert [numbers(part, 1).tolist() for part in data.train] == [[0] * 8, [1] * 8]


def test_classes_may_be_above_their_contexts(tmp_path):
    root = made_up.tree(tmp_path / "set", ("fox", "owl"), ("grass", "snow", "water"), 3)
    assert found(root, "--levels", "class/domain").startswith(
        "18 images of 2 classes: fox (9), owl (9). 3 domains: grass (6), snow"
    )
    assert all(p.labels.equal(numbers(p, 1)) for p in load(root=root, levels="class/domain").train)


@pytest.mark.parametrize(
    ("levels", "cause"),
    [
        ("domain/klass", "Did you mean class"),
        ("class/any", "either domain or attribute"),
        ("class/class", "each level once"),
        ("split/domain/class", "names 3 levels"),
        ("site-{domain}/class", "'art'.*does not fit"),
    ],
)
def test_levels_that_do_not_fit_say_why(tmp_path, levels, cause):
    with pytest.raises(InputError, match=cause):
        config(root=made_up.tree(tmp_path / "set", count=2), levels=levels)


def test_folders_of_groups_are_refused_with_the_levels_that_read_them(tmp_path):
    for split, red, green, n in product(("train", "val", "test"), range(2), range(2), range(2)):
        folder = tmp_path / "cars" / split / f"obj-{('bus', 'van')[red]}_bg-{'ab'[green]}"
        picture(folder / f"{n}.png", red, green)
        picture(folder / f"{n}_mask.png", 4, 4)
    refusal = found(tmp_path / "cars")
    assert "24 photographs of 2 classes (bus, van), and 24 masks" in refusal
    levels = re.search(r"'([^']+)' \(--levels\)", refusal)[1]
    assert found(tmp_path / "cars", "--levels", levels).startswith("24 images in 4 groups")
    tested = load(root=tmp_path / "cars", levels=levels, whole_split=True).test
    assert tested.disagree.labels.equal(1 - numbers(tested.disagree, 1))


def test_columns_can_be_named_and_ids_need_no_extension(tmp_path):
    rows = made_up.table(root := tmp_path / "set", FOUR_GROUPS)
    expected = identities(load(root=root).test.agree)
    ids = [[file.rpartition("/")[2].removesuffix(".png"), *rest] for file, *rest in rows[1:]]
    write_rows(root / "metadata.csv", [["image_id", "smiling", "glasses"], *ids])
    assert "(--label)" in found(root)
    assert "40 images in 4 groups" in found(root, "--label", "smiling", "--attribute", "glasses")
    assert identities(load(root=root, label="smiling", attribute="glasses").test.agree) == expected


def test_the_column_that_names_the_images_is_found_by_its_values(tmp_path):
    _, *rows = made_up.table(root := tmp_path / "set", FOUR_GROUPS)
    expected = run_id(config(root=root))

    def write(header, more):
        lines = [[*row, more(row[0])] for row in rows]
        write_rows(root / "metadata.csv", [header.split(), *lines])

    write("photo label attribute age", lambda file: 34)  # there is a 34.png
    assert "'photo' names the images" in found(root) and run_id(config(root=root)) == expected
    write("photo label attribute id", lambda file: f"case {file[-6:]}")
    assert run_id(config(root=root)) == expected
    write("photo label attribute scan", lambda file: file)
    assert "name images: 'photo', 'scan'. Rename" in found(root)
    write_rows(root / "metadata.csv", [["label", "attribute"], *(row[1:] for row in rows)])
    assert "no column that names its images" in found(root)


def test_named_levels_advise_no_option_that_they_refuse(tmp_path):
    root = made_up.tree(tmp_path / "set", count=2)
    picture(root / "rare" / "cat" / "0.png")
    assert found(root, "--levels", "domain/class").endswith("validation and testing.")


def test_a_domain_column_makes_domains_and_its_values_are_part_of_the_id(tmp_path):
    rows = made_up.table(root := tmp_path / "set", dict.fromkeys(product(range(2), range(3)), 6))
    assert found(root, "--environment", "attribute").startswith(
        "36 images of 2 classes: 0 (18), 1 (18). 3 domains: 0 (12)"
    )
    write_rows(root / "metadata.csv", [["file", "label", "domain"], *rows[1:]])
    data, before = load(root=root, held_out="1"), run_id(config(root=root))
    assert [set(numbers(part, 1).tolist()) for part in data.train] == [{0}, {2}]
    assert all(part.labels.equal(numbers(part, 0)) for part in data.train)
    rows[1][2] = 1
    write_rows(root / "metadata.csv", [["file", "label", "domain"], *rows[1:]])
    assert run_id(config(root=root)) != before


def test_rows_without_an_attribute_can_be_left_out(tmp_path):
    rows = made_up.table(root := tmp_path / "set", FOUR_GROUPS)
    for row in rows[1::10]:
        row[2] = ""
    write_rows(root / "metadata.csv", rows)
    assert "4 rows lack a value" in found(root) and "--skip-incomplete" in found(root)
    skipping = found(root, "--skip-incomplete", "true")
    assert skipping.startswith("36 images") and "Skipped 4 rows" in skipping


def test_lists_of_paths_and_labels_are_domains(tmp_path):
    root = made_up.tree(tmp_path / "set", ("day", "night"), count=3)

    def write_list(domain):
        places = product(enumerate(("cat", "dog")), range(3))
        lines = [[f"/elsewhere/{domain}/{name}/{n}.png", label] for (label, name), n in places]
        write_rows(root / f"{domain}_train.txt", lines, " ")

    write_list("day")
    assert found(root / "day_train.txt").startswith(
        "6 images of 2 classes: 0 (3), 1 (3). 1 domain: day (6). Read as lines"
    )
    write_list("night")
    (trained,) = load(root=root / "day_train.txt").train
    assert trained.labels.equal(numbers(trained, 0)) and not numbers(trained, 1).any()


def test_a_training_split_can_be_used_whole_and_erm_counts_each_image_once(tmp_path):
    sizes = {(0, 0): 36, (0, 1): 6, (1, 0): 3, (1, 1): 9}
    made_up.table(root := tmp_path / "set", sizes, ("train", "val", "test"))
    whole = config(root=root, whole_split=True, steps=1)
    data = load(root=root, whole_split=True)
    assert [numbers(part, 1).tolist() for part in data.train] == [[0] * 13, [1] * 5]
    assert whole.train_betas == (0.077, 0.4)
    assert sum(map(len, load(root=root).train)) < 18

    result = fit(whole.with_values(lr=1e-12), data, CPU, scored_on=data.test)
    inputs = torch.cat(list(map(made_up.images, data.train)))
    labels = torch.cat([part.labels for part in data.train]).float()
    pooled = torch.nn.functional.binary_cross_entropy_with_logits(
        result.model(inputs)[:, 0], labels
    )
    assert sum(result.history[-1].risks) / 2 == pytest.approx(pooled.item(), abs=1e-5)


def _overwrite_keeping_size_and_time(path):
    status, contents = path.stat(), bytearray(path.read_bytes())
    contents[-1] ^= 1
    path.write_bytes(contents)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    ("dataset", "make", "file"),
    [
        ("folder", made_up.tree, "art/cat/0.png"),
        ("folder", lambda root: made_up.table(root, FOUR_GROUPS), "images/00/1.png"),
        ("celeba", made_up.celeba, "img_align_celeba/000001.jpg"),
        ("cifar-mnist", made_up.cifar, "test_batch.bin"),
    ],
)
def test_an_id_follows_contents_and_not_sizes_and_times(tmp_path, dataset, make, file):
    make(root := tmp_path / "set")
    twin, expected = shutil.copytree(root, tmp_path / "twin"), run_id(config(dataset, root))
    os.utime(root / file, (1, 1))
    assert run_id(config(dataset, root)) == run_id(config(dataset, twin)) == expected
    _overwrite_keeping_size_and_time(twin / file)
    assert run_id(config(dataset, twin)) != expected


def test_a_run_that_knew_its_folder_by_stamps_still_finds_it(tmp_path):
    root, folder = made_up.tree(tmp_path / "set"), datasets.get("folder")
    asked = train(config(root=root)).config
    statuses = {name: (root / name).stat() for name in folder.found(asked).names}
    released = digest([(n, f"{own.st_size}:{own.st_mtime_ns}") for n, own in statuses.items()])
    assert folder.is_data_of(asked, released)
    os.utime(root / "art/cat/0.png", (1, 1))
    assert not folder.is_data_of(asked, released)
