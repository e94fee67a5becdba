"""Backbones from Hugging Face, with tiny stand-ins in the libraries' own file formats."""

import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image

from irm_core import InputError, RunConfig, train
from irm_core.config import presets
from irm_core.models import backbones
from irm_core.runs.run import run_id
from tests.commands import irm_lab
from tests.datasets import made_up
from tests.datasets.made_up import config, images, load

FROZEN = {"network": "resnet18-frozen"}


def tiny_timm(folder):
    """Writes the files, and returns a function from an image to its features."""
    timm = pytest.importorskip("timm")
    model = timm.create_model("test_resnet").eval()
    look = {"input_size": (3, 32, 32), "crop_pct": 0.8, "mean": (0.1,) * 3, "std": (0.7,) * 3}
    look["interpolation"] = "bicubic"
    settings = {"architecture": "test_resnet", "pretrained_cfg": look | {"classifier": "fc"}}
    (folder / "config.json").write_text(json.dumps(settings), encoding="utf-8")
    safetensors.torch.save_file(model.state_dict(), folder / backbones.WEIGHTS)
    model.reset_classifier(0)
    return lambda image: model(timm.data.create_transform(**look)(image)[None])


def tiny_dinov2(folder):
    library = pytest.importorskip("transformers")
    shape = {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 28}
    model = library.Dinov2Model(library.Dinov2Config(**shape)).eval()
    processor = library.BitImageProcessor(size={"shortest_edge": 32}, crop_size=28)
    for part in (model, processor):
        part.save_pretrained(folder)
    return lambda image: model(**processor(image, return_tensors="pt")).last_hidden_state[:, 0]


@pytest.mark.parametrize(("name", "make"), [("timm/x.y", tiny_timm), ("dinov2-small", tiny_dinov2)])
def test_features_are_the_librarys_own_and_a_stored_model_gives_them_too(tmp_path, name, make):
    (folder := backbones.on_hub(name).folder).mkdir(parents=True)
    reference, root = make(folder), made_up.tree(tmp_path / "set", count=2)
    wide = made_up.picture(root / "sketch/cat/0.png", red=3, size=(30, 70))
    data = load(root=root, backbone=name, **FROZEN)
    with Image.open(wide) as image, torch.no_grad():
        expected = (reference(image) - data.scaling[0]) * data.scaling[1]
        pixels = torch.tensor(np.asarray(image)).permute(2, 0, 1)[None] / 255
    assert (images(data.test.domains["sketch"]) - expected).abs().amax(dim=1).min() < 1e-2

    run = train(asked := config(root=root, backbone=name, **FROZEN))
    model = run.load_model()
    torch.testing.assert_close(model(pixels), model[-1](expected), atol=1e-2, rtol=1e-3)
    assert ("Stand-in" in run.message) == (name in backbones.NAMED)
    assert name in backbones.offered()

    (folder / backbones.WEIGHTS).write_bytes(b"damaged")
    assert run_id(asked) != run.id
    with pytest.raises(InputError, match="download it again"):
        train(asked)


def test_only_safetensors_and_settings_are_fetched_and_only_when_asked(tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    fetched = []

    def download(repository, name, local_dir):
        if repository == "timm/absent":
            raise OSError("404")
        fetched.append(f"{repository}/{name}")
        Path(local_dir).mkdir(parents=True, exist_ok=True)
        (Path(local_dir) / name).touch()

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    command = "data --download weights --backbone dinov2-small"
    with pytest.raises(InputError, match=command):
        train(config(root=made_up.tree(tmp_path / "set"), backbone="dinov2-small", **FROZEN))
    assert not fetched
    assert irm_lab(*command.split()).status == irm_lab(*command.split()).status == 0
    files = ("model.safetensors", "config.json", "preprocessor_config.json")
    assert fetched == [f"facebook/dinov2-small/{name}" for name in files]
    failure = irm_lab("data", "--download", "weights", "--backbone", "timm/absent")
    assert failure.status == 1 and "has safetensors weights" in failure.err


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"backbone": "dinov2"}, "Did you mean dinov2-small"),
        ({"backbone": "timm/../../x"}, "Unknown backbone"),
        ({"backbone": "someone/model"}, "Unknown backbone"),
        ({"backbone": "resnet18", "network": "convnet"}, "convnet is not one"),
        ({"backbone": "resnet50", "dataset": "colored-mnist"}, "mlp is not one"),
        ({"augment": True}, "cannot be augmented"),
        ({"label": "y"}, "takes no --label"),
    ],
)
def test_options_that_do_not_fit_are_refused(fields, cause):
    with pytest.raises(InputError, match=cause):
        RunConfig(**{"dataset": "pacs"} | fields)


def test_neutral_values_change_nothing_and_other_backbones_are_untuned(tmp_path):
    usual = RunConfig.of_dataset("pacs", made_up.tree(tmp_path / "set"))
    assert usual.with_values(backbone="resnet18", augment=False).resolve() == usual.resolve()
    assert presets.tuned_methods(usual)
    assert not presets.tuned_methods(usual.with_values(backbone="resnet50"))


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    refusal = irm_lab("data", "--download", "weights", "--backbone", "resnet50")
    assert refusal.status == 2 and "irm-lab[backbones]" in refusal.err
