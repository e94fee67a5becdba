"""IRM-Game: environments take turns to lower their own risk of an ensemble, one member each.

Play swings between using the shortcut and opposing it. As in the authors' code, training stops on
the way down, when training accuracy falls below a threshold.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from irm_core.common.lazy import torch
from irm_core.common.settings import Range, Setting
from irm_core.methods.base import Method, Objective, ParameterGroup, Parts, Step
from irm_core.methods.outputs import Head
from irm_core.methods.plan import Config
from irm_core.models.kinds import Architecture

FEATURE_RATE_FACTOR = 0.1
WATCHED_EXAMPLES = 2048


class IrmGame(Method):
    name = "irm-game"
    title = "IRM-Game"
    summary = "Each environment trains its own classifier in turn; the model is their average."
    source = "Ahuja et al. 2020"
    colour = "#B5403C"

    penalised = False
    cost = 3.0
    defaults: ClassVar = {"schedule": "constant", "lr": 7e-4, "l2": 3e-3}
    search: ClassVar = {"lr": Range(4e-4, 2e-3), "l2": Range(1e-3, 6e-3)}

    features = Setting(
        "fixed",
        "fixed: each player is a whole network on the raw input. "
        "learned: the players are linear heads on a shared body, which has a turn of its own.",
        choices=("fixed", "learned"),
    )
    stop_below = Setting(
        0.67,
        "Stop when training accuracy falls below this; 0 never stops.",
        high=1,
        search=Range(0.62, 0.7, log=False),
    )
    stop_after = Setting(
        0.2,
        "Share of the run before stopping is allowed.",
        high=1,
        search=Range(0.1, 0.6, log=False),
    )

    @classmethod
    def architecture(cls, plain: Architecture, config: Config, environments: int) -> Architecture:
        fixed = config.settings["features"] == "fixed"
        return dataclasses.replace(plain, members=environments if fixed else 1)

    @classmethod
    def trains_body_apart(cls, config: Config) -> bool:
        return config.settings["features"] == "learned"

    @classmethod
    def for_environments(cls, defaults: Mapping[str, Any], count: int) -> dict[str, Any]:
        """Play swings after so many turns of each player, and more players get fewer turns."""
        ratio = max(count / len(defaults["train_betas"]), 1)
        if "steps" in defaults:
            return {"steps": round(defaults["steps"] * ratio)}
        # They also share the examples, so an epoch has fewer steps.
        return {"epochs": round(defaults["epochs"] * ratio**2)}

    def set_up(self) -> None:
        count, head = len(self.environments), self.network.head.requires_grad_(False)
        weights = head.weight.chunk(count, 1) if self.features == "fixed" else [head.weight] * count
        self.heads = [
            Head(weight.clone().requires_grad_(), head.bias.clone().requires_grad_())
            for weight in weights
        ]
        self.turns = count if self.features == "fixed" else count + 1
        with torch.no_grad():
            self.commit(None, 0)

    def parameter_groups(self) -> list[ParameterGroup]:
        body = self.network.body
        if self.features == "learned":
            shared = ParameterGroup(list(body.parameters()), FEATURE_RATE_FACTOR)
            return [*(ParameterGroup(list(head)) for head in self.heads), shared]
        return [
            ParameterGroup([*member.parameters(), *head])
            for member, head in zip(
                body.get_submodule("members").children(), self.heads, strict=True
            )
        ]

    def turn(self, index: int) -> Sequence[int]:
        return (index % self.turns,)

    def parts(self, index: int, noise: None) -> Parts:
        return self.network.body, self._ensemble_head()

    def objective(self, step: Step) -> Objective:
        risks, player = step.risks(), step.index % self.turns
        return Objective(risks, risk=risks[player] if player < len(self.heads) else risks.mean())

    def commit(self, state: None, index: int) -> None:
        self._ensemble_head().copy_to(self.network.head)

    def should_stop(self, steps_done: int) -> bool:
        if self.stop_below == 0 or steps_done < self.stop_after * self.plan.steps:
            return False
        return self._training_accuracy() < self.stop_below

    def _ensemble_head(self) -> Head:
        weights = [head.weight for head in self.heads]
        total = torch.cat(weights, 1) if self.features == "fixed" else torch.stack(weights).sum(0)
        return Head(total / len(weights), torch.stack([head.bias for head in self.heads]).mean(0))

    def _training_accuracy(self) -> float:
        """On an evenly spaced sample, since it is measured after every step."""
        from irm_core.batches.predicting import predict

        marks = []
        for environment in self.environments:
            rows = environment.all_indices()[:: max(1, len(environment) // WATCHED_EXAMPLES)]
            marks.append(predict(self.network, environment, rows) == environment.labels[rows])
        return float(torch.cat(marks).float().mean())
