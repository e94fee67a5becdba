"""Questions about pictures, which SigLIP answers by choosing among rival descriptions."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from irm_core.common import devices
from irm_core.common.lazy import Codes
from irm_core.datasets.images.pictures import Pictures
from irm_core.models.backbones import DESCRIBER
from irm_core.progress import Observer

# They are about the scene. A person's traits are for the user to ask about, or not.
OURS = {
    "style": ("a photograph", "a painting", "a cartoon", "a sketch", "a 3D rendering"),
    "setting": (
        *("indoors", "a city street", "a field of grass", "a forest", "water", "sand", "snow"),
        *("mountains", "the sky", "a plain background"),
    ),
    "lighting": ("a picture in daylight", "a picture in lamplight", "a picture at night"),
    "framing": ("a close-up", "a view from a distance"),
    "writing": ("a picture with text or a watermark", "a picture"),
}

_KIND_OF_PICTURE = re.compile(r"\b(photo|picture|image|painting|drawing|sketch|cartoon)", re.I)
_MOST_CLUSTERS = 8
_PICTURES_IN_A_CLUSTER = 100

Features = NDArray[np.float32]


def as_captions(descriptions: Sequence[str]) -> list[str]:
    """SigLIP learned from captions. Of bare phrases, it gives most pictures the longer one."""
    if any(map(_KIND_OF_PICTURE.search, descriptions)):
        return list(descriptions)
    return [f"a photo of {text}" for text in descriptions]


def features(pictures: Pictures, places: list[int], device: str, observer: Observer) -> Features:
    from irm_core.datasets.images.features import features_of

    found = features_of(pictures, places, devices.choose(device), observer, DESCRIBER.name)
    return _of_length_1(found.numpy())


def described(texts: Sequence[str], device: str, observer: Observer) -> dict[str, Features]:
    from irm_core.datasets.images.features import features_of_descriptions

    found = features_of_descriptions(texts, DESCRIBER, devices.choose(device), observer)
    return dict(zip(texts, _of_length_1(found.numpy()), strict=True))


def clusters(features: Features, named: Sequence[Codes]) -> Codes:
    """Pictures that are alike in what the `named` groups leave over. The answers have no say."""
    from sklearn.cluster import KMeans

    flags = np.hstack([own[:, None] == np.unique(own) for own in named]).astype(np.float32)
    rest = features - flags @ np.linalg.lstsq(flags, features, rcond=1e-4)[0]
    count = min(max(len(rest) // _PICTURES_IN_A_CLUSTER, 2), _MOST_CLUSTERS, len(rest))
    with warnings.catch_warnings(action="ignore"):  # that there are fewer different pictures
        return np.asarray(KMeans(count, n_init=3, random_state=0).fit_predict(rest), np.int64)


def nearest(features: Features, among: Features) -> Codes:
    parts = np.array_split(features, len(features) // 1_000 + 1)
    return np.concatenate([(part @ among.T).argmax(axis=1) for part in parts])


def _of_length_1(rows: Features) -> Features:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
