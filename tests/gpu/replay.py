"""Train on the CPU, then again on another device, and compare the two at every step.

Adam turns a rounding error in a tiny gradient into a full step, so two devices soon part ways even
when both are right. The second run is therefore put back on the first one's track: it gets the same
random numbers and, once they have been compared, the same gradients and weights.
"""

from contextlib import nullcontext
from functools import cache
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode

from irm_core import RunConfig, methods
from irm_core.methods.adam import Adam
from irm_core.training.loop import fit, load_data
from irm_core.training.trainer import Trainer

CPU = torch.device("cpu")


class Disagreement(AssertionError):
    pass


def short(method, **fields):
    """A few steps of every phase: the warm-up, the penalty, and any that comes before or after."""
    config = RunConfig(method=method)
    own = {name: 3 for name in config.declared_settings() if name.endswith(("_steps", "heads"))}
    usual = {"hidden": 16, "batch_size": 64, "steps": 6, "warmup": 0.3}
    return config.with_values(**usual | {"settings": own} | fields).resolve()


@cache
def digits(grey, device):
    return load_data(short("grayscale" if grey else "erm"), device)


def digits_for(config):
    return lambda device: digits(issubclass(methods.get(config.method), methods.Grayscale), device)


def compare(config, data_on, device, tolerance, stand_in=nullcontext):
    """`tolerance` is a share of each tensor's norm. `stand_in` is entered for the second run.

    Now and then a ReLU's input is within rounding of 0, and switches. A fault shows with any seed.
    """
    try:
        _compare(config, data_on, device, tolerance, stand_in)
    except Disagreement:
        _compare(config.with_values(seed=config.seed + 1), data_on, device, tolerance, stand_in)


def _compare(config, data_on, device, tolerance, stand_in):
    track = _Track(tolerance)
    track.follow(config, data_on(CPU), CPU)
    assert any(what == "gradients" and any(g.any() for g in kept) for what, kept in track.kept)
    track.ahead = iter(track.kept)
    data = data_on(device)
    with stand_in():
        track.follow(config, data, device)
    assert next(track.ahead, None) is None, "The second run ended early."


class _Track(TorchFunctionMode):
    def __init__(self, tolerance):
        super().__init__()
        self.tolerance, self.kept, self.ahead, self.steps = tolerance, [], None, 0

    def follow(self, config, data, device):
        real_step, real_move, self.steps = Trainer.step, Adam._move, 0

        def step(trainer):
            loss, objective = real_step(trainer)
            assert loss.device.type == device.type
            self.check("loss and risks", [loss, objective.risks])
            self.steps += 1
            return loss, objective

        def move(adam, targets, gradients, rate):
            before = [target.clone() for target in targets]
            real_move(adam, targets, self.check("gradients", gradients), rate)
            self.check("moves", [new - old for new, old in zip(targets, before, strict=True)], 0.01)
            for target, agreed in zip(targets, self.check("weights", targets), strict=True):
                target.copy_(agreed)

        with mock.patch.object(Trainer, "step", step), mock.patch.object(Adam, "_move", move), self:
            model = fit(config, data, device, scored_on=data.validation, checkpoints=1).model
        environment = data.train[0]
        with torch.no_grad():
            logits = model.eval()(environment.inputs(environment.all_indices()[:32]))
        self.check("final logits", [logits], max(self.tolerance, 0.02))

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        if (kwargs or {}).get("generator") is not None:
            # Each kind of device has its own algorithm, so these cannot be compared.
            result.data.copy_(self.exchange("random numbers", [result])[0])
        return result

    def exchange(self, what, tensors):
        """Keep the first run's tensors, or give them to the second."""
        if self.ahead is None:
            self.kept.append((what, [tensor.detach().clone() for tensor in tensors]))
            return list(tensors)
        kind, kept = next(self.ahead, ("the end", []))
        if kind != what:
            raise Disagreement(f"At step {self.steps}, the CPU went on to {kind}, not {what}.")
        return [old.to(new.device) for old, new in zip(kept, tensors, strict=True)]

    def check(self, what, tensors, tolerance=None):
        expected = self.exchange(what, tensors)
        sizes = [float(tensor.detach().norm()) for tensor in expected]
        for place, (new, old, size) in enumerate(zip(tensors, expected, sizes, strict=True)):
            # A tensor that should be nearly zero is judged on the scale of the others.
            error = float((new - old).detach().norm()) / max(size, 0.05 * max(sizes), 1e-12)
            if not error <= (tolerance or self.tolerance):
                raise Disagreement(
                    f"At step {self.steps}, tensor {place} of the {what} is off by {error:.2%}."
                )
        return expected
