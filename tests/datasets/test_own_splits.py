"""A user's own split is kept, however the folder states it."""

import shutil
from itertools import product

import pytest

from irm_core import InputError, datasets, train
from irm_core.config.readiness import readiness
from irm_core.datasets.caching import digest
from tests.datasets.made_up import config, load, numbers, picture, write_rows

GREEN = {"train": 0, "val": 1, "test": 2, "full": 3}
BELOW = "{domain}/{split}/{label}"
LAYOUTS = {
    "above": ("{split}/{domain}/{label}", {}),
    "below": (BELOW, {}),
    "levels": ("{label}/{split}/{domain}", {"levels": "class/split/domain"}),
    "table": ("{split}/{domain}-{label}", {}),
    "table without splits": ("{split}/{domain}-{label}", {}),
    "lists": ("{split}-{domain}-{label}", {}),
    "groups": (BELOW, {"levels": "attribute/split/class", "whole_split": True}),
}


def write(root, counts, layout="below", domains=("day", "night"), shade=0):
    """Green tells the split. `counts` are of each class in each domain."""
    rows = []
    for domain, (red, label), split in product(domains, enumerate(("cat", "dog")), counts):
        folder = LAYOUTS[layout][0].format(domain=domain, split=split, label=label)
        for number in range(counts[split]):
            rows.append([f"{folder}/{split}{number}.png", label, domain, split])
            picture(root / rows[-1][0], red + shade * (split == "test"), GREEN[split], (4, 4))
    if layout == "table":
        write_rows(root / "metadata.csv", [["file", "label", "domain", "split"], *rows])
    if layout == "table without splits":
        write_rows(root / "metadata.csv", [["file", "label", "domain"], *(r[:3] for r in rows)])
    for domain, split in product(domains, counts) if layout == "lists" else ():
        lines = [row[:2] for row in rows if row[2:] == [domain, split]]
        write_rows(root / f"{domain}_{split}.txt", lines, " ")
    return root


def greens(parts):
    return sorted(green for part in parts for green in numbers(part, 1).tolist())


def by_split(data):
    """Where the pictures of the training domains came from, for training, validation and test."""
    tested = [part for name, part in data.test.domains.items() if name != data.test.held_out]
    return [greens(parts) for parts in (data.train, data.validation.domains.values(), tested)]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_test_pictures_give_another_run_with_the_same_weights(tmp_path, layout):
    def trained(tested, shade):
        counts = {"train": 3, "val": 1, "test": tested}
        root = write(tmp_path / str(tested) / "set", counts, layout, shade=shade)
        return train(config(root=root, **LAYOUTS[layout][1]))

    first, second = trained(1, 0), trained(5, 2)
    assert first.id != second.id
    assert first.digests["weights.safetensors"] == second.digests["weights.safetensors"]


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "groups"])
@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"train": 2, "val": 1, "test": 3}, [[0] * 4, [1] * 2, [2] * 6]),
        ({"train": 4, "test": 1}, [[0] * 7, [0], [2] * 2]),
        ({"train": 5, "val": 1}, [[0] * 8, [1] * 2, [0] * 2]),
    ],
)
def test_only_a_lacking_split_is_taken_from_training(tmp_path, layout, counts, expected):
    data = load(root=write(tmp_path / "set", counts, layout), **LAYOUTS[layout][1])
    assert by_split(data) == expected
    assert len(data.test.domains["night"]) == 2 * sum(counts.values())


def test_groups_with_no_test_split_keep_their_validation_pictures(tmp_path):
    data = load(root=write(tmp_path / "set", {"train": 5, "val": 1}), **LAYOUTS["groups"][1])
    assert greens([data.validation.agree, data.validation.disagree]) == [1] * 4
    assert (greens(data.train), greens([data.test.agree])) == ([0] * 16, [0] * 2)


def test_domains_may_have_different_splits(tmp_path):
    root = write(tmp_path / "set", {"train": 2, "val": 1, "test": 5}, domains=["night"])
    for name, number in product(("cat", "dog"), range(5)):
        picture(root / "dusk" / name / f"{number}.png", green=4)
    assert by_split(load(root=root, held_out="none"))[2] == [2] * 10 + [4] * 2
    write(root, {"test": 2}, domains=["day"])
    data = load(root=root)
    assert (data.test.held_out, greens(data.train)) == ("day", [0] * 4 + [4] * 7)
    assert data.notes == (
        "Your own split is kept: train (14), validation (2), test (14). Training images stand in "
        "for what it lacks: validation (dusk), test (dusk).",
    )


@pytest.mark.parametrize("layout", ["above", "below"])
def test_a_folder_called_full_brings_no_test_picture_into_training(tmp_path, layout):
    root = write(tmp_path / "set", {"train": 2, "val": 1, "test": 1}, layout)
    for path in list(root.rglob("*.png")):
        copy = root.joinpath(*("full" if p in GREEN else p for p in path.relative_to(root).parts))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    assert by_split(load(root=root)) == [[0] * 4, [1] * 2, [2] * 2]
    for folder in list(root.rglob("train")):
        shutil.rmtree(folder)
    assert by_split(load(root=root)) == [[0] * 4, [1] * 2, [2] * 2]


def test_a_level_called_any_merges_split_folders(tmp_path):
    root = write(tmp_path / "set", {"train": 1, "test": 4})
    assert by_split(load(root=root, levels="domain/any/class"))[0].count(2) >= 5


def test_a_split_with_no_training_pictures_is_refused(tmp_path):
    with pytest.raises(InputError, match="no images to train on"):
        config(root=write(tmp_path / "set", {"val": 2, "test": 2}))


def test_a_benchmark_merges_its_split_folders(data):
    write(data / "VLCS", {"train": 1, "test": 4}, domains=("CALTECH", "LABELME"))
    assert by_split(load("vlcs"))[0] == [0] + [2] * 6
    assert "are merged" in readiness("vlcs").notes[1]


def test_a_run_that_merged_the_splits_is_not_scored_on_them(tmp_path):
    root, folder = write(tmp_path / "set", {"train": 2, "test": 2}), datasets.get("folder")
    statuses = {name: (root / name).stat() for name in folder.found(config(root=root)).names}
    released = digest([(n, f"{own.st_size}:{own.st_mtime_ns}") for n, own in statuses.items()])
    assert not folder.is_data_of(config(root=root), released)


@pytest.mark.parametrize("grouping", ["domain", "attribute"])
def test_a_persons_pictures_stay_together(tmp_path, grouping):
    """Red and green tell the person."""
    rows = [[f"{n}.png", n // 3 % 2, n // 6 % 2, n // 3] for n in range(36)]
    for file, _, _, person in rows:
        picture(tmp_path / "set" / file, person % 4, person // 4, (4, 4))
    write_rows(tmp_path / "set/metadata.csv", [["file", "label", grouping, "patient_id"], *rows])
    fields = {"held_out": "none"} if grouping == "domain" else {"whole_split": True}
    data = load(root=tmp_path / "set", **fields)
    tested = data.test.domains.values() if grouping == "domain" else [data.test.agree]
    people = {part: numbers(part, 0) + 4 * numbers(part, 1) for part in (*data.train, *tested)}
    trained = {person for part in data.train for person in people[part].tolist()}
    for part in tested:
        assert part.units.equal(people[part]) and trained.isdisjoint(part.units.tolist())
