import pickle

from irm_core import Store


def test_a_run_whose_figures_have_been_read_can_be_sent_to_a_worker():
    one_of_each = {run.config.dataset: run for run in Store.of_shipped_runs().runs()}
    assert len(one_of_each) > 1
    for run in one_of_each.values():
        figures = run.to_json()
        assert pickle.loads(pickle.dumps(run)).to_json() == figures
