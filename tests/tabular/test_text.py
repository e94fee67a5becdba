"""Columns of free text, by TF-IDF and by a language model."""

import json

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from irm_core import InputError, RunConfig, train
from irm_core.common import IrmLabError
from irm_core.datasets.tabular import texts
from irm_core.models import backbones, extractors
from irm_core.runs.run import run_id
from tests.tabular.patients import config, frame, load

FILLERS = [f"word{n}" for n in range(40)]


def reviews(rows=300):
    """One word of each remark tells the label."""
    source, found = np.random.default_rng(0), frame(rows).drop(columns=["pressure", "sex"])
    words = found.disease.map({"no": "fine", "yes": "awful"})
    return found.assign(remark=[" ".join([*source.choice(FILLERS, 5), word]) for word in words])


def test_the_weights_are_scikit_learns():
    remarks = reviews().remark.tolist()
    expected = TfidfVectorizer().fit(remarks[:200]).transform(remarks[200:]).toarray()
    found = texts.weighted_words(remarks[200:], texts.vocabulary(remarks[:200]))
    assert found == pytest.approx(texts.WORDS_LENGTH * expected)


def test_the_defaults_learn_from_text_and_its_words_come_from_training_rows(saved):
    rows = reviews()
    rows.loc[rows.hospital == "west", "remark"] += " unheard"
    asked = config(saved(rows), steps=None, hidden=None)
    assert set(json.loads(load(asked).encoder)["vocabularies"]["remark"]) == {
        *FILLERS,
        *("fine", "awful"),
    }
    assert train(asked).held_out_acc == 1
    assert train(asked).predict(rows).prediction.tolist() == rows.disease.tolist()


def stand_in():
    """A tiny model with random weights, in MiniLM's place."""
    transformers = pytest.importorskip("transformers")
    words, hub = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "fine", "awful"], backbones.NAMED["minilm"]
    shape = {"num_hidden_layers": 1, "intermediate_size": 8, "hidden_size": hub.text_features}
    transformers.set_seed(0)
    model = transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **shape))
    model.save_pretrained(hub.folder)
    (hub.folder / "vocab.txt").write_text("\n".join(words), encoding="utf-8")
    transformers.BertTokenizerFast.from_pretrained(hub.folder).save_pretrained(hub.folder)
    return hub


def test_a_backbone_reads_each_text_once_and_a_run_needs_the_same_weights(saved, monkeypatch):
    rows = reviews(90)
    asked = config(saved(rows), backbone="minilm")
    with pytest.raises(InputError, match="--download weights --backbone minilm"):
        train(asked)
    hub = stand_in()
    extractor = extractors.TextExtractor(hub)
    padded = extractor(["fine", "awful word1 word2"])[0]
    assert padded.allclose(extractor(["fine"])[0], atol=1e-6)

    run = train(asked)
    assert "Stand-in weights" in run.message
    monkeypatch.setattr(extractors, "TextExtractor", None)
    logits = run.load_model()(texts.FEATURES_LENGTH * extractor(rows.remark.tolist()))
    expected = logits[:, 0].sigmoid().tolist()
    assert run.predict(rows).probability_yes.tolist() == pytest.approx(expected, abs=1e-6)

    (hub.folder / "tokenizer_config.json").write_text("{}", encoding="utf-8")
    assert run_id(asked) != run.id
    with pytest.raises(IrmLabError, match="other weights for minilm"):
        run.predict(rows)


def test_a_backbone_must_fit_the_data(saved):
    with pytest.raises(InputError, match="has none"):
        train(config(saved(frame()), backbone="minilm"))
    with pytest.raises(InputError, match="reads a table's free text"):
        RunConfig(dataset="pacs", backbone="minilm")
