"""Datasets whose attribute is painted on: Colored-FMNIST, CIFAR-MNIST and Colored-Object."""

import pickle
import tarfile

import numpy as np
import pytest
import torch
from PIL import Image

from irm_core import datasets, train
from irm_core.common.errors import InputError
from irm_core.common.paths import ASSETS
from irm_core.config.readiness import readiness
from tests.datasets import made_up
from tests.datasets.made_up import CIFAR_BATCHES, cifar_batch, config, identities, images, load

# pycocotools trips this in NumPy 2.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")


def test_fashion_is_footwear_against_clothing_without_bags():
    data = load("colored-fmnist")
    sizes = [len(part) for part in (*data.train, data.validation.agree, data.test.agree)]
    assert sizes == [22_500, 22_500, 9_000, 9_000]
    assert data.test.agree.labels.sum() == 3_000
    # Shoes are low: the top rows of their images are nearly empty.
    top = images(data.test.agree)[:, :, :2].sum(dim=(1, 2, 3))
    assert top[data.test.agree.labels == 1].mean() < top[data.test.agree.labels == 0].mean() / 5


def digits(environment):
    """The class of the nearest bundled digit."""
    shrunk = torch.nn.functional.avg_pool2d(images(environment)[:, :1, 2:30, 2:30], 2)
    with np.load(ASSETS / "mnist.npz") as bundle:
        known, classes = (
            torch.from_numpy(
                np.concatenate([bundle[f"{s}_{kind}"][:300] for s in ("train", "test")])
            )
            for kind in ("images", "classes")
        )
    centred = [rows - rows.mean(1, True) for rows in (shrunk.flatten(1), known.flatten(1) / 255)]
    likeness = centred[0] @ torch.nn.functional.normalize(centred[1]).T
    return classes[likeness.argmax(dim=1)].long()


def vehicles(environment):
    return (images(environment)[:, 0, 32:].mean(dim=(1, 2)) > 0.5).long()


def test_cifar_mnist_puts_the_digit_above_the_vehicle(data):
    made_up.cifar(data / "cifar-10")
    loaded = load("cifar-mnist", train_betas=(0, 1), label_noise=0)
    agreeing, disagreeing = loaded.train
    assert images(agreeing).shape == (9, 3, 64, 32)
    for environment in (agreeing, loaded.validation.agree, loaded.test.agree):
        assert digits(environment).equal(environment.labels)
        assert vehicles(environment).equal(environment.labels)
    for environment in (disagreeing, loaded.test.disagree):
        assert digits(environment).equal(1 - environment.labels)
    assert images(loaded.test.agree)[:, :, 32:].equal(images(loaded.test.disagree)[:, :, 32:])
    assert len(set(identities(*loaded.train, loaded.validation.agree, loaded.test.agree))) == 24


def test_the_digit_follows_the_noisy_label(data):
    made_up.cifar(data / "cifar-10")
    (environment,) = load("cifar-mnist", train_betas=[0], label_noise=0.5).train
    assert digits(environment).equal(environment.labels)
    assert not vehicles(environment).equal(environment.labels)


def pickled(root, protocol=2, order="C"):
    root.mkdir(parents=True)
    for name in CIFAR_BATCHES:
        classes, rows = cifar_batch(name)
        batch = {"batch_label": name, "labels": classes.tolist(), "data": rows.copy(order)}
        (root / name).write_bytes(pickle.dumps(batch | {"filenames": ["a.png"] * 6}, protocol))


def archived(root, write=made_up.cifar, name="cifar-10-binary.tar.gz"):
    write(root.parent / "unpacked")
    root.mkdir()
    with tarfile.open(root / name, "w:gz") as archive:
        archive.add(root.parent / "unpacked", "cifar-10-batches")


@pytest.mark.parametrize(
    "write",
    [
        pickled,
        lambda root: pickled(root / "cifar-10-batches-py", protocol=4, order="F"),
        archived,
        lambda root: archived(root, pickled, "cifar-10-python.tar.gz"),
    ],
)
def test_every_official_form_of_cifar_gives_the_same_images(tmp_path, write):
    write(tmp_path / "other")
    expected = load("cifar-mnist", made_up.cifar(tmp_path / "binary"))
    assert identities(*load("cifar-mnist", tmp_path / "other").train) == identities(*expected.train)


def test_a_pickled_batch_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    pickled(tmp_path / "cifar")
    (tmp_path / "cifar" / "data_batch_2").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(InputError, match="data_batch_2 is damaged"):
        load("cifar-mnist", tmp_path / "cifar")
    assert not (tmp_path / "ran").exists()


def test_a_missing_or_cut_batch_is_named(data):
    root = made_up.cifar(data / "cifar-10")
    (root / "test_batch.bin").write_bytes(bytes(100))
    with pytest.raises(InputError, match=r"test_batch\.bin is damaged"):
        load("cifar-mnist")
    (root / "data_batch_4.bin").unlink()
    assert "lacks data_batch_4.bin" in readiness("cifar-mnist").problem


def test_cifar_as_jpeg_class_folders_is_labelled_as_a_stand_in(data):
    for split in ("train", "test"):
        for name, red in (("automobile", 0), ("truck", 255), ("cat", 0)):
            (folder := data / "cifar10" / split / name).mkdir(parents=True)
            for number in range(5):
                Image.new("RGB", (32, 32), (red, number, 0)).save(folder / f"{number}.jpg")
    tested = load("cifar-mnist").test.agree
    assert len(tested) == 10 and vehicles(tested).equal(tested.labels)
    message = train(config("cifar-mnist")).message
    assert "compressed as JPEG" in message and "20 of its 12,000" in message


def test_colored_object_keeps_the_largest_object_and_paints_the_rest(data):
    made_up.coco(data / "coco")
    loaded = load("colored-object", train_betas=(0, 1), label_noise=0)
    sizes = datasets.get("colored-object").environment_sizes(config("colored-object"))
    assert sizes == list(map(len, loaded.train)) == [5, 5]
    backgrounds = torch.tensor([[96, 96, 96], [0, 96, 0]])
    parts = [*loaded.train, loaded.test.agree, loaded.test.disagree]
    for environment, flip in zip(parts, (0, 1, 0, 1), strict=True):
        assert made_up.numbers(environment, 0).equal(environment.labels + 1)
        right = (images(environment)[:, :, :, 34:] * 255).round()
        assert (right == backgrounds[environment.labels ^ flip, :, None, None]).all()
    assert "A subset of COCO: 16 of" in train(config("colored-object")).message


def test_coco_names_what_it_cannot_use(data):
    root = made_up.coco(data / "coco")
    made_up.picture(root / "train2017" / "3.jpg", size=(50, 50))
    assert "1 file that cannot be read: train2017/3.jpg." in load("colored-object").notes[-1]
    annotations = root / "annotations" / "instances_val2017.json"
    annotations.write_text(annotations.read_text()[:500])
    assert "instances_val2017.json is cut short" in readiness("colored-object").problem
    annotations.unlink()
    assert "no annotations/instances_val2017.json" in readiness("colored-object").problem


def test_the_gallery_shows_what_training_sees(data):
    made_up.cifar(data / "cifar-10")
    samples = datasets.get("cifar-mnist").samples(config("cifar-mnist"), 2)
    assert [sample.caption for sample in samples["disagree"]] == ["automobile, 1", "truck, 0"]
    (environment,) = load("cifar-mnist", train_betas=[1], label_noise=0).train
    trained_on = (images(environment) * 255).round().permute(0, 2, 3, 1).numpy()
    assert any(np.array_equal(image, samples["disagree"][0].pixels) for image in trained_on)
