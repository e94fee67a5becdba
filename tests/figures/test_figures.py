import json

import pytest

from irm_core import datasets, methods
from irm_core.figures import digits, history, style
from irm_core.figures.curves import Series, accuracy_figure, beta_curves, series_of
from irm_core.figures.setting import setting_figure
from irm_core.results.groups import group_by_seed
from irm_core.results.slices import Axis
from tests.records import domain_score, group, history_of, record


def levels(figure):
    return {note.text: note.y for note in figure.layout.annotations if note.xref == "paper"}


def test_a_curve_is_the_mean_of_its_seeds_in_a_band():
    seeds = group(record(0.9, 0.1, seed=0), record(0.7, 0.3, seed=1))
    band, line = beta_curves(series_of([seeds]), [0, 0.5, 1]).data
    assert line.y == pytest.approx([80, 50, 20])
    assert band.y[:3] == pytest.approx([80 + 200**0.5, 50, 20 + 200**0.5])


def test_one_seed_has_no_band_and_a_diverged_run_has_no_line():
    groups = group_by_seed([record(), record(method="rex", status="diverged")])
    assert [trace.name for trace in beta_curves(series_of(groups)).data] == ["BLOC-IRM"]


def test_guides_mark_chance_the_ceiling_and_the_training_betas():
    figure = beta_curves(series_of([group(record(label_noise=0, train_betas=[0.3, 0.4]))]))
    assert levels(figure) == {"chance": 50, "ceiling": 100}
    assert [shape.x0 for shape in figure.layout.shapes if shape.yref == "paper"] == [0.3, 0.4]


def test_the_text_alternative_gives_the_ends_of_each_curve():
    figure = beta_curves(series_of([group(record(1, 0, method="erm"))]), [0.2, 0.6])
    assert figure.layout.meta == "Accuracy against test β. ERM: 80% at β = 0.2, 40% at β = 0.6."


def test_a_method_keeps_its_colour_and_its_variants_differ_by_dash():
    groups = group_by_seed([record(batch_size=8), record(batch_size=16)])
    lines = [trace.line for trace in beta_curves(series_of(groups)).data]
    assert {line.color for line in lines} == {methods.get("bloc-irm").colour}
    assert len({line.dash for line in lines}) == 2
    assert len(set(map(style.colour_of, methods.BUILT_IN))) == len(methods.BUILT_IN)


def test_domains_get_bars_and_their_names_stay_text():
    series = Series("<b>mine</b> %{y}", "unloaded-plugin", [domain_score("<a href='x'>")])
    (bars,) = accuracy_figure([series]).data
    assert bars.x == ("photo (train)", "art (train)", "&lt;a href='x'&gt; (held out)")
    assert bars.y == pytest.approx([90, 80, 40])
    assert bars.name == "&lt;b&gt;mine&lt;/b&gt; %&#123;y}"


def test_batch_sizes_that_have_no_result_keep_their_place():
    groups = group_by_seed([record(0.9, 0.1, batch_size="full"), record(batch_size=8)])
    figure = setting_figure(groups, Axis.along("batch_size", ["full", 512, 8]), "gap")
    assert figure.layout.xaxis.ticktext == ("8", "512", "full")
    assert figure.data[0].y == (0, None, pytest.approx(72))


@pytest.mark.parametrize(("penalty", "scale"), [(0.1, "log"), (-0.1, "linear"), (0.0, "linear")])
def test_a_penalty_that_is_not_positive_still_plots(penalty, scale):
    run = record()
    figure = history.penalty_over_time(run, history_of(run, penalty), 5)
    assert (figure.layout.yaxis.type, figure.data[0].y) == (scale, (penalty, penalty))


def test_the_start_of_the_penalty_is_marked_only_if_there_is_one():
    def marks(run):
        shapes = history.accuracy_over_time(run, history_of(run), 10).layout.shapes
        return [shape.x0 for shape in shapes if shape.name == "Penalty on"]

    assert (marks(record()), marks(record(method="erm"))) == ([5], [])


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ({}, ["β = 0.1 (train)", "β = 0.2 (train)"]),
        ({"train_betas": [0.1, 0.1]}, ["β = 0.1 (train)", "β = 0.1 (train), no. 2"]),
        ({"score": domain_score()}, ["photo (train)", "art (train)"]),
    ],
)
def test_each_environment_has_its_own_risk_line(fields, names):
    run = record(**fields)
    figure = json.loads(history.risk_over_time(run, history_of(run), 5).to_json())
    assert [trace["name"] for trace in figure["data"]] == names


@pytest.mark.parametrize("beta", [0, 0.1, 0.5, 0.9, 1])
def test_the_share_of_digits_in_the_wrong_colour_is_beta(beta, monkeypatch):
    colours = []
    monkeypatch.setattr(digits, "_tile", lambda grey, colour: str(colours.append(colour)))
    digits.environment(datasets.get("colored-mnist"), beta)
    assert (colours[:10].count(0), colours[10:].count(1)) == (10 * beta, 10 * beta)
