"""The Datasets page, and the form's choice of data."""

import re

import pytest
import torch

from irm_core.datasets import DATASETS
from irm_core.models import backbones
from irm_core.ui import state
from tests.datasets import made_up
from tests.pages import open_page, press, words


def rows(page):
    """The gallery's rows, as HTML."""
    bodies = [element.proto.body for element in page.get("html")]
    return [body for body in bodies if 'class="gallery"' in body]


def disagreeing(page):
    return [row.count('class="disagrees"') for row in rows(page)]


def test_samples_follow_the_slider():
    page = open_page("datasets", dataset="colored-fmnist")
    assert disagreeing(page) == [1, 2, 9]
    page.slider(key="url:beta").set_value(0.0).run()
    assert disagreeing(page) == [1, 2, 0]
    captions = re.findall("<figcaption>(.*?)<", rows(page)[-1])
    assert set(captions) == {"clothing, blue", "footwear, yellow"}


@pytest.mark.parametrize("name", ["cifar-mnist", "colored-object", "celeba", "pacs", "folder"])
def test_a_missing_dataset_says_where_to_get_it_and_a_present_one_is_shown(data, weights, name):
    page = open_page("datasets", dataset=name)
    assert "Not ready" in words(page) and page.code[0].value == DATASETS[name].layout
    makers = {"cifar-mnist": made_up.cifar, "colored-object": made_up.coco}
    make = made_up.celeba if name == "celeba" else makers.get(name, made_up.tree)
    make(DATASETS[name].usual_location())
    page.run()
    assert not page.exception and not page.error and not page.warning
    assert len(rows(page)) == 3 and all("<img" in row for row in rows(page))


def test_only_folders_in_the_data_folder_can_be_chosen(data, tmp_path):
    outside = made_up.tree(tmp_path / "private")
    made_up.tree(data / "mine")
    (data / "link").symlink_to(outside)
    assert open_page("train", dataset="folder").selectbox(key="url:data").options == ["mine"]
    for path in (str(outside), "../../private", "link"):
        page = open_page("datasets", dataset="folder", data=path)
        assert "Ignored a part of the link" in words(page) and not rows(page)


def test_names_stay_text(data):
    made_up.tree(data / "folder", ("**a**", "b"), ('<img src=x onerror="1">', "dog"))
    page = open_page("datasets", dataset="folder")
    assert "<img src=x" not in rows(page)[0] and "&lt;img src=x" in rows(page)[0]
    assert r"**\*\*a\*\***" in [element.value for element in page.markdown]


def test_leave_one_out_is_one_button(data, weights, store):
    made_up.tree(data / "mine")
    page = open_page("datasets", dataset="folder", data="mine")
    assert "source=sites" in page.get("page_link")[-1].proto.query_string
    choices = {"dataset": "folder", "data": "mine", "methods": "logistic,erm", "seeds": "0"}
    press(page := open_page("compare", source="sites", **choices), "Hold out each site")
    assert state.queue().wait_until_idle(120)
    assert {run.config.held_out for run in store.runs()} == {"art", "photo", "sketch", "none"}
    assert list(page.run().table[0].value.columns)[3:] == ["art", "photo", "sketch", "Lead"]
    baseline = next(run for run in store.runs() if run.config.method == "logistic")
    assert baseline.load_model()(torch.rand(2, 3, 32, 32)).shape[0] == 2


def test_the_form_trains_the_chosen_folder_domain_and_network(data, store):
    made_up.tree(data / "mine")
    choices = {"data": "mine", "held_out": "art", "network": "convnet", "steps": "2"}
    page = open_page("train", dataset="folder", **choices)
    assert "untuned" in words(page)
    press(page, "Train")
    assert state.queue().wait_until_idle(120)
    (run,) = store.runs()
    assert (run.config.held_out, run.config.network) == ("art", "convnet")
    page.run().selectbox(key="url:dataset").set_value("colored-fmnist").run()
    assert not page.warning and not page.error


def test_any_backbone_makes_photographs_ready(data):
    made_up.tree(data / "folder")
    assert "Not ready" in words(open_page("datasets", dataset="folder"))
    (other := backbones.NAMED["resnet50"]).folder.mkdir(parents=True)
    for name in other.files:
        (other.folder / name).write_text("{}", encoding="utf-8")
    page = open_page("datasets", dataset="folder")
    assert not page.warning and not page.error and "runs use ResNet-50" in words(page)
    assert open_page("train", dataset="folder").selectbox("url:backbone").value == "resnet50"
