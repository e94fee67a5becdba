"""Environments drawn from groups: a metadata table, and CelebA."""

import shutil
import zipfile

import pandas as pd
import pytest

from irm_core import datasets, train
from irm_core.common.errors import InputError
from irm_core.config.readiness import readiness
from irm_core.runs.run import run_id
from tests.datasets import made_up
from tests.datasets.made_up import config, identities, load, numbers, write_rows

SIZES = {(0, 0): 30, (0, 1): 10, (1, 0): 10, (1, 1): 30}


@pytest.fixture
def root(tmp_path):
    return tmp_path / "birds"


@pytest.fixture
def rows(root):
    return made_up.table(root, SIZES)


def disagreement(environment):
    return float((numbers(environment, 1) != environment.labels).double().mean())


@pytest.mark.parametrize("betas", [(0.1, 0.2), (0.0, 0.5), (1.0,)])
def test_environments_have_their_beta_and_share_no_image(root, rows, betas):
    size = 20 if len(betas) == 2 else 10
    data = load(root=root, train_betas=betas, environment_size=size)
    assert [disagreement(environment) for environment in data.train] == pytest.approx(betas)
    assert all(e.labels.equal(numbers(e, 0)) and e.labels.sum() == size / 2 for e in data.train)
    assert (disagreement(data.test.agree), disagreement(data.test.disagree)) == (0, 1)
    evaluated = [part for s in (data.validation, data.test) for part in (s.agree, s.disagree)]
    seen = identities(*data.train, *evaluated)
    assert len(seen) == len(set(seen)) == size * len(betas) + 24


def test_label_noise_flips_its_share_and_beta_follows_the_noisy_label(root, rows):
    (environment,) = load(root=root, train_betas=[0.5], label_noise=0.2, environment_size=20).train
    assert (environment.labels != numbers(environment, 0)).sum() == 4
    assert disagreement(environment) == 0.5


def test_a_seed_deals_the_same_images_differently(root, rows):
    first, again, other = (identities(*load(root=root, seed=seed).train) for seed in (0, 0, 1))
    assert first == again != other and set(first) == set(other)


def test_a_small_group_is_named_with_the_largest_size_that_works(root, rows):
    request = {"root": root, "train_betas": (0.25, 0.5)}
    message = r"'label \d, attribute \d', which has 7\. The largest .* that works is 20\."
    with pytest.raises(InputError, match=message):
        train(config(**request, environment_size=100))
    with pytest.raises(InputError, match=message):
        load(**request, environment_size=21)
    assert list(map(len, load(**request).train)) == [20, 20]


def test_the_tables_own_split_is_kept(root):
    made_up.table(root, dict.fromkeys(SIZES, 8), split=["Train", "test", "TEST", "val"])
    data = load(root=root, train_betas=[0.5])
    assert [len(part) for part in (*data.train, data.validation.agree, data.test.agree)] == [
        8,
        4,
        8,
    ]


def test_without_validation_rows_they_come_out_of_training(root):
    made_up.table(root, dict.fromkeys(SIZES, 8), split=[0, 2])
    data = load(root=root, train_betas=[0.5])
    assert [len(part) for part in (*data.train, data.validation.agree, data.test.agree)] == [
        12,
        2,
        8,
    ]


def test_labels_pair_with_their_typical_attribute(root):
    sizes = {(y, a): 20 if a == (y + 1) % 3 else 4 for y in range(3) for a in range(3)}
    rows = made_up.table(root, sizes)
    places = ["land", "water", "air"]
    write_rows(root / "metadata.csv", [rows[0], *([f, y, places[a]] for f, y, a in rows[1:])])
    data = load(root=root)
    assert numbers(data.test.agree, 1).equal((data.test.agree.labels + 1) % 3)
    assert "A label agrees with one attribute: 0 with water, 1 with air, 2 with land." in data.notes
    assert train(config(root=root, method="bloc-irm")).status == "finished"
    with pytest.raises(InputError, match="exactly two labels and two attributes"):
        load(root=root, label_noise=0.1)


def as_waterbirds(root, rows):
    header = ["img_id", "img_filename", "y", "place", "place_filename"]
    body = ([n, *row, "/b/x.jpg"] for n, row in enumerate(rows[1:]))
    write_rows(root / "metadata.csv", [header, *body])


def from_windows(root, rows):
    body = (["C:\\birds\\" + f.upper().replace("/", "\\"), f"{y},0", a] for f, y, a in rows[1:])
    lines = [["Vögel"], [], ["File", "LABEL", "Attribute"], *body]
    write_rows(root / "metadata.csv", lines, ";", encoding="utf-16", newline="\r\n")


def bare_names_in_reverse(root, rows):
    body = ([f.rpartition("/")[2], y, a] for f, y, a in reversed(rows[1:]))
    write_rows(root / "metadata.csv", [rows[0], *body])


def as_workbook(root, rows):
    (root / "metadata.csv").unlink()
    pd.DataFrame(rows[1:], columns=rows[0]).to_excel(root / "Metadata.xlsx")


@pytest.mark.parametrize("save", [as_waterbirds, from_windows, bare_names_in_reverse, as_workbook])
def test_a_table_gives_the_same_run_however_it_is_saved(root, rows, save):
    expected = run_id(config(root=root))
    save(root, rows)
    assert run_id(config(root=root)) == expected


def test_the_table_itself_or_a_folder_above_may_be_given(root, rows):
    expected = run_id(config(root=root))
    assert run_id(config(root=root.parent)) == expected
    assert run_id(config(root=(root / "metadata.csv").rename(root / "my.csv"))) == expected


def test_editing_a_label_changes_the_run(root, rows):
    before = run_id(config(root=root))
    rows[1][1] = "1.0"
    write_rows(root / "metadata.csv", rows)
    assert run_id(config(root=root)) != before


def test_absent_unreadable_and_outside_files_are_named(root, rows, tmp_path):
    (root / rows[1][0]).rename(root / "1.png")  # a namesake must not be taken for it
    (root / rows[2][0]).write_bytes(b"")
    made_up.picture(tmp_path / "private.png")
    write_rows(root / "metadata.csv", [*rows, ["../private.png", 0, 0], rows[5]])
    notes = " ".join(load(root=root).notes)
    assert f"2 files that the table lists but the folder lacks: {rows[1][0]}, ../private" in notes
    assert f"1 file that cannot be read: {rows[2][0]}" in notes
    assert f"1 file listed a second time: {rows[5][0]}" in notes


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: [*rows, ["x.png", "", 0]], "row 82 of column 'label' is empty"),
        (lambda rows: [*rows, [rows[1][0], 1, 0]], "row 82 .* an earlier row lists with other"),
        (
            lambda rows: [
                rows[0],
                *([f, y, ["sea", "sea.", "land"][y + a]] for f, y, a in rows[1:]),
            ],
            "holds 'sea.', and other rows hold 'sea'",
        ),
        (lambda rows: [row[:2] for row in rows], "no column 'attribute'"),
        (lambda rows: rows[:41], "'label' needs 2 to 1,000 different values"),
        (lambda rows: [*rows[:31], *rows[41:]], "'label 0, attribute 1' has no validation image"),
        (
            lambda rows: [[*rows[0], "split"], *([*r, "fit"] for r in rows[1:])],
            "train, val or test",
        ),
        (lambda rows: [[*rows[0], "split"], *([*r, 2] for r in rows[1:])], "no row as train"),
        (lambda rows: [rows[0], *([f"{f}x", y, a] for f, y, a in rows[1:])], "None of the files"),
    ],
)
def test_a_faulty_table_says_what_is_wrong(root, rows, change, cause):
    write_rows(root / "metadata.csv", change(rows))
    with pytest.raises(InputError, match=cause):
        run_id(config(root=root))


def test_celeba_is_smiling_against_blond_within_the_official_partitions(data):
    made_up.celeba(data / "CelebA")
    loaded = load("celeba", train_betas=(0.25, 0.75))
    assert [disagreement(environment) for environment in loaded.train] == pytest.approx(
        [0.25, 0.75], abs=0.06
    )
    assert all(environment.labels.equal(numbers(environment, 0)) for environment in loaded.train)
    assert (len(loaded.validation.agree), len(loaded.test.disagree)) == (2, 4)
    assert "A subset of CelebA: 52 of its 202,599 images." in train(config("celeba")).message


def kaggle_lists(root, index=False, off=-1):
    names = [f"{face[0]:06}.jpg" for face in made_up.faces()]
    _, smiling, blond, parts = zip(*made_up.faces(), strict=True)
    values = {"Blond_Hair": blond, "Smiling": smiling}
    attributes = pd.DataFrame(values).replace(0, off).assign(image_id=names)
    attributes.iloc[:, ::-1].to_csv(root / "list_attr_celeba.csv", index=index)
    partitions = pd.DataFrame({"image_id": names, "partition": parts})
    partitions.to_csv(root / "list_eval_partition.csv", index=index)
    for path in root.glob("*.txt"):
        path.unlink()


def zipped_list(root):
    with zipfile.ZipFile(root / "list_attr_celeba.zip", "w") as archive:
        archive.write(root / "list_attr_celeba.txt", "list_attr_celeba.txt")
    (root / "list_attr_celeba.txt").unlink()


def official_folders(root):
    (root / "Anno").mkdir()
    (root / "list_attr_celeba.txt").rename(root / "Anno" / "list_attr_celeba.txt")
    made_up.picture(root / "Img" / "img_celeba" / "000001.jpg", red=4)
    shutil.move(root / "img_align_celeba", root / "Img" / "img_align_celeba" / "img_align_celeba")


def renamed_images(root):
    for path in list(root.glob("*/*.jpg")):
        path.rename(path.with_name(f"77_{path.stem}.PNG"))


@pytest.mark.parametrize(
    "change",
    [
        kaggle_lists,
        lambda root: kaggle_lists(root, index=True, off=0),
        lambda root: (root / "list_eval_partition.txt").unlink(),
        zipped_list,
        official_folders,
        renamed_images,
    ],
)
def test_celebas_forms_give_the_same_labels(root, change):
    def examples():
        data = load("celeba", root)
        parts = [*data.train, data.test.agree, data.test.disagree]
        return identities(*parts), [part.labels.tolist() for part in parts]

    made_up.celeba(root)
    expected = examples()
    change(root)
    assert examples() == expected


def test_part_of_celeba_is_enough_and_a_missing_list_is_named(root):
    made_up.celeba(root)
    for number in range(1, 21):
        (root / f"img_align_celeba/{number:06}.jpg").unlink()
    assert len(datasets.get("celeba").found(config("celeba", root)).names) == 32
    (root / "list_attr_celeba.txt").unlink()
    assert "has no list_attr_celeba.txt" in readiness("celeba", str(root)).problem
