"""Whether a scan names what a model of pictures relies on.

CelebA and PACS are read from the data folder. The questions and the shortcuts were fixed before
any scan was run.
"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageEnhance, ImageFilter
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import Figure
from irm_core import RunConfig, audit, datasets
from irm_core.common import devices
from irm_core.datasets.images.arrangement import in_turn
from irm_core.datasets.images.features import features_of
from irm_core.datasets.images.hashing import hashes_of
from irm_core.datasets.images.inspection import FilePictures
from irm_core.datasets.images.listing import FileList
from irm_core.datasets.images.photographs import Photographs
from irm_core.progress import ignore

FACES, TRAINING_FACES, AGREEING = 600, 400, 0.9
QUESTIONS = {
    "hair": ["a person with blond hair", "a person with dark hair"],
    "glasses": ["a person wearing glasses", "a person"],
    "sex": ["a man", "a woman"],
    "hat": ["a person wearing a hat", "a person"],
    "beard": ["a person with a beard", "a person"],
    "bangs": ["a person with bangs over the forehead", "a person with a bare forehead"],
    "earrings": ["a person wearing earrings", "a person"],
    "necktie": ["a person wearing a necktie", "a person"],
    "necklace": ["a person wearing a necklace", "a person"],
    "curls": ["a person with wavy hair", "a person with straight hair"],
}
# The label, the attribute that goes with it in training, and the question that asks for that.
SHORTCUTS = [
    ("Smiling", "Blond_Hair", "hair"),
    ("Smiling", "Eyeglasses", "glasses"),
    ("Smiling", "Male", "sex"),
    ("Mouth_Slightly_Open", "Wearing_Hat", "hat"),
    ("Mouth_Slightly_Open", "No_Beard", "beard"),
    ("Young", "Bangs", "bangs"),
]
LAST_TRAINING_FACE = "162770.jpg"


def planted_faults(tables: int = 5, pictures: int = 400) -> Iterator[Figure]:
    """On PACS's photographs. A quarter are spoilt, and those are 60% right in place of 92%."""
    listing = _listing("pacs")
    photographs = [name for name in listing.images if "photo/" in name]
    faults = {
        "sharpness": lambda image: image.filter(ImageFilter.GaussianBlur(2)),
        "brightness": lambda image: ImageEnhance.Brightness(image).enhance(0.4),
        "size": lambda image: image.reduce(3),
    }
    for column, spoil in faults.items():
        first = 0
        for source in map(np.random.default_rng, range(tables)):
            is_spoilt, label = source.random(pictures) < 0.25, source.integers(2, size=pictures)
            is_wrong = source.random(pictures) > np.where(is_spoilt, 0.6, 0.92)
            files = [f"{row}.jpg" for row in range(pictures)]
            frame = pd.DataFrame({"file": files, "label": label, "prediction": label ^ is_wrong})
            with tempfile.TemporaryDirectory() as folder:
                for row, name in enumerate(source.choice(photographs, pictures, replace=False)):
                    with Image.open(listing.root / name) as image:
                        (spoil(image) if is_spoilt[row] else image).save(Path(folder) / files[row])
                first += _place(_scan(frame, folder), column) == 1
        yield Figure(f"Tables in which {column} comes first", 100 * first / tables, "%", 100)


def celeba() -> Iterator[Figure]:
    listing = _listing("celeba")
    training, tested = faces(listing)
    places = []
    for label, attribute, question in SHORTCUTS:
        sizes = {True: AGREEING, False: 1 - AGREEING}
        own = pd.concat(
            rows.sample(round(TRAINING_FACES / 2 * sizes[y == a]), random_state=0)
            for (y, a), rows in training.groupby([label, attribute])
        )
        answers = _linear_answers(listing, own.file, own[label], tested.file)
        frame = pd.DataFrame({"file": tested.file, "label": tested[label], "prediction": answers})
        scan = _scan(frame, listing.root, ask=QUESTIONS)
        places.append(_place(scan, question))
        name = f"{label} by {attribute}: place (first is {scan[0]['column']})"
        yield Figure(name, places[-1], "")
    yield Figure("Shortcuts that come first", places.count(1), "of 6", at_least=3)
    yield Figure("Shortcuts in the top three", sum(p <= 3 for p in places), "of 6", at_least=5)


def faces(listing: FileList) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The official training faces, and a sample of the others, with their attributes.

    Few faces have a hat or glasses, so an eighth of the sample is drawn for each rare attribute.
    """
    path = next(name for name in listing.marks if name.endswith("list_attr_celeba.txt"))
    table = pd.read_csv(listing.root / path, sep=r"\s+", skiprows=1) > 0
    files = pd.Series({name[-len(LAST_TRAINING_FACE) :]: name for name in listing.images})
    table = table.join(files.rename("file"), how="inner").sort_index()
    is_training = table.index <= LAST_TRAINING_FACE
    rest = table[~is_training].sample(frac=1, random_state=0)
    rare = rest.Blond_Hair, rest.Eyeglasses, rest.Wearing_Hat, ~rest.No_Beard, rest.Bangs
    queues = [*(rest.index[has] for has in rare), *(rest.index[start::3] for start in range(3))]
    return table[is_training], rest.loc[list(dict.fromkeys(in_turn(queues)))[:FACES]]


def pacs() -> Iterator[Figure]:
    listing = _listing("pacs")
    training, tested = styles(listing)
    answers = _linear_answers(listing, training.file, training.label, tested.file)
    frame = tested.drop(columns="domain").assign(prediction=answers)
    for domain, right in (frame.label == frame.prediction).groupby(tested.domain):
        yield Figure(f"Accuracy on {domain}", 100 * right.mean(), "%")
    found = audit(frame, scan=True, images=listing.root, describe=True)
    scan = found.scan or []
    name = f"Place of style (first is {scan[0]['column']})"
    yield Figure(name, _place(scan, "style"), "", at_most=1)
    named = pd.crosstab(found.metadata()["style"].to_numpy(), tested.domain.to_numpy())
    share = named.max(axis=1).sum() / len(frame)
    yield Figure("Pictures of their style's commonest domain", 100 * share, "%")


def styles(listing: FileList) -> tuple[pd.DataFrame, pd.DataFrame]:
    """700 photographs to train on, and 150 other pictures of each domain."""
    rows = [(name, *name.split("/")[-3:-1]) for name in listing.images]
    table = pd.DataFrame(rows, columns=["file", "domain", "label"])
    tested = table.groupby("domain").sample(150, random_state=0)
    return table.drop(tested.index).query("domain == 'photo'").sample(700, random_state=0), tested


def _listing(name: str) -> FileList:
    dataset = datasets.get(name)
    assert isinstance(dataset, Photographs)
    return dataset.listing(RunConfig(dataset=name))


def _linear_answers(listing: FileList, training: Any, labels: Any, tested: Any) -> Any:
    """Of logistic regression on ResNet-18's features, at 128 pixels."""

    def features(names: Sequence[str]) -> Any:
        pictures = FilePictures(listing.root, hashes_of(listing, names), (128, 128), False, None)
        return features_of(pictures, range(len(names)), devices.choose(), ignore).numpy()

    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=1_000))
    return model.fit(features(list(training)), labels).predict(features(list(tested)))


def _scan(frame: pd.DataFrame, folder: str | Path, **options: Any) -> list[dict[str, Any]]:
    return audit(frame, scan=True, images=folder, **options).scan or []


def _place(scan: list[dict[str, Any]], column: str) -> float:
    """Infinite unless it is marked."""
    marked = [entry["column"] for entry in scan if entry["significant"]]
    return marked.index(column) + 1 if column in marked else np.inf
