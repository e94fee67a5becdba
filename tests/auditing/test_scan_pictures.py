"""Scans of pictures, with a tiny stand-in for SigLIP in its own file formats."""

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image, ImageEnhance, ImageFilter

from irm_core import InputError, RunConfig, audit, train
from irm_core.auditing.scanning import measures, questions
from irm_core.auditing.scanning.questions import as_captions
from irm_core.common.paths import data_folder
from irm_core.datasets.images import features
from irm_core.models.backbones import DESCRIBER
from irm_core.progress import Cancelled
from tests.auditing.made_up import csv, with_accuracy
from tests.auditing.test_page import upload
from tests.auditing.test_scan_kinds import marked
from tests.commands import irm_lab
from tests.datasets import made_up
from tests.pages import open_page, press, words

ROWS = 120
FAULTS = {
    "sharpness": lambda image: image.filter(ImageFilter.GaussianBlur(1.5)),
    "brightness": lambda image: ImageEnhance.Brightness(image).enhance(0.3),
    "size": lambda image: image.resize((20, 20)),
    "shape": lambda image: Image.fromarray(np.tile(image, (1, 2, 1))),
    "hue": lambda image: Image.merge("RGB", image.split()[::-1]),
}
ASKED = {"tint": ["warm", "cold"]}


def spoilt(folder, fault):
    """Warm pictures. Every second one has the fault, and most of those are answered wrongly."""
    random = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    files = [f"{row}.png" for row in range(ROWS)]
    for row, name in enumerate(files):
        pixels = random.random((32, 32, 1)) * random.uniform([200, 60, 40], [255, 100, 90])
        image = Image.fromarray(pixels.astype(np.uint8))
        (FAULTS[fault](image) if row % 2 else image).save(folder / name)
    return with_accuracy(random, np.resize([0.98, 0.3], ROWS), file=files)


@pytest.fixture
def siglip():
    """Returns the library's own scores, from pictures and texts."""
    library, tokenizers = pytest.importorskip("transformers"), pytest.importorskip("tokenizers")
    shape = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    shape["num_attention_heads"] = 1
    vocabulary = {"<unk>": 0, "</s>": 1, "warm": 2, "cold": 3, "a sketch": 4}
    vocabulary |= {"a photo of warm": 5, "a photo of cold": 6}
    text = shape | {"vocab_size": 7, "bos_token_id": None, "eos_token_id": None}
    vision = shape | {"image_size": 8, "patch_size": 4}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = library.SiglipModel(library.SiglipConfig(text_config=text, vision_config=vision))
    processor = library.SiglipImageProcessor(size={"height": 8, "width": 8})
    for part in (model.eval(), processor):
        part.save_pretrained(DESCRIBER.folder)
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    tokenizer.save(str(DESCRIBER.folder / "tokenizer.json"))

    def scores(images, texts):
        tokens = torch.tensor([[vocabulary[own], *[1] * 63] for own in texts])
        return model(tokens, **processor(images, return_tensors="pt")).logits_per_image

    return scores


@pytest.mark.parametrize("fault", FAULTS)
def test_the_planted_fault_comes_first_without_a_download(tmp_path, fault):
    found = audit(spoilt(tmp_path, fault), images=tmp_path)
    assert found.scan[0]["column"] == marked(found)[0] == found.columns[0] == fault
    assert not found.scan[0]["model_labelled"]


def test_the_column_of_files_may_have_any_name(tmp_path):
    frame = spoilt(tmp_path, "size").rename(columns={"file": "photo"})
    assert marked(audit(frame, images=tmp_path))[0] == "size"


def test_faulty_pictures_are_named_and_taken_names_are_avoided(tmp_path):
    frame = spoilt(tmp_path, "size").assign(size=["s", "m", "l"] * (ROWS // 3))
    (tmp_path / "3.png").unlink()
    (tmp_path / "4.png").write_text("no picture")
    found = audit(frame, images=tmp_path, describe=True)
    assert marked(found)[0] == "picture size"
    missing, broken, no_weights = found.warnings
    assert "cannot be found: 3.png" in missing and "cannot be read: 4.png" in broken
    assert "irm-lab data --download weights --backbone siglip" in no_weights
    assert found.metadata()["picture size"][2:5].tolist() == ["32 or more", *["(no value)"] * 2]


def test_deep_pictures_keep_their_contrast(tmp_path):
    frame = spoilt(tmp_path, "brightness")
    for name in frame.file:
        with Image.open(tmp_path / name) as image:
            Image.fromarray(np.asarray(image.convert("L"), np.uint16) + 1_000).save(tmp_path / name)
    assert marked(audit(frame, images=tmp_path))[0] == "brightness"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--describe"], "say where those are"),
        (["--images", ".", "--ask", "glasses"], "NAME=DESCRIPTION"),
        (["--images", ".", "--ask", "a=Same|same"], "2 to 50 different"),
        (["--images", "absent"], "no folder at"),
        (["--images", "."], "None of the files in column 'file'"),
        (["--run", "0"], "either a table"),
        (["--out", "new.csv"], "Only a scan"),
        (["--scan", "--out", "table.csv"], "being audited"),
    ],
)
def test_bad_input_is_named(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    with_accuracy(np.random.default_rng(0), np.ones(9), file="a.png").to_csv("table.csv")
    refusal = irm_lab("audit", "table.csv", *arguments)
    assert refusal.status == 2 and cause in refusal.err


def test_answers_are_the_librarys_own_and_nothing_is_computed_twice(tmp_path, siglip, monkeypatch):
    frame = spoilt(folder := tmp_path / "photos", "hue")
    images = [Image.fromarray(np.asarray(Image.open(folder / name))) for name in frame.file]
    # Of all these descriptions, the two whose choice differs most between the pictures.
    texts = ["warm", "cold", "a sketch"]
    pairs = [[one, other] for one in texts for other in texts if one < other]
    asked = max(pairs, key=lambda own: siglip(images, as_captions(own)).argmax(dim=1).float().std())
    expected = [asked[at] for at in siglip(images, as_captions(asked)).argmax(dim=1)]
    found = audit(frame, images=folder, ask={"tint": asked})
    assert found.metadata().tint.tolist() == expected
    assert "tint" in marked(found) and found.scanned.of("tint").model_labelled

    monkeypatch.setattr(features, "HubExtractor", None)
    monkeypatch.setattr(measures, "measures", None)
    frame.to_csv(path := tmp_path / "table.csv")
    flags = ["--describe", "--ask", f"tint={'|'.join(asked)}", "--report", tmp_path / "scan.html"]
    said = irm_lab("audit", path, "--images", folder, *flags).out
    assert all(name in said for name in (*questions.OURS, "cluster", "model-labelled"))
    assert (tmp_path / "scan.html").read_text(encoding="utf-8").count('<img src="data:') > 20


def test_features_are_kept_when_the_work_is_stopped(tmp_path, siglip, monkeypatch):
    monkeypatch.setattr("irm_core.progress.REPORT_SECONDS", 0)
    frame, totals = spoilt(tmp_path / "photos", "hue"), []

    def observer(progress):
        if progress.stage == "Computing features" and progress.done == 30:
            totals.append(progress.total)
            raise Cancelled

    for _ in range(2):
        with pytest.raises(Cancelled):
            audit(frame, images=tmp_path / "photos", ask=ASKED, observer=observer)
    assert totals == [ROWS, ROWS - 30]


def test_clusters_hold_what_no_question_names():
    named, unnamed = np.random.default_rng(0).integers(2, size=(2, 200))
    found = questions.clusters(np.stack([10 * named, unnamed], axis=1).astype("float32"), [named])
    assert (found == unnamed).mean() in (0, 1)


def test_the_columns_of_all_splits_are_written_for_training(tmp_path):
    frame = spoilt(folder := tmp_path / "photos", "brightness")
    frame["split"] = np.repeat(["train", "val", "test"], [50, 20, 50])
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    out = folder / "scanned.csv"
    record = irm_lab("audit", path, "--images", folder, "--out", out, "--json").json
    assert (record["rows"], len(pd.read_csv(out).dropna())) == (50, ROWS)
    assert (
        audit(path, metadata=out, attribute="brightness").worst_group_acc
        == (record["worst_group_acc"])
    )
    for role in ("attribute", "environment"):
        assert train(made_up.config(root=out, **{role: "brightness"})).status == "finished"


def test_the_digits_of_a_run_are_scanned_in_the_colours_that_pages_show():
    found = audit(train(RunConfig(method="erm", steps=20, hidden=8)))
    assert found.columns == ("hue",)
    assert {cell["group"] for cell in found.cells} == {"blue", "yellow"}


def test_a_stored_run_is_scanned_with_the_answers_that_it_was_scored_by(tmp_path):
    run = train(made_up.config(root=made_up.tree(tmp_path / "set")))
    flags = ["--run", run.id, "--environment", "environment", "--out", tmp_path / "all.csv"]
    record = irm_lab("audit", *flags, "--json").json
    assert sorted(map(str, record["cells"])) == sorted(map(str, run.cells))
    assert "brightness" in [own["column"] for own in record["scan"]]
    written = pd.read_csv(tmp_path / "all.csv")
    assert {*written.split} == {"train", "validation", "test"}
    assert all((tmp_path / "set" / name).is_file() for name in written.file)
    with pytest.raises(InputError, match="takes no folder"):
        audit(run, images=tmp_path)
    page = open_page("audit", run=run.id)
    assert not page.error and "Audit by" in words(page)


def test_the_page_offers_the_data_folders_pictures(tmp_path):
    frame = spoilt(data_folder() / "photos", "brightness")
    page = upload(open_page("audit", scan="true"), csv(frame))
    assert page.selectbox("url:images").options == ["photos"]
    page.selectbox("url:images").select("photos").run()
    assert "Accuracy depends on 'brightness'" in words(page)
    assert "".join(own.proto.body for own in page.get("html")).count("<img") >= 8
    press(page, "Make metadata of the scan")
    assert "Metadata as CSV" in [own.proto.label for own in page.get("download_button")]
    page.toggle("url:describe").set_value(True).run()
    assert "No question was asked" in words(page)
    assert any("SigLIP" in button.label for button in page.button)
    page.query_params["images"] = str(tmp_path)
    assert "brightness" not in words(page.run())


def test_bare_descriptions_become_captions():
    assert as_captions(["a hat", "a head"]) == ["a photo of a hat", "a photo of a head"]
    assert as_captions(["a Sketch", "a dog"]) == ["a Sketch", "a dog"]
