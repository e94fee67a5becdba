import numpy as np
import pytest
import torch

from irm_core import InputError, RunConfig, train
from irm_core.config.readiness import readiness
from irm_core.datasets import two_cues
from irm_core.training.loop import load_data


def config(**fields):
    return RunConfig(dataset="two-cues", **{"method": "erm"} | fields).resolve()


def loaded(**fields):
    return load_data(config(**fields), torch.device("cpu"))


def places(environment):
    return environment.inputs(environment.all_indices())


def test_each_environment_has_its_beta_and_the_label_noise():
    betas = (0.0, 0.3, 0.9)
    data = loaded(train_betas=betas, label_noise=0.2)
    for beta, environment in zip(betas, data.train, strict=True):
        disagrees = (places(environment) > 0) != environment.labels[:, None]
        # The scatter takes 1.3% of the points across the middle.
        assert disagrees.float().mean(0).tolist() == pytest.approx([0.208, beta], abs=0.015)
        assert (environment.attributes != environment.labels).float().mean() == pytest.approx(
            beta, abs=0.015
        )


def test_test_points_are_paired_and_are_no_others():
    data, other = loaded(), loaded(seed=1, train_betas=(0.3, 0.4))
    agree, disagree = places(data.test.agree), places(data.test.disagree)
    assert agree[:, 0].equal(disagree[:, 0])
    assert (agree - disagree)[:, 1].allclose(4.0 * data.test.agree.labels - 2)
    assert agree.equal(places(other.test.agree))
    rest = [data.validation.agree, *data.train, *other.train]
    assert len({places(each)[0, 0].item() for each in [data.test.agree, *rest]}) == 6


def test_the_points_that_are_shown_are_those_that_train():
    shown = two_cues.training_points(config(seed=3), 50)
    for points, environment in zip(shown, loaded(seed=3).train, strict=True):
        assert np.array_equal(points.places, places(environment)[:50])
        assert np.array_equal(points.labels, environment.labels[:50])


def test_the_points_of_a_seed_never_change():
    first = two_cues.training_points(config(), 1)[0]
    assert first.places[0].tolist() == pytest.approx([0.8496, -1.4990], abs=1e-4)


def test_the_recorded_regions_are_the_stored_models_from_the_bottom_left():
    run = train(config(steps=30), device="cpu")
    side = np.linspace(-two_cues.REACH, two_cues.REACH, two_cues.PROBES_A_SIDE)
    grid = torch.tensor([[x, y] for y in side for x in side], dtype=torch.float32)
    chances = run.load_model()(grid)[:, 0].sigmoid().tolist()
    assert [byte / 256 for byte in run.history()[-1].probes] == pytest.approx(chances, abs=0.005)
    assert {(cell["label"], cell["group"]) for cell in run.cells} == {
        (label, side) for label in ("circle", "triangle") for side in ("high", "low")
    }


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"data": "."}, "no data path"), ({"network": "convnet"}, "mlp"), ({"held_out": "a"}, "no d")],
)
def test_what_it_cannot_honour_is_refused(fields, cause):
    with pytest.raises(InputError, match=cause):
        config(**fields)


def test_it_is_ready_and_names_the_methods_that_are_tuned():
    found = readiness("two-cues")
    assert found.ready and found.tuning.endswith("tuned only for IRMv1, REx, BLOC-IRM.")
