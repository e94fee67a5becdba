"""GroupDRO: minimise the worst risk of the training environments, or of the cells."""

from irm_core.common.lazy import Tensor, torch
from irm_core.common.settings import Range, Setting
from irm_core.methods.base import OPTIMISER_SEARCH, Method, Objective, Step
from irm_core.methods.groups import attributes_of, by_environment, groups_of, labels_of
from irm_core.methods.needs import Need
from irm_core.methods.plan import Config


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
    groups = Setting(
        "environments",
        "What it weights: the environments, or the cells of one label with one attribute.",
        choices=("environments", "cells"),
        optional=True,
    )

    @classmethod
    def compares_environments(cls, config: Config) -> bool:
        return config.settings.get("groups") != "cells"

    @classmethod
    def needs_with(cls, config: Config) -> tuple[str, ...] | None:
        by_cell = (Need.TRAINING_ATTRIBUTES, Need.VALIDATION_ATTRIBUTES)
        return cls.needs if cls.compares_environments(config) or cls.needs is None else by_cell

    def set_up(self) -> None:
        count = len(self.environments)
        if self.groups == "cells":
            attributes = attributes_of(self.environments, self.config)
            cells = groups_of(attributes, labels_of(self.environments))
            self._cells, self._sizes = by_environment(cells, self.environments), cells.bincount()
            count = len(self._sizes)
        self.state = torch.zeros(count, device=self.device)

    def objective(self, step: Step) -> Objective:
        risks = step.risks()
        weighed = self._cell_risks(step) if self.groups == "cells" else risks
        log_weights = (self.state + self.weight_rate * weighed.detach()).log_softmax(dim=0)
        return Objective(risks, risk=(log_weights.exp() * weighed).sum(), state=log_weights)

    def _cell_risks(self, step: Step) -> Tensor:
        """Unbiased also for a cell that most batches lack, which a batch's mean would not be."""
        totals = torch.zeros_like(self.state)
        for outputs, cells in zip(step.environments, self._cells, strict=True):
            stands_for = len(cells) / len(outputs)
            totals = totals.index_add(0, cells[outputs.indices], outputs.losses, alpha=stands_for)
        return totals / self._sizes
