"""Compare, Audit and Runs, without a browser."""

import pytest

from irm_core.config import RunConfig
from irm_core.results.groups import group_by_seed
from irm_core.results.slices import Axis, slices, varied
from irm_core.runs import run_id
from tests.pages import charts, open_page, words
from tests.records import domain_score, keep, record

SWEEP = {
    "source": "sweep",
    "methods": "erm,rex",
    "seeds": "0-1",
    "values.penalty_weight": "10, 1,000",
}


def keys(runs):
    return ",".join(group.key for group in group_by_seed(runs))


def cells(page, place):
    return [
        [cell.replace("\\", "").replace("\u00a0", " ") for cell in row]
        for row in page.table[place].value.values
    ]


def upload(page, text, name="mine.csv"):
    page.file_uploader[0].set_value((name, text.encode(), "text/csv")).run()
    assert not page.exception, page.exception
    return page


@pytest.fixture
def swept(store):
    runs = [record(0.9, 0.1 + seed / 100, method="erm", seed=seed) for seed in (0, 1)]
    runs += [
        record(0.7 + slope, 0.7 - slope, method="rex", penalty_weight=weight, seed=seed)
        for weight, slope in ((10, 0.2), (1000, 0.01))
        for seed in (0, 1)
    ]
    return [keep(store, run) for run in runs]


def test_an_empty_sweep_shows_its_axes_and_offers_its_runs():
    page = open_page("compare", **SWEEP | {"seeds": "50-51"})  # no shipped run has these
    assert charts(page)[0]["layout"]["xaxis"]["ticktext"] == ["10", "1,000"]
    assert "6 runs, 0 done" in words(page)


def test_a_sweep_gives_a_curve_with_erm_level_and_paired_differences(swept):
    page = open_page("compare", **SWEEP)
    gaps = {trace["name"]: trace["y"] for trace in charts(page)[1]["data"]}
    assert gaps == {"ERM": pytest.approx([71.55] * 2), "REx": pytest.approx([36, 1.8])}
    label, _, gap, *_ = cells(page, 1)[1]
    assert (label, gap) == ("REx · weight 1,000", "-69.8 (-75.5 to -64.0)")


def test_stored_runs_are_plotted_over_what_differs(swept):
    page = open_page("compare", runs=keys(swept), reference=swept[2].group_key)
    assert charts(page)[0]["layout"]["xaxis"]["title"]["text"] == "Penalty weight"
    points = {t["name"]: (*t["x"], *t["y"]) for t in charts(page)[2]["data"]}
    assert points["REx · weight 10"] == pytest.approx((36, 70))
    assert "Each run minus REx · weight 10," in words(page)


def test_a_heat_map_never_shows_a_failure_as_a_small_gap(store):
    for weight, hidden, level in ((10, 8, 0.7), (10, 16, 0.5)):
        keep(store, record(level + 0.02, level, method="rex", penalty_weight=weight, hidden=hidden))
    keep(store, record(method="rex", penalty_weight=1000, hidden=8, status="diverged"))
    page = open_page("compare", **SWEEP | {"against": "hidden", "values.hidden": "8,16"})
    colours, texts = charts(page)[0]["data"]
    assert colours["z"] == [[pytest.approx(1.8), None], [None, None]]
    assert texts["text"] == ["1.8<br>71%", "diverged", "collapsed", "not run"]


def test_unlike_runs_never_share_a_line():
    runs = [record(method="rex", hidden=h, lr=lr) for h in (8, 16) for lr in (0.1, 0.2)]
    groups = group_by_seed(
        [*runs, record(method="rex", hidden=32, lr=0.1, revisions={"method": 0})]
    )
    assert varied(groups) == ["hidden", "lr"]
    assert [list(line.groups) for line in slices(groups, ["hidden"])] == [[(8,), (16,)]] * 2 + [
        [(32,)]
    ]
    configs = [record(batch_size=size).config for size in ("full", 1024, 64)]
    assert Axis.of("batch_size", configs).texts == ["64", "1,024", "full"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"methods": "erm"}, "None of these methods uses the penalty weight"),
        ({"values.penalty_weight": "10, many"}, "got 'many'"),
        ({"values.penalty_weight": "0,5, 1,5"}, "could be decimal"),
        ({"values.penalty_weight": ",".join(map(str, range(13)))}, "at most 12 values"),
    ],
)
def test_a_sweep_that_cannot_be_planned_says_why(parameters, message):
    assert message in words(open_page("compare", **SWEEP | parameters))


def test_runs_with_domains_compare_with_any_other_and_stand_beside_an_audit(store, swept):
    run = record(score=domain_score(), method="irmv1")
    chosen = keys([keep(store, run), swept[0]])
    page = open_page("compare", runs=chosen)
    assert [chart["data"][-1]["type"] for chart in charts(page)] == ["scatter", "scatter", "bar"]
    assert "different tasks" in words(page)

    rows = "".join(f"{i % 2},{i // 2 % 2},{('photo', 'sketch')[i % 3 > 0]}\n" for i in range(24))
    page = upload(open_page("audit", beside="true", runs=chosen), "label,pred,domain\n" + rows)
    own, stored = charts(page)[0]["data"]
    assert (own["x"], stored["x"]) == (["photo", "sketch"], ["photo", "art", "sketch"])
    assert "runs of the other kind are only here" in words(page)


def test_runs_are_filtered(store, swept):
    store.rename([swept[2].id], "First try")

    def listed(**filters):
        return set(open_page("runs", **filters).dataframe[0].value["Id"])

    assert listed(method="rex", verdict="invariant") == {swept[4].id, swept[5].id}
    assert listed(search="try FIRST") == {swept[2].id}
    assert "No run passes" in words(open_page("runs", method="fishr"))


def test_an_empty_store_offers_to_train():
    assert "no runs yet" in words(open_page("runs"))


def test_a_heat_map_gives_the_held_out_domain_and_not_the_average(store):
    runs = [
        keep(store, record(score=domain_score(), hidden=hidden, lr=lr))
        for hidden, lr in ((8, 0.1), (16, 0.2))
    ]
    heat_map = charts(open_page("compare", runs=keys(runs)))[0]
    assert heat_map["data"][1]["text"] == ["50.0<br>40%", "not run", "not run", "50.0<br>40%"]
    assert "held-out accuracy 40%" in heat_map["layout"]["meta"]


def test_a_run_whose_data_is_gone_opens_without_an_error(store):
    keep(store, record(score=domain_score()))
    page = open_page("invariance")
    assert not page.error and "ERM cannot be trained here" in words(page)


def test_a_curve_names_which_of_two_shortcuts_it_follows():
    page = open_page("run", id=run_id(RunConfig(dataset="marked-mnist")))
    assert "how often the colour is wrong" in str(charts(page))
    assert {"Colour gap", "Mark gap"} <= {metric.label for metric in page.metric}
