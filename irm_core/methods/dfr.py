"""DFR, Deep Feature Reweighting: ERM, then a new last layer fitted on balanced validation data."""

from __future__ import annotations

from irm_core import penalties
from irm_core.common.lazy import Tensor, torch
from irm_core.common.randomness import generator
from irm_core.common.settings import Setting
from irm_core.methods import groups
from irm_core.methods.erm import Erm
from irm_core.methods.needs import Need
from irm_core.methods.outputs import Head

# The inverse strengths of the L1 term that are tried, as scikit-learn's C.
INVERSE_STRENGTHS = (10.0, 1.0, 0.3, 0.1, 0.03, 0.01)
ITERATIONS = 300
MOST_PER_CELL = 2_500
FEW_PER_CELL = 10


def sparse_head(features: Tensor, labels: Tensor, logits: int, inverse_strength: float) -> Tensor:
    """C×(d+1): minimises C·Σ loss + ‖weights‖₁, by accelerated proximal gradient descent."""
    inputs = torch.cat([features, torch.ones_like(features[:, :1])], dim=1)
    head = ahead = inputs.new_zeros(logits, inputs.shape[1])
    targets = penalties.targets_of(labels, inputs @ head.T)
    # The summed loss curves by at most half the inputs' squared norm, or a quarter with one logit.
    rate = (4 if logits == 1 else 2) / float(torch.linalg.matrix_norm(inputs.cpu(), 2)) ** 2
    cut = torch.full_like(head, rate / inverse_strength)
    cut[:, -1] = 0
    for done in range(ITERATIONS):
        moved = ahead - rate * penalties.residuals(inputs @ ahead.T, targets).T @ inputs
        last, head = head, moved - moved.clamp(-cut, cut)
        ahead = head + done / (done + 3) * (head - last)
    return head


def balanced_rows(cells: Tensor, source: torch.Generator) -> Tensor:
    """Equally many random rows of each cell."""
    order = torch.randperm(len(cells), generator=source).to(cells.device)
    members = [order[cells[order] == cell] for cell in cells.unique()]
    count = min(MOST_PER_CELL, *map(len, members))
    return torch.cat([rows[:count] for rows in members])


class Dfr(Erm):
    name = "dfr"
    title = "DFR"
    summary = "Trains as usual, then refits the last layer on validation data with equal cells."
    source = "Kirichenko et al. 2023"
    colour = "#8E2A7E"
    in_paper = False
    needs = (Need.VALIDATION_ATTRIBUTES,)

    cost = 1.3

    heads = Setting(20, "How many new last layers are averaged.", low=1, high=1_000)

    def after_training(self) -> None:
        from irm_core.batches.predicting import answers, evaluating

        source = generator(self.config.seed, "last layer")
        examples = self.validation_data.with_attributes()
        assert examples.attributes is not None
        labels, parts = examples.labels, examples.all_indices().split(examples.rows_at_once)
        with evaluating(self.network):
            features = torch.cat([self.network.body(examples.inputs(rows)) for rows in parts])
        if not features.isfinite().all():
            return
        cells = groups.groups_of(examples.attributes, labels)
        mean, spread = features.mean(dim=0), features.std(dim=0, correction=0)
        spread = spread.where(spread > 1e-3 * spread.max(), torch.inf)  # a dead unit is left out
        features = (features - mean) / spread

        def fitted(among: Tensor, inverse_strength: float) -> Tensor:
            rows = among[balanced_rows(cells[among], source)]
            logits = self.network.head.out_features
            return sparse_head(features[rows], labels[rows], logits, inverse_strength)

        def merit(inverse_strength: float) -> float:
            logits = Head.from_joined(fitted(order[::2], inverse_strength))(features[judged])
            return groups.worst_group(answers(logits) == labels[judged], cells[judged])

        order = torch.randperm(len(labels), generator=source).to(self.device)
        judged = order[1::2] if len(order) > 1 else order
        best = max(INVERSE_STRENGTHS, key=merit)
        heads = torch.stack([fitted(order, best) for _ in range(self.heads)])
        head = Head.from_joined(heads.mean(dim=0))
        weight = head.weight / spread
        with torch.no_grad():
            Head(weight, head.bias - weight @ mean).copy_to(self.network.head)
        if (fewest := int(cells.bincount().min())) < FEW_PER_CELL:
            self.run_notes.append(
                f"The smallest validation cell has {fewest} examples, and each of DFR's last "
                "layers saw no more of any cell."
            )
