"""GroupDRO over the training environments: minimise the worst of their risks."""

from __future__ import annotations

from irm_core.common.lazy import torch
from irm_core.common.settings import Range, Setting
from irm_core.methods.base import OPTIMISER_SEARCH, Method, Objective, Step


class GroupDro(Method):
    name = "groupdro"
    title = "GroupDRO"
    summary = "Gives the most weight to the environment with the highest loss."
    source = "Sagawa et al. 2020"
    colour = "#5C7A99"
    in_paper = False

    penalised = False
    search = OPTIMISER_SEARCH

    weight_rate = Setting(
        0.01, "How fast weight moves to the worst environment.", high=100, search=Range(1e-3, 1)
    )

    def set_up(self) -> None:
        self.state = torch.zeros(len(self.environments), device=self.device)

    def objective(self, step: Step) -> Objective:
        risks = step.risks()
        log_weights = (self.state + self.weight_rate * risks.detach()).log_softmax(dim=0)
        return Objective(risks, risk=(log_weights.exp() * risks).sum(), state=log_weights)
