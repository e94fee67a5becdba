import dataclasses
import threading

import pytest
import torch
from torch.testing import assert_close

from irm_core import InputError, RunConfig, Store, methods, train
from irm_core.batches import batching
from irm_core.batches.batching import index_stream
from irm_core.batches.predicting import answers, predict
from irm_core.batches.sparse import SparseInputs
from irm_core.common.errors import IrmLabError
from irm_core.datasets.environments import DomainSet
from irm_core.progress import Cancelled
from irm_core.training.loop import fit, load_data
from irm_core.training.trainer import Trainer
from tests import toy

TINY = {"hidden": 8, "steps": 12, "batch_size": 64}


def weights_of(run):
    return (run.folder / "weights.safetensors").read_bytes()


@pytest.fixture(scope="module")
def digits():
    return load_data(RunConfig().resolve(), toy.CPU)


@pytest.mark.parametrize("method", ["birm", "sparse-irm", "bloc-irm", "rebalance"])
def test_a_run_repeats_bit_for_bit_while_another_thread_draws_random_numbers(method, tmp_path):
    own = {"probe_steps": 5} if method == "rebalance" else {}
    config = RunConfig(method=method, hidden=8, steps=4, settings=own)
    alone = train(config, device="cpu", store=Store(tmp_path / "alone"))
    stop = threading.Event()

    def disturb():
        while not stop.wait(0.001):
            torch.manual_seed(torch.randint(1000, ()).item())

    thread = threading.Thread(target=disturb)
    thread.start()
    try:
        disturbed = train(config, device="cpu", store=Store(tmp_path / "disturbed"))
    finally:
        stop.set()
        thread.join()
    assert not disturbed.cached
    assert weights_of(disturbed) == weights_of(alone)
    assert disturbed.history() == alone.history()
    assert weights_of(train(config.with_values(seed=1), device="cpu")) != weights_of(alone)


@pytest.mark.parametrize(
    ("method", "size"),
    [*((name, 5000) for name in methods.ORIGINAL), ("bloc-irm", "full"), ("grayscale", "full")],
)
def test_going_piece_by_piece_equals_one_dense_pass(method, size, digits, monkeypatch):
    config = RunConfig(method=method, hidden=8, steps=1, batch_size=size, warmup=1).resolve()
    weights = [torch.linspace(0, 2, len(environment)) for environment in digits.train]

    def first_step(min_batch_for_pieces):
        monkeypatch.setattr(batching, "MIN_BATCH_FOR_PIECES", min_batch_for_pieces)
        trainer, seen = Trainer(config, digits, toy.CPU), []
        trainer.example_weights = weights
        trainer.recipe.update = lambda adam, gradients, rate: seen.extend(gradients)
        return trainer.step()[0], seen

    assert_close(first_step(1), first_step(10**9), atol=1e-5, rtol=1e-4)


def test_a_sparse_product_equals_the_dense_one_to_the_second_derivative():
    source = torch.Generator().manual_seed(0)
    inputs = (torch.rand(9, 7, generator=source, dtype=torch.float64) - 0.8).relu()
    inputs[[0, -1]] = inputs[:, 2] = 0
    weight = torch.randn(3, 7, generator=source, dtype=torch.float64, requires_grad=True)
    bias = torch.ones(3, dtype=torch.float64, requires_grad=True)
    linear = SparseInputs.if_worthwhile(inputs).linear
    assert_close(linear(weight, bias), inputs @ weight.T + bias)
    assert torch.autograd.gradcheck(linear, (weight, bias))
    assert torch.autograd.gradgradcheck(linear, (weight, bias))
    assert SparseInputs.if_worthwhile(inputs + 1) is SparseInputs.if_worthwhile(inputs[:0]) is None


def test_scoring_in_pieces_equals_the_dense_network(digits):
    network = Trainer(RunConfig(**TINY).resolve(), digits, toy.CPU).method.network
    environment = digits.validation.disagree
    rows = environment.all_indices().flip(0)[::3]
    dense = answers(network(environment.inputs(rows)))
    assert 0.02 < dense.float().mean() < 0.98
    assert (predict(network, environment, rows) != dense).sum() <= 1


def test_bfloat16_stays_close_to_float32(digits):
    losses = {}
    for precision in ("float32", "bfloat16"):
        config = RunConfig(method="irmv1", precision=precision, **TINY | {"batch_size": 1024})
        trainer = Trainer(config.resolve(), digits, toy.CPU)
        losses[precision] = torch.stack([trainer.step()[0] for _ in range(3)])
    assert not losses["float32"].equal(losses["bfloat16"])
    assert_close(losses["bfloat16"], losses["float32"], atol=0.01, rtol=0)


@pytest.mark.parametrize("method", ["erm", "grayscale", "irm-game", "sparse-irm", "bloc-irm"])
def test_the_stored_model_takes_images_and_gives_the_stored_score(method, digits):
    run = train(RunConfig(method=method, label_noise=0, **TINY), device="cpu")
    agree = digits.test.agree
    logits = Store().get(run.id).load_model()(agree.inputs(agree.all_indices()))
    assert logits.shape == (10_000, 1)
    accuracy = (answers(logits) == agree.labels).double().mean()
    assert accuracy == pytest.approx(run.score.agree, abs=3e-4)


def test_grayscale_cannot_see_colour():
    assert train(RunConfig(method="grayscale", **TINY)).acc_gap == pytest.approx(0, abs=2e-4)


def test_a_stored_run_is_reused():
    first, second = (train(RunConfig(**TINY)) for _ in range(2))
    assert (first.cached, second.cached) == (False, True)
    assert second == first
    assert list(second.curve().columns) == ["beta", "acc"]
    assert second.curve([0, 1])["acc"].tolist() == pytest.approx(
        [first.score.agree, first.score.disagree]
    )


def test_the_history_marks_the_start_the_end_of_the_warm_up_and_the_end():
    run = train(RunConfig(method="irmv1", **TINY | {"steps": 47}, warmup=0.3))
    history = {checkpoint.step: checkpoint for checkpoint in run.history()}
    assert run.penalty_starts == 14
    assert {0, 14, 47} <= set(history)
    assert history[47].score == run.score
    assert len(history[47].risks) == 2
    assert history[47].penalty >= 0


@pytest.mark.parametrize("steps", [1, 600])
def test_a_run_that_diverges_says_when_and_has_no_curve(steps):
    run = train(RunConfig(method="erm", lr=1e30, **TINY | {"steps": steps}))
    assert (run.status, run.verdict) == ("diverged", "diverged")
    assert run.message.startswith(f"Diverged at step {min(steps, 2)}. Try")
    assert run.curve().empty
    assert run.to_json()["avg_acc"] is None
    with pytest.raises(IrmLabError, match="no stored weights"):
        run.load_model()


def test_a_cancelled_run_is_not_stored(store):
    def cancel(progress):
        if progress.done:
            raise Cancelled

    assert train(RunConfig(**TINY), observer=cancel).status == "cancelled"
    assert store.runs() == []


def test_running_out_of_memory_names_what_to_change(monkeypatch):
    def exhaust(self):
        raise torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr(Trainer, "step", exhaust)
    with pytest.raises(IrmLabError, match=r"out of memory .* batch size 64"):
        train(RunConfig(**TINY))


def test_training_works_inside_no_grad():
    with torch.no_grad():
        assert train(RunConfig(**TINY)).status == "finished"


@pytest.mark.parametrize("batch_size", [1, 2, 3, 1000])
@pytest.mark.parametrize("estimator", ["plain", "unbiased"])
@pytest.mark.parametrize("method", ["irmv1", "irmv0", "rex", "birm", "fishr", "bloc-irm"])
def test_odd_batch_sizes_work_or_are_refused(method, estimator, batch_size):
    smallest = (2 if estimator == "unbiased" else 1) * (2 if method == "fishr" else 1)
    if batch_size < smallest:
        with pytest.raises(InputError, match=f"at least {smallest}; got {batch_size}"):
            toy.trainer(method, estimator=estimator, batch_size=batch_size)
    else:
        trainer = toy.trainer(method, estimator=estimator, batch_size=batch_size)
        assert all(trainer.step()[0].isfinite() for _ in range(10))


def test_each_pass_is_a_fresh_shuffle_without_repeats():
    stream = index_stream(toy.environment(10, 2, 0), 3, torch.Generator().manual_seed(0))
    first, second = (torch.cat([next(stream) for _ in range(3)]).tolist() for _ in range(2))
    assert len(set(first)) == len(set(second)) == 9
    assert first != second


def test_an_epoch_is_one_pass_over_the_largest_environment():
    trainer = toy.trainer("erm", sizes=(7, 50), batch_size=10, epochs=3, steps=None)
    assert trainer.plan.steps == 15


@pytest.mark.parametrize("selection", ["last", "train-validation", "worst-validation"])
def test_test_data_never_steers_training_or_selection(selection):
    data = toy.data()
    wrong = toy.environment(200, 2, 200)
    wrong.labels = 1 - wrong.labels
    other = dataclasses.replace(data, test=DomainSet({"test": wrong}))
    config = toy.config("irmv1", selection=selection)
    first, second = (fit(config, d, toy.CPU, scored_on=d.test) for d in (data, other))
    assert first.selected.score != second.selected.score
    assert_close(first.model.state_dict(), second.model.state_dict(), atol=0, rtol=0)


@pytest.mark.slow
def test_validating_on_the_training_environments_picks_the_shortcut(digits):
    settings = {"lr": 5e-3, "l2": 1e-3, "penalty_weight": 1e4, "warmup": 0.5, "hidden": 32}
    picked = {}
    for selection in ("train-validation", "worst-validation", "oracle"):
        config = RunConfig(method="irmv1", steps=300, selection=selection, **settings).resolve()
        picked[selection] = fit(config, digits, toy.CPU, scored_on=digits.test, checkpoints=6)
    assert picked["train-validation"].selected.score.signed_gap() > 0.7
    assert picked["worst-validation"].selected.score.worst() > 0.5
    oracle = picked["oracle"]
    assert oracle.selected.score.worst() == max(c.score.worst() for c in oracle.history[1:])


def test_irm_game_stops_once_training_accuracy_is_below_its_threshold():
    data, lengths = toy.data(sizes=(80, 80)), []
    for threshold in (1.0, 0.05):
        settings = {"stop_below": threshold, "stop_after": 0.4}
        config = toy.config("irm-game", lr=1e-4, settings=settings)
        lengths.append(fit(config, data, toy.CPU, scored_on=data.validation).steps)
    assert lengths == [4, 10]
