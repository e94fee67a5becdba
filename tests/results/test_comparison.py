import pytest

from irm_core import RunConfig, Store
from irm_core.results import captions, overviews
from irm_core.results.groups import Spread, group_by_seed, group_labels
from irm_core.results.library import Library
from irm_core.results.naming import data_names, labels, number_text
from tests.records import group, keep, record


def resolved(**fields):
    return RunConfig(**fields).resolve()


def test_only_seeds_are_folded_together():
    runs = [record(seed=1), record(seed=0), record(seed=0), record(lr=0.5), record(method="erm")]
    groups = group_by_seed(runs)
    assert [[run.config.seed for run in found.runs] for found in groups] == [[0, 1], [0], [0]]


def test_the_gap_is_the_mean_of_the_gaps():
    opposite = group(record(0.9, 0.5, seed=0), record(0.5, 0.9, seed=1))
    assert opposite.gap().mean == pytest.approx(0.36)
    assert [opposite.average([beta]).mean for beta in (0, 1)] == pytest.approx([0.7, 0.7])


def test_one_seed_has_no_spread():
    assert Spread.of([0.5]).percent() == "50.0"
    assert Spread.of([0.4, 0.5, 0.6]).percent() == "50.0 ± 10.0"


def test_a_diverged_seed_is_counted_but_not_averaged():
    mixed = group(record(seed=0), record(seed=1), record(seed=2, status="diverged"))
    assert mixed.average().mean == pytest.approx(0.7)
    assert mixed.verdicts() == {"invariant": 2, "diverged": 1}


def test_labels_name_only_what_differs():
    assert labels([resolved(method="erm"), resolved(method="rex")]) == ["ERM", "REx"]
    assert labels([resolved(batch_size=64, hidden=8), resolved(batch_size=2048, hidden=8)]) == [
        "BLOC-IRM · batch 64",
        "BLOC-IRM · batch 2,048",
    ]


def test_oracle_selection_is_always_labelled():
    assert labels([resolved(selection="oracle")]) == ["BLOC-IRM · oracle selection"]
    assert group(record(selection="oracle")).title == "BLOC-IRM · oracle selection"


def test_a_title_needs_no_context():
    assert group(record()).title == "BLOC-IRM"
    changed = record(method="irmv1", train_betas=[0.1, 0.3], steps=7)
    assert group(changed).title == "IRMv1 · train β 0.1, 0.3 · 7 steps"


def test_runs_of_older_code_get_their_own_label():
    groups = group_by_seed([record(), record(revisions={"method": 0})])
    assert len(set(group_labels(groups))) == 2


@pytest.mark.parametrize(
    ("value", "text"),
    [(1024, "1,024"), (1e4, "10,000"), (0.003, "0.003"), (True, "on"), ((0.1, 0.2), "0.1, 0.2")],
)
def test_numbers_read_as_people_write_them(value, text):
    assert number_text(value) == text


@pytest.mark.parametrize(
    ("ends", "ending"),
    [
        ([(0.0, 1.0)], "M opposes the colour, rising from 5% to 95%."),
        ([(0.71, 0.69)], "M is invariant at 70%, with 98% of ERM's gap gone."),
        ([(0.9, 0.5), (0.5, 0.9)], "M follows the colour by 36 points."),
        ([(0.5, 0.5)], "M learned nothing at 50%."),
    ],
)
def test_the_headline_of_several_sets_erm_against_another(ends, ending):
    runs = [record(*pair, seed=seed) for seed, pair in enumerate(ends)]
    found = overviews.of_groups({"M": group(*runs), "ERM": group(record(1.0, 0.0, method="erm"))})
    opening = "ERM follows the colour, falling from 95% to 5% when it misleads, while"
    assert found == f"{opening} {ending}"


def test_a_model_that_learned_nothing_never_leads_a_headline():
    models = {"ERM": (0.9, 0.1), "flat": (0.5, 0.5), "tilted": (0.9, 0.3)}
    groups = {name: group(record(*ends)) for name, ends in models.items()}
    groups["ERM"] = group(record(0.9, 0.1, method="erm"))
    assert "while tilted follows" in overviews.of_groups(groups)


def test_the_winner_depends_on_the_test():
    models = {"flat": group(record(0.7, 0.7)), "tilted": group(record(0.5, 0.9))}
    assert overviews.at_one_beta(models, 0.9).endswith(
        "tilted wins with 86%, yet its worst case is 52%, while flat keeps 70%."
    )
    assert overviews.at_one_beta(models, 0.1).endswith("also has the best worst case, 70%.")
    assert "tie at 70%" in overviews.at_one_beta(models, 0.5)
    models = {"a": group(record(0.7, 0.7)), "b": group(record(0.6899, 0.9))}
    assert "shares the best worst case" in overviews.at_one_beta(models, 0.9)


def test_the_batch_size_headline_says_whether_it_matters():
    def headline(*accuracies):
        pairs = zip(accuracies, (8, 64, "full"), strict=False)
        return overviews.of_batch_sizes(
            [group(record(a, a, batch_size=n)) for a, n in pairs], "steps"
        )

    assert headline(0.6, 0.7, 0.5) == (
        "At fixed steps, batch size matters: BLOC-IRM's average accuracy is 70% at batch 64, but "
        "50% at the full batch."
    )
    assert headline(0.7, 0.72).endswith("and 72%, and no method moves by more than 2.0 points.")
    assert headline(0.7).startswith("Results at two batch sizes will show")


def test_a_mean_line_that_is_flatter_than_its_seeds_is_explained():
    both_ways = group(record(0.72, 0.69, seed=0), record(0.69, 0.72, seed=1))
    one_way = group(record(0.72, 0.69, seed=0), record(0.73, 0.69, seed=1))
    assert "seeds of A tilt both ways" in captions.flat_lines({"A": both_ways, "B": one_way})
    assert captions.flat_lines({"B": one_way}) == ""


def test_a_name_labels_a_mean_only_if_every_seed_has_it(store):
    runs = [keep(store, record(seed=seed)) for seed in (0, 1)]
    store.rename([runs[0].id], "lucky")
    assert group_labels([group(*runs)]) == ["BLOC-IRM"]
    store.rename([runs[1].id], "lucky")
    assert group_labels([group(*runs)]) == ["lucky (BLOC-IRM)"]


def test_one_of_anything_is_singular():
    assert labels([resolved(epochs=1), resolved(epochs=2)]) == [
        "BLOC-IRM · 1 epoch",
        "BLOC-IRM · 2 epochs",
    ]
    assert group(record(steps=1)).title == "BLOC-IRM · 1 step"


def test_data_is_named_by_as_much_of_its_path_as_differs():
    configs = [
        RunConfig(dataset="folder", data=d) for d in ("/a/x/train", "/a/y/train", "/a/birds")
    ]
    assert list(data_names(configs).values()) == ["x/train", "y/train", "birds"]


@pytest.fixture
def library(store, tmp_path):
    return Library(store, Store(tmp_path / "shipped", shipped=True))


def test_a_retrained_run_replaces_its_shipped_copy(library):
    for seed in (0, 1):
        keep(library.shipped, record(seed=seed))
    keep(library.store, record(seed=0))
    (only,) = library.listing().groups.values()
    assert [run.shipped for run in only.runs] == [False, True]


def test_the_listing_is_reused_until_another_process_adds_a_run(library):
    keep(library.store, record(seed=0))
    before = library.listing()
    assert library.listing() is before
    keep(Store(), record(seed=1))
    assert len(library.listing().own) == 2


def test_a_run_that_is_copied_in_slowly_appears_when_complete(library, tmp_path):
    source = keep(Store(tmp_path / "elsewhere"), record()).folder
    target = library.store.folder / source.name
    target.mkdir(parents=True)
    (target / "run.json").write_text("{")
    assert library.listing().own == library.listing().own == []
    (target / "run.json").write_bytes((source / "run.json").read_bytes())
    assert len(library.listing().own) == 1


def test_the_baseline_is_plain_erm_on_the_same_task(library):
    keep(library.store, record(method="erm", hidden=3))
    keep(library.store, record(method="erm", label_noise=0.1))
    assert library.baseline(resolved()) is None
    plain = keep(library.store, record(method="erm"))
    assert library.baseline(resolved(batch_size=8)).runs[0].id == plain.id
