"""Free text as inputs: its words weighted by TF-IDF, or a language model's features."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize

from irm_core.datasets.caching import digest
from irm_core.datasets.feature_cache import FeatureTable, cached_features
from irm_core.models.backbones import HubBackbone
from irm_core.progress import Observer, reported

MOST_WORDS = 2_000
# A text has length 1, where each scaled number has that alone. Left so, the L2 term would erase
# it. These lengths were chosen on the validation rows of UCI's Sentiment Labelled Sentences.
WORDS_LENGTH, FEATURES_LENGTH = 5.0, 5.0
_TEXTS_AT_ONCE = 32


def vocabulary(texts: Sequence[str]) -> dict[str, float]:
    """The commonest words, each with its inverse document frequency."""
    with suppress(ValueError):  # no text has a word
        fitted = TfidfVectorizer(max_features=MOST_WORDS).fit(texts)
        return dict(zip(fitted.get_feature_names_out().tolist(), fitted.idf_.tolist(), strict=True))
    return {}


def weighted_words(texts: Sequence[str], weights: Mapping[str, float]) -> NDArray[np.float64]:
    counts = CountVectorizer(vocabulary=list(weights)).transform(texts)
    return WORDS_LENGTH * normalize(counts.multiply(list(weights.values()))).toarray()


def features(
    texts: Sequence[str], backbone: HubBackbone, device: torch.device, observer: Observer
) -> NDArray[np.float32]:
    """Each text's are computed once, and kept under its hash."""

    @torch.no_grad()
    def compute(table: FeatureTable) -> None:
        from irm_core.models.extractors import TextExtractor

        extractor = TextExtractor(backbone).to(device)
        # Texts of like length need the least padding.
        keys = sorted(table.missing, key=lambda key: len(texts[table.missing[key]]))
        for index, _ in enumerate(reported(keys, "Computing features", observer)):
            if index % _TEXTS_AT_ONCE == 0:
                own = keys[index : index + _TEXTS_AT_ONCE]
                table.add(own, extractor([texts[table.missing[key]] for key in own]))

    rows = {digest(text): row for row, text in enumerate(texts)}
    found = cached_features(backbone.hash()[:8], rows, compute, observer)
    return FEATURES_LENGTH * found.of(list(map(digest, texts))).numpy()
