"""What the cells of a run are called, and how many rows they have, for each kind of dataset."""

from collections import Counter
from itertools import product

from irm_core import train
from tests.datasets import made_up
from tests.datasets.made_up import config, load, numbers


def test_each_attribute_value_has_its_own_cell_even_if_several_disagree(tmp_path):
    made_up.table(tmp_path, {(y, a): 20 if y == a else 10 for y, a in product(range(3), repeat=2)})
    run = train(config(root=tmp_path, train_betas=(0.5,)))
    test = load(root=tmp_path, train_betas=(0.5,)).test
    painted = Counter(
        (str(int(label)), str(int(attribute)))
        for part in (test.agree, test.disagree)
        for label, attribute in zip(numbers(part, 0), numbers(part, 1), strict=True)
    )
    assert {(cell["label"], cell["group"]): cell["rows"] for cell in run.cells} == painted
    assert len(painted) == 9
    assert run.flip_rate is None and run.certain is not None


def test_a_beta_that_small_groups_round_away_is_shown_as_drawn(tmp_path, store):
    made_up.table(tmp_path, dict.fromkeys(product(range(2), repeat=2), 20))
    run = store.get(train(config(root=tmp_path, train_betas=(0.1, 0.5), environment_size=8)).id)
    assert run.to_json()["drawn_betas"] == [0, 0.5]
    assert "0.1 was drawn as 0" in run.message
