"""BLOC-IRM: bi-level optimisation with a consensus head.

The paper's code is unpublished. The lower level here is unrolled gradient descent from the last
consensus, and the upper level differentiates through it.
"""

from typing import ClassVar

from irm_core.common.lazy import Tensor
from irm_core.common.settings import Range, Setting
from irm_core.methods.base import Method, Objective, ParameterGroup, Step
from irm_core.methods.batch_rule import BatchRule
from irm_core.methods.outputs import Head, Outputs
from irm_core.methods.plan import Config


class BlocIrm(Method):
    name = "bloc-irm"
    title = "BLOC-IRM"
    summary = (
        "Each environment fits its own last layer; their average must then suit every environment."
    )
    source = "Zhang et al. 2023"
    colour = "#E05A1E"

    squares_batch_mean = True
    running_estimator = True
    cost = 1.45
    # A running average lags, so a long memory at a high rate oscillates. A large batch passes
    # over the data so often that the head memorises it.
    batch_rule = BatchRule(
        smaller={"lr": 0.85, "lower_rate": 1.0}, larger={"l2": 0.2, "steps": -0.25}, window=0.5
    )
    search: ClassVar = {
        "lr": Range(3e-3, 8e-3),
        "l2": Range(5e-4, 1.2e-3),
        "penalty_weight": Range(1e3, 1e4),
        "loss_gain": Range(1, 5),
        "warmup": Range(0.2, 0.45, log=False),
    }

    lower_steps = Setting(1, "Gradient steps that each environment's head takes.", low=1, high=50)
    lower_rate = Setting(0.1, "Size of those steps (α).", high=100, search=Range(0.02, 0.15))
    lower_decay = Setting(
        0.0, "Weight decay in those steps (ρ), which restrains the head.", high=100, optional=True
    )

    @classmethod
    def trains_body_apart(cls, config: Config) -> bool:
        return True

    def set_up(self) -> None:
        self.network.head.requires_grad_(False)

    def parameter_groups(self) -> list[ParameterGroup]:
        return [ParameterGroup(list(self.network.body.parameters()))]

    def objective(self, step: Step) -> Objective:
        start = step.head.joined()
        consensus = step.mean(lambda outputs: self._lower_level(outputs, start))
        head = Head.from_joined(consensus)
        shared = [outputs.through(head) for outputs in step.environments]
        upper = Step(shared, head, step.index, step.warming_up)
        penalty = upper.mean(
            lambda outputs: outputs.squared_head_gradient(self.unbiased, step.steady)
        )
        return Objective(upper.risks(), penalty, state=Head.from_joined(consensus.detach()))

    def _lower_level(self, outputs: Outputs, head: Tensor) -> Tensor:
        for done in range(self.lower_steps):
            gradient = (outputs.through(Head.from_joined(head)) if done else outputs).head_gradient
            if self.lower_decay:
                gradient = gradient + self.lower_decay * head
            head = head - self.lower_rate * gradient
        return head

    def commit(self, state: Head, index: int) -> None:
        state.copy_to(self.network.head)
