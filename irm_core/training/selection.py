"""Which checkpoint a run reports."""

import copy
import math
from collections.abc import Callable

from irm_core.config import RunConfig
from irm_core.datasets.environments import EvaluationSet
from irm_core.models.network import Network
from irm_core.scores.betas import USUAL_TEST_BETA
from irm_core.scores.catalogue import WORST_GROUP
from irm_core.scores.checkpoint import Checkpoint
from irm_core.scores.evaluation import Score
from irm_core.training.scoring import score


class Selector:
    """Keeps the best checkpoint so far, by the config's rule. A tie goes to the later one."""

    def __init__(
        self,
        config: RunConfig,
        validation: EvaluationSet,
        own_rule: Callable[[Network], float | None] | None = None,
        is_scored: bool = False,
    ) -> None:
        """`is_scored` tells that the checkpoints' own scores are on the validation set."""
        self._reads_checkpoint = is_scored or config.selection == "oracle"
        self._config, self._validation, self._own_rule = config, validation, own_rule
        self._merit = -math.inf
        self.checkpoint: Checkpoint | None = None
        self.model: Network | None = None

    def offer(self, checkpoint: Checkpoint, model: Network) -> None:
        merit = self._merit_of(checkpoint, model)
        if merit >= self._merit:
            self._merit, self.checkpoint, self.model = merit, checkpoint, copy.deepcopy(model)

    def _merit_of(self, checkpoint: Checkpoint, model: Network) -> float:
        if self._own_rule and (merit := self._own_rule(model)) is not None:
            return merit
        if (rule := self._config.selection) == "last":
            return checkpoint.step
        judged = checkpoint.score if self._reads_checkpoint else score(model, self._validation)
        return merit_by(rule, judged, self._config)


def merit_by(rule: str, judged: Score, config: RunConfig) -> float:
    """What a rule for picking checkpoints, or a goal of tuning, makes of a score."""
    match rule:
        case "train-validation" | "training":
            return judged.training_accuracy(config.train_betas)
        case "beta-0.9-validation" | "beta-0.9":
            return judged.worst([USUAL_TEST_BETA])
        case "worst-group":
            return WORST_GROUP.of(judged) or 0.0
    return judged.worst()
