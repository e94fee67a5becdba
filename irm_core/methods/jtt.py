"""JTT, Just Train Twice: the examples that a weak model gets wrong count λ times.

The best λ differs tenfold between datasets, so by default it follows from the share of the total
weight that those examples get.
"""

from irm_core.common.lazy import Tensor
from irm_core.common.settings import Range, Setting
from irm_core.methods import groups
from irm_core.methods.base import EarlierPhase
from irm_core.methods.needs import Need


class Jtt(groups.Weighted, groups.Probing):
    name = "jtt"
    title = "JTT"
    summary = "Trains twice, and the second time gives more weight to the first model's mistakes."
    source = "Liu et al. 2021"
    colour = "#4B6B1F"
    needs = (Need.VALIDATION_ATTRIBUTES,)
    cost = 1.1

    error_share = Setting(
        0.5,
        "The share of all weight that the weak model's mistakes get.",
        low=0.01,
        high=0.99,
        search=Range(0.45, 0.55, log=False),
    )
    upweight = Setting(
        0.0, "How many times a mistake counts (λ), in place of that share.", high=1e6, optional=True
    )

    def example_weights(self, train: EarlierPhase) -> list[Tensor] | None:
        answers = self.probe_answers(train, groups.first_phase_rate(self.config))
        wrong = answers != groups.labels_of(self.environments)
        if not (mistakes := int(wrong.sum())) or mistakes == len(wrong):
            share = "every" if mistakes else "no"
            self.run_notes.append(f"JTT's first model got {share} example wrong: all count once.")
            return groups.natural_weights(self.environments, self.config)
        odds = self.error_share / (1 - self.error_share)
        times = self.upweight or odds * (len(wrong) - mistakes) / mistakes
        return groups.pooled_weights(1 + (times - 1) * wrong, self.environments)
